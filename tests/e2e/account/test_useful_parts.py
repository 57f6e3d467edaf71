"""Useful time divides into computing, kernel time, blocked time and waiting for a CPU."""

import os
import signal
import time
from collections import defaultdict
from pathlib import Path

import pytest

import faults
from harness import MS, load_json, run

pytestmark = pytest.mark.skipif(
    not Path("/proc/self/schedstat").exists(), reason="the kernel keeps no schedstat")

PARTS = ["usefulComputeTime", "ioTime", "systemTime", "blockedTime", "runQueueTime"]
ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0))]
SLEEPING_PAIR = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}


def seen_by_program(result):
    """Nanoseconds by region and key, over all threads and ranks."""
    seen = defaultdict(lambda: defaultdict(float))
    for name, *numbers in map(str.split, result.stdout.splitlines()):
        wall, cpu, queued, system = (float(number) * MS for number in numbers)
        for region in (name, "all"):
            seen[region]["cpu"] += cpu
            seen[region]["systemTime"] += system
            seen[region]["runQueueTime"] += queued
            seen[region]["blockedTime"] += wall - cpu - queued
    return seen


def steps(talp, folder, *arguments, flags=(), launcher=(), env=None, **how):
    program = talp.compile("account/steps.c", *flags, link=True, **how)
    report, result = talp.measure([program, *arguments], folder, launcher, env=env)
    ranks = [row for rows in report["Process"].values() for row in rows]
    for row in [*report["Application"].values(), *report["regionTree"], *ranks]:
        parts = [row[key] or 0 for key in PARTS]
        assert min(parts) >= 0 and sum(parts) == row["usefulTime"]
    return report, seen_by_program(result)


def assert_share(row, seen, key, within):
    assert abs(row[key] - seen[key]) <= within * row["usefulTime"], (key, row, dict(seen))


@pytest.mark.quick
def test_a_long_sleep_is_blocked_time_of_its_own_region(talp, mpi, tmp_path):
    report, seen = steps(talp, tmp_path, "sleep", 50_000, 150_000, 4, flags=["-DWITH_MPI"], mpi=mpi,
                         launcher=mpi.launcher(2))
    regions = report["Application"]
    assert seen["other"]["blockedTime"] > 2 * 4 * 140 * MS
    for name, own in [("Global", "all"), ("step", "all"), ("compute",) * 2, ("other",) * 2]:
        assert_share(regions[name], seen[own], "blockedTime", 0.05)
        assert_share(regions[name], seen[own], "runQueueTime", 0.05)
    for row in report["Process"]["other"]:
        assert abs(row["blockedTime"] - 600 * MS) < 30 * MS
    (step,) = [node for node in report["regionTree"] if node["name"] == "step"]
    assert step["blockedTime"] == regions["step"]["blockedTime"]


@pytest.mark.parametrize("microseconds, count", [(50, 8000), (1000, 600)])
def test_short_sleeps_add_up_and_find_their_region(talp, tmp_path, microseconds, count):
    report, seen = steps(talp, tmp_path, "sleep", microseconds, microseconds, count)
    regions = report["Application"]
    assert_share(regions["Global"], seen["all"], "blockedTime", 0.05)
    assert_share(regions["other"], seen["other"], "blockedTime", 0.08)
    assert_share(regions["compute"], seen["compute"], "blockedTime", 0.08)


def test_a_call_that_could_wait_but_works_takes_no_other_sleeps(talp, tmp_path):
    report, _ = talp.measure([talp.compile("account/copying.c", link=True)], tmp_path)
    regions = report["Application"]
    assert regions["copy"]["blockedTime"] < regions["nap"]["blockedTime"]


@pytest.mark.parametrize("microseconds, count", [(100, 6000), (100_000, 6)])
def test_page_faults_are_system_time(talp, tmp_path, microseconds, count):
    report, seen = steps(talp, tmp_path, "faults", microseconds, microseconds, count)
    regions = report["Application"]
    assert seen["all"]["systemTime"] > 0.15 * seen["all"]["cpu"]
    assert_share(regions["Global"], seen["all"], "systemTime", 0.15)
    assert regions["other"]["systemTime"] > 2 * regions["compute"]["systemTime"]
    assert regions["Global"]["blockedTime"] < 0.05 * regions["Global"]["usefulTime"]


@pytest.mark.parametrize("microseconds, count", [(100, 4000), (50_000, 6)])
def test_sleeping_inside_mpi_stays_mpi_time(talp, mpich, tmp_path, microseconds, count):
    report, _ = steps(talp, tmp_path, "mpi", microseconds, microseconds, count,
                      flags=["-DWITH_MPI"], mpi=mpich, launcher=mpich.launcher(1))
    whole = report["Application"]["Global"]
    assert whole["mpiTime"] > microseconds * count * 1000
    assert whole["blockedTime"] < 0.05 * whole["usefulTime"]


