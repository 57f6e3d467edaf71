"""The unit tests and whole runs under the address, undefined-behaviour and thread sanitizers."""

import json
import os
import signal

import pytest

from faults import saved_report
from gpu_runs import play
from harness import PROGRAMS, load_json, run
from sanitized import (ADDRESS, BUILD_LIMIT_S, FAULT, OPTIONS, THREAD, SanitizedInstall, built,
                       fixed_layout, races_of_ours, workload)
from spool import Spool

pytestmark = pytest.mark.shares_cpus

ROUNDS = 60
LIMIT_S = 300

DEFAULTS = "--talp --talp-output-file=r.json"
# Every thread and every reader that talp has.
FLAGS = ("--talp --talp-summary=all --talp-output-file=r.json --talp-snapshot=0.02 "
         f"--talp-external-profiler --shm-key=sanitizers{os.getpid()} --talp-trace=trace")
CONFIGS = ("runtime-report(output=r.txt,profile.mpi,mem.highwatermark,io.bytes),"
           "hatchet-region-profile(output=h.json),event-trace,mpi-report(output=m.txt),"
           "spot(output=s.cali,timeseries,region.stats,loop.stats,comm.stats,mpi.message.size),"
           "openmp-report(output=o.txt,exclude_regions(regex(in.*)))")

# The first is the main thread's. With the steps that each makes in a round.
PTHREADS = {"regions": 1, "recursion": 0, "visitors": 1, "timers": 1, "annotations": 1,
            "manager": 1, "queries": 0, "resets": 0, "files": 0, "more_files": 0}
TEAMS = {"teams": 9.5, "nested": 10, "visitors": 1, "queries": 0, "resets": 0}
RANKS = {"teams": 9.5, "regions": 1, "annotations": 1, "queries": 0, "collect": 0}


@pytest.fixture(scope="module", params=[ADDRESS, THREAD], ids=lambda sanitizer: sanitizer.name)
def checked(request, talp, build_dir, tmp_path_factory):
    return SanitizedInstall(talp, build_dir, request.param, tmp_path_factory.mktemp("sanitized"))


def openmp_order(checked, compiler):
    """Where in the preload openmp_order.c goes."""
    if checked.sanitizer != THREAD:
        return {}
    place, flag = {
        "gcc": ("after", f"-Wl,--version-script={PROGRAMS}/hardening/openmp_order.map"),
        "clang": ("before", "-DFOR_OMPT")}[compiler]
    return {place: [checked.compile("hardening/openmp_order.c", "-shared", "-fPIC", flag,
                                    compiler=compiler)]}


def run_clean(command, folder, status=0, configs=CONFIGS):
    result = run(command, cwd=folder, status=status, time_limit_s=LIMIT_S,
                 env={"CALI_CONFIG": configs, "OMP_MAX_ACTIVE_LEVELS": 2})
    races = races_of_ours(result.stderr)
    assert not races, "\n\n".join(races)
    return result


def play_twice_at_once(command, scenes, folder, ranks=1):
    """Each scene on two threads, but for those that only one thread at a time may play."""
    names = [*scenes, *(name for name in scenes if name not in ("manager", "collect", "timers"))]
    result = run_clean([*command, ROUNDS, "together", *names], folder)
    steps = ranks * ROUNDS * sum(scenes[name] for name in names)
    assert result.stdout == f"{steps:.0f} steps\n" * ranks
    assert (folder / "s.cali").exists()
    report = load_json(folder / "r.json")
    assert report["unmeasured"].keys() <= {"counters", "mpi"}
    return report["Application"]["Global"]


def test_unit_tests(build_dir):
    run([*fixed_layout(), "meson", "test", "-C", built(build_dir, ADDRESS), "--no-rebuild",
         "--print-errorlogs"], env=OPTIONS, time_limit_s=BUILD_LIMIT_S)


def test_regions_and_queries_on_pthreads(checked, tmp_path):
    command = [*checked.preload(FLAGS, leaks=True), workload(checked)]
    assert play_twice_at_once(command, PTHREADS, tmp_path)["elapsedTime"] > 0


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_teams_that_nest_and_that_pthreads_begin_at_once(checked, compiler, tmp_path):
    command = [*checked.preload(FLAGS, **openmp_order(checked, compiler)),
               workload(checked, compiler)]
    assert play_twice_at_once(command, TEAMS, tmp_path)["numOmpParallels"] > 0


