"""No call changes the state of the calling thread, or needs much of its stack."""

import re

import pytest

from caliper_runs import script
from harness import CHECKOUT, load_json, run

pytestmark = pytest.mark.shares_cpus

TALP = "--talp --talp-output-file=r.json"
SETTINGS = {
    "off": {},
    "on": {"DLB_ARGS": TALP},
    "configs": {"DLB_ARGS": TALP, "CALI_CONFIG": "nvtx,event-trace(trace.io),runtime-report"},
}


def program(talp, mpi=None):
    # Lazy binding would use the painted stack.
    flags = [f"-I{CHECKOUT}", "-pthread", "-lm", "-Wl,-z,now", *(["-DWITH_MPI"] if mpi else [])]
    return talp.compile("api/every_call.c", *flags, mpi=mpi, link=True)


def assert_little_stack(result):
    for used, call in re.findall(r"^stack (\d+) (.*)$", result.stdout, re.MULTILINE) or [(0, "")]:
        assert 0 < int(used) <= 4096, call


def test_the_program_makes_every_call(talp):
    def symbols(path, which):
        lines = run(["nm", "--dynamic", which, path]).stdout.splitlines()
        return {line.split()[-1] for line in lines if line.split()[-2] in "TU"}

    exported = {name for name in symbols(talp.library, "--defined-only") if "@" not in name}
    # The wrappers of files and waits are made by two macros, so a few stand for the rest.
    for table in ("src/sources/io/functions.def", "src/job/blocking.def"):
        names = re.findall(r"^[A-Z_]+\((\w+),", (CHECKOUT / table).read_text(), re.MULTILINE)
        exported -= {name + suffix for name in names for suffix in ("", "64")}
    assert len(exported) > 100
    # Runtimes call the first two, and the next four end the process. The rest need much stack in
    # the C library, or start a thread; tests/e2e/io and tests/e2e/sampling call them.
    assert exported - symbols(program(talp), "--undefined-only") == {
        "ompt_start_tool", "__asan_default_options", "_exit", "_Exit", "quick_exit", "daemon",
        "dprintf", "__dprintf_chk", "thrd_create"}


@pytest.mark.parametrize("traps", [{}, {"TRAPS": 1}], ids=["flags", "traps"])
@pytest.mark.parametrize("settings", SETTINGS)
def test_a_thread_cannot_tell_that_it_made_a_call(talp, tmp_path, settings, traps):
    result = run([program(talp), "painted"], {**SETTINGS[settings], **traps}, tmp_path)
    assert_little_stack(result)
    assert {"timers.txt", "s.cali", "t.cali"} <= {path.name for path in tmp_path.iterdir()}
    if settings != "off":
        names = {row["name"] for row in load_json(tmp_path / "r.json")["regionTree"]}
        assert {"shared", "-1", "0.1", "section", "wide", "domain:" + "x" * 2999} <= names


def test_nor_can_it_under_mpi(talp, mpi, tmp_path):
    assert_little_stack(run([*mpi.launcher(2), program(talp, mpi), "painted"],
                            {"DLB_ARGS": TALP, "TRAPS": 1}, tmp_path))
    assert load_json(tmp_path / "r.json")["resources"]["numMpiRanks"] == 2


def test_every_call_works_on_the_smallest_stack(talp, tmp_path):
    run([program(talp), "small"], SETTINGS["configs"], tmp_path)
    assert "shared" in load_json(tmp_path / "r.json")["Application"]


def test_every_call_works_in_a_child_forked_in_the_middle_of_a_change(talp, tmp_path):
    run([program(talp), "forked"], SETTINGS["on"], tmp_path)
    assert not (tmp_path / "inherited.cali").exists()


@pytest.mark.parametrize("config", ["runtime-report", "runtime-report(output=/dev/stderr)",
                                    "spot(output=/dev/null/spot.cali)"])
def test_a_table_stays_out_of_a_file_that_took_descriptor_2(talp, tmp_path, config):
    result = script(talp, tmp_path, f"add:{config} start begin:a end:a lose_stderr:data flush "
                                    "timers:/dev/null/timers.txt")
    assert (tmp_path / "data").read_text() == ""
    assert "Path" in result.stderr and "timer" in result.stderr.split("they go to stderr")[1]
