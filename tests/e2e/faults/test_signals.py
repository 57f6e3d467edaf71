"""Signals and crashes: the figures are saved, and the program behaves as it does without talp."""

import html
import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

from faults import LIMIT_S, calls, monitored, saved_report, saved_text, states
from harness import PROGRAMS, load_json, run, run_killed
from old_glibc import OldInstall

pytestmark = pytest.mark.shares_cpus

SCHEDULERS = ["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGALRM", "SIGUSR1", "SIGUSR2", "SIGXCPU",
              "SIGXFSZ", "SIGPIPE", "SIGVTALRM", "SIGPROF", "SIGIO", "SIGPWR"]
CRASHES = ["SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGABRT", "SIGTRAP", "SIGSYS"]

# Each scene of scenes.c, and the signal that ends it.
SCENES = {
    "dispositions": None, "jump_out": None, "handle_faults": None, "children": None,
    "execs_and_exits": None, "bypass": None,
    "chain": "SIGTERM", "one_shot": "SIGTERM", "small_stack_signal": "SIGTERM",
    "wait_with_it_blocked": "SIGXCPU", "read_past_a_file": "SIGBUS",
    "give_up": "SIGABRT", "abort_handler_returns": "SIGABRT",
    "fault": "SIGSEGV", "fault_in_libc": "SIGSEGV", "call_nowhere": "SIGSEGV",
    "backtrace_and_fault_again": "SIGSEGV", "raise_in_the_handler": "SIGSEGV",
    "small_stack_fault": "SIGSEGV", "overflow": "SIGSEGV", "overflow_beneath_a_handler": "SIGSEGV",
    "overflow_with_a_stack_of_its_own": "SIGSEGV",
}


@pytest.fixture(scope="module")
def scenes(talp):
    return talp.compile("signals/scenes.c", "-pthread")


def own_lines(text):
    """Without ours, and without the addresses of a backtrace."""
    return [re.sub(r"0x\w+", "", line) for line in text.splitlines()
            if not line.startswith("talp: ")]


def compare(talp, command, folder, name, with_talp=None):
    """Runs a command bare and monitored; both must end by that signal, or with status 0."""
    status = -getattr(signal, name) if name else 0
    bare = run(command, cwd=folder, status=status, time_limit_s=LIMIT_S)
    seen = run(with_talp or [*monitored(talp), *command], cwd=folder, status=status,
               time_limit_s=LIMIT_S)
    assert seen.stdout == bare.stdout
    report = saved_report(talp, folder / "r.json.partial") if name else load_json(folder / "r.json")
    assert report["Application"]["phase"]["elapsedTime"] > 0
    if name:
        assert own_lines(seen.stderr) == own_lines(bare.stderr)
        assert states(report) == {name: "0"}
    assert [row["signal"] for row in report["crashes"]] == [name] * (name in CRASHES)
    return report


@pytest.mark.parametrize("name", SCHEDULERS + CRASHES)
def test_a_default_action_saves_and_still_kills(talp, scenes, tmp_path, name):
    compare(talp, [scenes, "send_signal", getattr(signal, name).value], tmp_path, name)


@pytest.mark.parametrize("scene", SCENES)
def test_a_scene_plays_as_without_talp(talp, scenes, tmp_path, scene):
    compare(talp, [scenes, scene], tmp_path, SCENES[scene])


@pytest.mark.parametrize("scene", ["dispositions", "chain", "fault"])
def test_linked_in_place_of_preloaded(talp, scenes, tmp_path, scene):
    linked = talp.compile("signals/scenes.c", "-pthread", link=True)
    flags = "DLB_ARGS=--talp --talp-output-file=r.json"
    compare(talp, [scenes, scene], tmp_path, SCENES[scene], ["env", flags, linked, scene])


def place_of(source, function, mark):
    """As talp-report names the line that ends in a comment with this mark."""
    lines = (PROGRAMS / "signals" / source).read_text().splitlines()
    (line,) = (at + 1 for at, text in enumerate(lines) if re.search(rf" {mark}( \*/)?$", text))
    return f"{function} ({source}:{line})"


def places(report):
    return [place["place"] for place in report["places"]["crashes"]]


@pytest.mark.parametrize("scene, function", [
    ("fault", "fault"), ("fault_in_libc", "fault_in_libc"), ("give_up", "give_up"),
    ("abort_handler_returns", "give_up"), ("backtrace_and_fault_again", "fault"),
    ("raise_in_the_handler", "fault"), ("small_stack_fault", "fault")])
def test_a_crash_is_placed(talp, scenes, tmp_path, scene, function):
    report = compare(talp, [scenes, scene], tmp_path, SCENES[scene])
    assert places(report) == [place_of("scenes.c", function, function)]