def test_mpi_from_many_threads(checked, mpi, tmp_path):
    # UCX, beneath Debian's MPICH, would patch the allocator that the sanitizer has replaced.
    command = [*mpi.launcher(2), "env", "UCX_MEM_EVENTS=no",
               *checked.preload(FLAGS, **openmp_order(checked, "gcc")), workload(checked, mpi=mpi)]
    whole = play_twice_at_once(command, RANKS, tmp_path, ranks=2)
    assert whole["numMpiRanks"] == 2 and whole["numMpiCalls"] > ROUNDS


def test_a_trace_of_messages(checked, talp, mpich, tmp_path):
    run_clean([*mpich.launcher(2), "env", "UCX_MEM_EVENTS=no", *checked.preload(FLAGS),
               workload(checked, mpi=mpich), ROUNDS, "together", "messages", "regions"], tmp_path)
    shown = run([talp.talp_report, "--format", "json", "trace"], cwd=tmp_path).stdout
    calls = {row["function"]: row["numMpiCalls"] for row in json.loads(shown)["mpiFunctions"]}
    assert calls["MPI_Waitall"] == 2 * ROUNDS


def test_a_default_run_whose_main_thread_waits(checked, tmp_path):
    command = [*checked.preload(DEFAULTS, leaks=True), workload(checked), ROUNDS, "together",
               "delegate", "delegate", "files", "burn", "queries"]
    assert run_clean(command, tmp_path, configs="").stdout == f"{2 * ROUNDS} steps\n"
    assert load_json(tmp_path / "r.json")["job"]["bytesWritten"] >= ROUNDS * 40 * len("text")


def test_the_windows_of_a_default_run(checked, mpich, tmp_path):
    run_clean([*mpich.launcher(2), "env", "UCX_MEM_EVENTS=no", *checked.preload(DEFAULTS),
               workload(checked, mpi=mpich), ROUNDS, "together", "window", "delegate", "files",
               "queries"], tmp_path, configs="")
    matrix = load_json(tmp_path / "r.json")["communicationMatrix"]
    assert [(row["messages"], row["bytes"]) for row in matrix] == [(ROUNDS, 8 * ROUNDS)] * 2


def test_gpu_records_while_others_read_them(checked, tmp_path):
    """The waits outlast a round of the thread that collects the records."""
    steps = "+a kernel:0:0:10 team:20 many:100000 wait:600 collect +b copy:1:5:20 wait:600 -b -a"
    before = checked.preload(f"{FLAGS} --talp-gpu --talp-gpu-sync", **openmp_order(checked, "gcc"))
    result = play(checked, tmp_path, steps, before,
                  CALI_CONFIG="cuda-activity(profile.cuda),event-trace(trace.cuda)")
    races = races_of_ours(result.stderr)
    assert not races, "\n\n".join(races)
    assert load_json(tmp_path / "r.json")["Application"]["b"]["gpuCommunicationTime"] == 15_000_000


def test_samples_of_threads_that_come_and_go(checked, tmp_path):
    command = [*checked.preload(FLAGS, **openmp_order(checked, "gcc")), workload(checked, "gcc"),
               ROUNDS, "together", "teams", "burn", "burn", "visitors", "recursion", "queries"]
    run_clean(command, tmp_path, configs="sample-report(output=r.txt,sample.frequency=1000),"
              "hatchet-sample-profile(output=h.json,source.location)")
    labels = {node["label"] for node in load_json(tmp_path / "h.json")["nodes"]}
    assert "burn" in labels and any("workload.c:" in label for label in labels)


def test_saving_in_a_signal_handler(checked, talp, tmp_path):
    run_clean([*checked.preload(FLAGS), workload(checked), 1, "regions", "visitors", "terminate"],
              tmp_path, status=-signal.SIGTERM)
    assert "outer" in saved_report(talp, tmp_path / "r.json.partial")["Application"]


def test_site_mode(checked, tmp_path):
    spool = Spool(checked, tmp_path)
    command = [*checked.preload("", leaks=True), f"TALP_SITE={spool.path}", workload(checked),
               ROUNDS, "together", "delegate", "files", "burn", "burn"]
    assert run_clean(command, spool.work, configs="").stdout == f"{ROUNDS} steps\n"
    assert spool.jobs()["workload"]["bytesWritten"] >= ROUNDS * 40 * len("text")


def test_a_planted_fault_is_found(checked, tmp_path):
    command = [*checked.preload(), checked.compile("hardening/planted.c", "-pthread", link=True)]
    if checked.sanitizer == THREAD:
        assert races_of_ours(run([*command, "race"], cwd=tmp_path).stderr)
    else:
        for fault, words in ("overflow", "heap-buffer-overflow"), ("misalignment", "misaligned"):
            assert words in run([*command, fault], cwd=tmp_path, status=FAULT).stderr
