"""The application meets neither a thread of talp's nor a second C library."""

import os
import re
import shutil
import time

import pytest

from harness import PROGRAMS, finish, load_json, run, start
from old_glibc import OldInstall
from sanitized import fixed_layout

FLAGS = "--talp --talp-summary=all --talp-output-file=r.json"
THREADS = f"{FLAGS} --talp-snapshot=0.01 --talp-external-profiler"
SAMPLES = "CALI_CONFIG=sample-report(output=samples.txt,sample.frequency=1000)"


@pytest.fixture(scope="module", params=["system", "2.28"])
def any_glibc(request, build_dir, tmp_path_factory):
    if request.param == "system":
        return request.getfixturevalue("talp")
    return OldInstall(build_dir, tmp_path_factory.mktemp("old"))


def host(talp, *flags, **how):
    return talp.compile("unseen/host.c", *flags, "-pthread", "-ldl", **how)


def library(talp, source):
    return talp.compile(source, "-shared", "-fPIC", "-Wl,--no-as-needed", "-pthread", "-ldl")


def threads_in(result):
    return int(re.search(r"threads of talp: (\d+)", result.stderr)[1])


def with_every_thread(talp, *command):
    return [*talp.preload(THREADS), SAMPLES, *command]


@pytest.mark.parametrize("place", ["before", "after", "program"])
def test_a_tool_that_pins_threads_sees_only_the_programs(any_glibc, tmp_path, place):
    talp = any_glibc
    tool = "" if place == "program" else library(talp, "unseen/pinning.c")
    program = host(talp) if tool else host(talp, PROGRAMS / "unseen/pinning.c", "-rdynamic")
    bare = run(["env", f"LD_PRELOAD={tool}", program, "pinned"], cwd=tmp_path)
    (tmp_path / "created").unlink()
    order = f"{tool}:{talp.library}" if place == "before" else f"{talp.library}:{tool}"
    result = run(with_every_thread(talp, f"LD_PRELOAD={order}", program, "pinned"), cwd=tmp_path)
    assert threads_in(result) == 3 and result.stdout == bare.stdout
    assert (tmp_path / "created").read_text().split() == ["host"] * 2


def test_a_launcher_with_threads_of_its_own_gets_none(any_glibc, tmp_path):
    result = run(with_every_thread(any_glibc, host(any_glibc), "launcher"), cwd=tmp_path)
    assert threads_in(result) == 0


def test_a_shell_and_mpirun_get_no_thread(talp, mpi, tmp_path):
    script = "cat /proc/$$/task/*/comm /proc/$PPID/task/*/comm"
    result = run(with_every_thread(talp, *mpi.launcher(1), "sh", "-c", script), cwd=tmp_path)
    assert "sh" in result.stdout.split() and "talp" not in result.stdout


@pytest.mark.quick
def test_our_files_never_take_the_next_descriptor(talp, tmp_path):
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (5, 9):
        pytest.skip("threads share their descriptors before Linux 5.9")
    result = run(with_every_thread(talp, host(talp), "descriptors"), cwd=tmp_path)
    assert threads_in(result) == 3


@pytest.mark.quick
def test_our_threads_hold_no_pipe_open(talp, tmp_path):
    process = start(with_every_thread(talp, host(talp), "close"), cwd=tmp_path)
    assert process.stdout.read() == ""
    time.sleep(0.05)
    (tmp_path / "seen").touch()
    assert threads_in(finish(process)) == 3


def test_the_last_thread_ends_the_process_and_flushes_it(any_glibc, tmp_path):
    result = run(with_every_thread(any_glibc, host(any_glibc), "leave"), cwd=tmp_path,
                 time_limit_s=30)
    assert threads_in(result) == 3 and result.stdout == "buffered\n"
    assert "work" in load_json(tmp_path / "r.json")["Application"]


@pytest.mark.quick
def test_calls_that_need_a_single_thread(talp, tmp_path):
    if run([host(talp), "namespaces"], status=None).returncode:
        pytest.skip("there are no user namespaces here")
    assert threads_in(run(with_every_thread(talp, host(talp), "namespaces"), cwd=tmp_path)) == 3
    run([talp.talp_run, "unshare", "-U", "true"], cwd=tmp_path)


def test_a_program_that_gives_up_privileges(talp, tmp_path):
    command = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "true"]
    if not shutil.which("setpriv") or run(command, status=None).returncode:
        pytest.skip("needs setpriv, and the right to change the user")
    run([talp.talp_run, *command], cwd=tmp_path)


def test_a_programs_thread_sanitizer_finds_nothing(talp, tmp_path):
    program = host(talp, "-fsanitize=thread")
    result = run([*fixed_layout(), *with_every_thread(talp, program, "pinned")], cwd=tmp_path)
    assert threads_in(result) == 3 and "Sanitizer" not in result.stderr


def test_samples_fit_the_smallest_stack(talp, tmp_path):
    run(with_every_thread(talp, host(talp), "stack"), cwd=tmp_path)
    assert "burn_on_small_stack" in (tmp_path / "samples.txt").read_text()


def test_threads_and_tls_work_after_hwloc_and_papi(any_glibc, tmp_path):
    """On glibc 2.28 both libraries need libpthread."""
    talp = any_glibc
    shutil.copy(library(talp, "counters/mock_papi.c"), tmp_path / "libpapi.so")
    shutil.copy(library(talp, "unseen/one_core.c"), tmp_path / "libhwloc.so.15")
    program = host(talp, "-rdynamic", PROGRAMS / "unseen/steady_counts.c")
    run([*talp.preload(f"{FLAGS} --talp-papi"), SAMPLES, f"LD_LIBRARY_PATH={tmp_path}", program,
         "after", library(talp, "unseen/large_tls.c")], cwd=tmp_path, time_limit_s=30)
    report = load_json(tmp_path / "r.json")
    assert report["Application"]["Global"]["ipc"] == 2
    assert [row["cores"] for row in report["topologies"]] == ["0"]


def test_large_tls_loads_after_mpi_finalize(talp, mpich, tmp_path):
    run([*mpich.launcher(1), *talp.preload(FLAGS), SAMPLES, host(talp, "-DWITH_MPI", mpi=mpich),
         "after", library(talp, "unseen/large_tls.c")], cwd=tmp_path)
    assert " main" in (tmp_path / "samples.txt").read_text()


def test_valgrind_finds_nothing(talp, tmp_path):
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")
    result = run(["valgrind", "--error-exitcode=9", "--trace-children=yes",
                  "--trace-children-skip=*/talp-*", "--fair-sched=try", "--leak-check=full",
                  *with_every_thread(talp, host(talp), "pinned")], cwd=tmp_path)
    assert len(result.stdout.splitlines()) == 2 and result.stderr.count("ERROR SUMMARY") == 1
    assert "warning" not in result.stderr
    assert "work" in load_json(tmp_path / "r.json")["Application"]