@pytest.mark.quick
def test_every_view_shows_the_crash(talp, tmp_path):
    program = tmp_path / "<b>"
    shutil.copy(talp.compile("signals/scenes.c", "-pthread", "-no-pie"), program)
    report = compare(talp, [program, "fault"], tmp_path, "SIGSEGV")
    partial = tmp_path / "r.json.partial"
    words = "crashed with SIGSEGV at "
    place = place_of("scenes.c", "fault", "fault")
    (tmp_path / "merged.json").write_text(run([talp.talp_report, "--format=json", partial]).stdout)
    for path in partial, tmp_path / "merged.json":
        assert words + place in saved_text(talp, path)
        assert words + place in html.unescape(run([talp.talp_report, "--format=html", path]).stdout)
    (crash,) = report["crashes"]
    assert crash["module"] == str(program)
    assert f"Build ID: {crash['buildId']}\n" in run(["readelf", "-n", program]).stdout
    program.unlink()
    assert f"{words}<b>+{crash['codeOffset']:#x}" in saved_text(talp, partial)
    assert f"{words}&lt;b&gt;+" in run([talp.talp_report, "--format=html", partial]).stdout


def test_a_crash_whose_handler_exits(talp, scenes, tmp_path):
    run([*monitored(talp), scenes, "exit_in_the_handler"], cwd=tmp_path, status=signal.SIGSEGV)
    (path,) = tmp_path.glob("r.json*")
    assert places(saved_report(talp, path)) == [place_of("scenes.c", "fault", "fault")]


@pytest.mark.quick
def test_a_wild_jump_has_no_place(talp, scenes, tmp_path):
    report = compare(talp, [scenes, "call_nowhere"], tmp_path, "SIGSEGV")
    assert places(report) == ["an unknown place"] and report["crashes"][0]["codeOffset"] is None


@pytest.mark.parametrize("scene", ["fault", "give_up", "overflow"])
def test_the_core_file_shows_the_original_fault(talp, scenes, tmp_path, scene):
    if Path("/proc/sys/kernel/core_pattern").read_text() != "core\n" or not shutil.which("gdb"):
        pytest.skip("core files go elsewhere, or gdb is not installed")
    seen = []
    for words in [], monitored(talp):
        run(["sh", "-c", 'ulimit -c unlimited; exec "$@"', "sh", *words, scenes, scene],
            cwd=tmp_path, status=-getattr(signal, SCENES[scene]))
        (core,) = tmp_path.glob("core*")
        shown = run(["gdb", "-batch", "-nx", "--readnever", "-ex", "echo =====", "-ex", "bt 4",
                     "-ex", "p $_siginfo.si_code", scenes, core]).stdout
        seen.append(own_lines(shown.partition("=====")[2]))
        core.unlink()
    assert seen[0] == seen[1] and len(seen[0]) >= 3


def test_beneath_gfortrans_handlers(talp, tmp_path):
    program = talp.compile("signals/trapped.f90", "-ffpe-trap=zero",
                           talp.compile("signals/measure.c", "-c", "-fPIC"))
    (place,) = places(compare(talp, [program], tmp_path, "SIGFPE"))
    assert place.startswith(place_of("trapped.f90", "trapped", "divide"))
    shutil.rmtree(tmp_path / "r.json.partial")
    (place,) = places(compare(talp, [program, "overflow"], tmp_path, "SIGSEGV"))
    assert "descend" in place


@pytest.mark.parametrize("how, name", [("fault", "SIGSEGV"), ("abort", "SIGABRT"),
                                       ("throw", "SIGABRT"), ("error", None)])
def test_a_rank_that_fails_keeps_its_figures(talp, mpi, tmp_path, how, name):
    program = talp.compile("signals/crash.cpp", mpi=mpi)
    result = run_killed(mpi, 2, [*monitored(talp), program, how], cwd=tmp_path)
    report = saved_report(talp, tmp_path / "r.json.partial")
    assert 1 in [row["rank"] for row in report["Process"]["phase"]]
    if name:
        # The other rank saved later, or not at all.
        assert (report["diagnosis"]["verdict"], report["diagnosis"]["findings"]) == ("unknown", [])
        assert states(report)[name] == "1"
        assert [(row["rank"], row["signal"]) for row in report["crashes"]] == [(1, name)]
        assert places(report) == [place_of("crash.cpp", "fail", how)]
    else:
        assert calls(report)[1] == "MPI_Send"
    if name and mpi.name == "openmpi":
        assert "*** Process received signal ***" in result.stderr
        assert "libtalp" not in result.stderr


def test_an_mpi_error_that_returns_saves_nothing(talp, mpi, tmp_path):
    program = talp.compile("signals/crash.cpp", mpi=mpi)
    result = run([*mpi.launcher(2), *monitored(talp), program, "returned"], cwd=tmp_path)
    assert "error 6\n" in result.stdout and "saved" not in result.stderr
    assert load_json(tmp_path / "r.json")["run"]["numMpiRanks"] == 2