def test_the_system_calls_of_brief_mpi_calls_stay_mpi_time(talp, mpi, tmp_path):
    """The program makes none of its own."""
    report, _ = steps(talp, tmp_path, "mpi-io", 1, 0, 300_000, flags=["-DWITH_MPI"], mpi=mpi,
                      launcher=mpi.launcher(1))
    whole = report["Application"]["Global"]
    assert report["job"]["cpuSystemTime"] > 0.15 * whole["usefulComputeTime"]
    assert whole["systemTime"] < 0.1 * whole["usefulComputeTime"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_workers_count_outside_the_runtime_only(talp, tmp_path, compiler):
    how = {"flags": ["-fopenmp"], "compiler": compiler, "env": SLEEPING_PAIR}
    report, seen = steps(talp, tmp_path, "sleep", 30_000, 90_000, 4, **how)
    assert seen["other"]["blockedTime"] > 2 * 4 * 85 * MS
    for name, own in [("Global", "all"), ("step", "all"), ("compute",) * 2, ("other",) * 2]:
        assert_share(report["Application"][name], seen[own], "blockedTime", 0.05)

    whole = steps(talp, tmp_path, "serial", 100, 100, 2500, **how)[0]["Application"]["Global"]
    assert whole["ompSerializationTime"] > 250 * MS
    assert whole["blockedTime"] < 0.05 * whole["usefulTime"]


def test_two_busy_threads_on_one_cpu_wait_for_it(talp, tmp_path):
    report, seen = steps(talp, tmp_path, "compute", 100_000, 100_000, 3, flags=["-fopenmp"],
                         launcher=ONE_CPU, env=SLEEPING_PAIR)
    whole = report["Application"]["Global"]
    assert whole["runQueueTime"] > 0.45 * whole["usefulTime"]
    assert_share(whole, seen["all"], "runQueueTime", 0.05)
    assert whole["blockedTime"] < 0.03 * whole["usefulTime"]


def test_a_wait_for_a_cpu_that_has_not_ended_is_no_sleep(talp, tmp_path):
    """The kernel tells of such a wait only afterwards, and the worker's lasts until the signal."""
    program = talp.compile("account/starved.c", "-fopenmp", link=True)
    run([*ONE_CPU, *faults.monitored(talp), program], cwd=tmp_path, env=SLEEPING_PAIR,
        status=-signal.SIGTERM)
    whole = faults.saved_report(talp, tmp_path / "r.json.partial")["Application"]["Global"]
    assert whole["runQueueTime"] > 250 * MS and whole["blockedTime"] < 50 * MS


@pytest.mark.parametrize("how", ["ends", "stays"])
def test_a_sleep_that_outlasts_the_working_thread_is_blocked(talp, tmp_path, how):
    program = talp.compile("account/long_sleep.c", "-fopenmp", "-pthread")
    report, result = talp.measure([program, how], tmp_path)
    computed, took = (float(number) * MS for number in result.stdout.split())
    bill = report["job"]["bill"]
    assert bill["computing"] < computed + 100 * MS
    assert bill["blocked"] + bill["runQueue"] > 900 * MS - took


def test_a_sleep_that_never_ends_counts(talp, tmp_path):
    command = [*faults.monitored(talp), talp.compile("account/phases.c", link=True), 1000, "hang"]
    with faults.started(command, tmp_path) as job:
        time.sleep(0.6)
        job.signal(signal.SIGTERM)
        job.finish(-signal.SIGTERM)
    report = faults.saved_report(talp, tmp_path / "r.json.partial")
    for name in ("Global", "phase"):
        assert report["Application"][name]["blockedTime"] > 550 * MS


def test_without_schedstat_a_sleep_is_neither_blocked_nor_computing(talp, tmp_path):
    hiding = talp.compile("counters/no_schedstat.c", "-rdynamic", link=True)
    region = talp.measure([hiding], tmp_path)[0]["Application"]["region"]
    assert region["blockedTime"] is None and region["runQueueTime"] is None
    assert region["usefulComputeTime"] < 0.1 * region["usefulTime"]


def test_pauses_ended_workers_and_closed_descriptors(talp, tmp_path):
    program = talp.compile("account/pauses.c", "-fopenmp", link=True)
    report, result = talp.measure([program], tmp_path, env=SLEEPING_PAIR)
    region = report["Application"]["all"]
    slept = float(result.stdout) * MS
    assert 690 * MS < region["blockedTime"] < slept + 10 * MS
    assert region["usefulComputeTime"] < 20 * MS


def test_a_serial_program_that_sleeps_between_calls_on_a_file(talp, tmp_path):
    run([talp.talp_run, "-o", "r.json", talp.compile("account/serial.c")], cwd=tmp_path)
    whole = load_json(tmp_path / "r.json")["Application"]["Global"]
    assert abs(whole["blockedTime"] - 600 * MS) < 0.05 * whole["usefulTime"]