def test_python_started_later_gets_its_keyboard_interrupt(talp, tmp_path):
    if not shutil.which("/usr/bin/python3-config"):
        pytest.skip("python3-dev is not installed")
    flags = run(["/usr/bin/python3-config", "--ldflags", "--embed"]).stdout.split()
    compare(talp, [talp.compile("signals/embedder.c", *flags)], tmp_path, None)


def test_loaded_by_dlopen_it_takes_only_two_signals(talp, tmp_path):
    script = """if True:
        import ctypes, os, re, signal, sys
        def caught():
            return int(re.search(r"SigCgt:\\s*(\\w+)", open("/proc/self/status").read())[1], 16)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        before = caught()
        ctypes.CDLL(sys.argv[1]).DLB_MonitoringRegionRegister(b"phase")
        print(*(number for number in range(1, 32) if (caught() ^ before) >> number - 1 & 1),
              flush=True)
        os.kill(os.getpid(), signal.SIGTERM)
        signal.pause()"""
    result = run([sys.executable, "-c", script, talp.library], cwd=tmp_path, status=-signal.SIGTERM,
                 env={"DLB_ARGS": "--talp --talp-output-file=r.json"})
    assert result.stdout == f"{signal.SIGINT.value} {signal.SIGTERM.value}\n"
    assert states(saved_report(talp, tmp_path / "r.json.partial")) == {"SIGTERM": "0"}


def test_under_the_address_sanitizer(talp, tmp_path):
    """Its wrappers come before ours, and its handler reports the fault and exits."""
    program = talp.compile("signals/scenes.c", "-pthread", "-fsanitize=address", "-static-libasan",
                           "-rdynamic")
    compare(talp, [program, "chain"], tmp_path, "SIGTERM")
    result = run([*monitored(talp), program, "fault"], cwd=tmp_path, status=1)
    assert "AddressSanitizer: SEGV" in result.stderr


@pytest.mark.parametrize("scene", ["backtrace_and_fault_again", "jump_out"])
def test_valgrind_says_what_it_says_without_talp(talp, scenes, tmp_path, scene):
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")
    bare, seen = (run([*words, "valgrind", "-q", scenes, scene], cwd=tmp_path, status=None)
                  for words in ([], monitored(talp)))
    assert (seen.returncode, seen.stdout) == (bare.returncode, bare.stdout)
    assert seen.stderr.count("== Invalid") == bare.stderr.count("== Invalid") > 0
    assert "Syscall param" not in seen.stderr and not re.search(r"^--\d+--", seen.stderr, re.M)


def test_on_glibc_2_28(talp, build_dir, tmp_path):
    """There, sigaction is in libpthread too, and we cannot unwind."""
    (tmp_path / "old").mkdir()
    old = OldInstall(build_dir, tmp_path / "old")
    program = old.compile("signals/scenes.c", "-pthread")
    for scene in ("dispositions", "jump_out", "chain", "give_up", "overflow_beneath_a_handler",
                  "raise_in_the_handler"):
        (tmp_path / scene).mkdir()
        report = compare(talp, [program, scene], tmp_path / scene, SCENES[scene],
                         [*monitored(old), program, scene])
    assert places(report) == [place_of("scenes.c", "fault", "fault")]


def test_a_fault_in_talps_own_code_reaches_the_programs_handler(talp, tmp_path):
    """With the signal blocked, the kernel would kill the process without a word."""
    program = talp.compile("faults/own_fault.c", "-rdynamic")
    result = run([talp.talp_run, "--talp-snapshot=0.05", program], cwd=tmp_path,
                 status=-signal.SIGSEGV, time_limit_s=LIMIT_S)
    assert result.stdout == "SIGTERM 1, faults 0\n"
    assert own_lines(result.stderr) == ["handled"]


def test_a_containers_first_process(talp, scenes, tmp_path):
    alone = ["unshare", "--pid", "--fork", "--mount-proc"]
    if os.geteuid() or run([*alone, "true"], status=None).returncode:
        pytest.skip("no permission to make a namespace")
    for scene in "chain", "one_shot":
        result = run([*alone, *monitored(talp), scenes, scene], cwd=tmp_path)
        assert result.stdout == run([*alone, scenes, scene]).stdout and "survived" in result.stdout
    run([*alone, *monitored(talp), scenes, "fault"], cwd=tmp_path, status=-signal.SIGSEGV)
    assert states(saved_report(talp, tmp_path / "r.json.partial")) == {"SIGSEGV": "0"}


@pytest.mark.quick
@pytest.mark.parametrize("path", ["run.json.partial", "run.json"])
def test_files_of_version_0_1_still_open(talp, path):
    report = saved_report(talp, Path(__file__).parent / "released" / path)
    assert [row["rank"] for row in report["Process"]["phase"]] == [0, 1]
    assert report["Application"]["phase"]["mpiLoadBalance"] == pytest.approx(0.75, abs=0.02)
    assert states(report) == ({"SIGTERM": "0", "SIGINT": "1"} if "partial" in path else {})
    assert report["crashes"] == []
