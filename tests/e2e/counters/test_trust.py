"""What disturbs the times: waiting for a CPU, and the monitor itself."""

import os
from pathlib import Path

import pytest

from harness import MS

ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0))]
needs_schedstat = pytest.mark.skipif(
    not Path("/proc/self/schedstat").exists(), reason="the kernel keeps no schedstat")


def disturbance(report, cause):
    (row,) = [row for row in report["disturbances"] if row["cause"] == cause]
    return row


def assert_queued_as_the_program_saw(report, result):
    rows = [[float(word) * MS for word in line.split()] for line in result.stdout.splitlines()]
    measured, left_out, whole = (sum(column) for column in zip(*rows))
    queued = disturbance(report, "runQueue")
    assert measured > 20 * MS and left_out > 20 * MS
    # The program cannot see its threads' last waits, which are short beside what is left out.
    assert 0.99 * measured <= queued["cpuTime"] < whole - left_out / 2
    return queued


@needs_schedstat
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_threads_on_one_cpu_wait_but_not_while_paused(talp, tmp_path, compiler):
    program = talp.compile("counters/queued.c", "-fopenmp", compiler=compiler, link=True)
    report, result = talp.measure([program], tmp_path, ONE_CPU, "--talp-print-summary")
    queued = assert_queued_as_the_program_saw(report, result)
    assert queued["maxTimePerCpu"] == queued["cpuTime"] // 3
    assert "Caution: threads were ready to run but had no CPU" in result.stderr


@needs_schedstat
def test_ranks_on_one_cpu_wait_within_global(talp, mpich, tmp_path):
    program = talp.compile("counters/queued.c", "-DWITH_MPI", mpi=mpich, link=True)
    report, result = talp.measure([program], tmp_path, [*mpich.launcher(3), *ONE_CPU])
    queued = assert_queued_as_the_program_saw(report, result)
    assert queued["maxTimePerCpuRank"] in (0, 1, 2)
    assert queued["cpuTime"] / 3 <= queued["maxTimePerCpu"] + 1
    assert queued["maxTimePerCpu"] <= report["Application"]["Global"]["elapsedTime"] * 1.5


@pytest.mark.quick
def test_without_schedstat_the_wait_is_unmeasured(talp, tmp_path):
    hiding = talp.compile("counters/no_schedstat.c", "-rdynamic", "-ldl", link=True)
    report, _ = talp.measure([hiding], tmp_path)
    assert disturbance(report, "runQueue")["cpuTime"] is None
    assert disturbance(report, "overhead")["cpuTime"] > 0


def test_the_overhead_follows_the_events(talp, tmp_path):
    program = talp.compile("counters/visits.c", link=True)
    report, result = talp.measure([program, 0], tmp_path, flags="--talp-print-summary")
    assert disturbance(report, "overhead")["cpuTime"] < 10 * MS
    assert "measuring took" not in result.stderr

    report, result = talp.measure([program, 2_000_000], tmp_path)
    # All that this program does is be measured; the estimate need only be of that order.
    assert 0.1 < disturbance(report, "overhead")["cpuTime"] / (float(result.stdout) * MS) < 4


def test_taking_out_the_overhead_leaves_the_programs_work(talp, mpich, tmp_path):
    program = talp.compile("counters/dense.c", mpi=mpich, link=True)
    report, result = talp.measure([program], tmp_path, mpich.launcher(1))
    calls, worked = map(float, result.stdout.split())
    rows = report["Application"]
    assert rows["busy"]["usefulTime"] >= 0.99 * worked * MS
    for row in rows["idle"], rows["busy"]:
        assert row["numMpiCalls"] == calls
        assert row["usefulTime"] + row["mpiTime"] == row["elapsedTime"]
    (barrier,) = (row for row in report["mpiFunctions"] if row["function"] == "MPI_Barrier")
    assert barrier["time"] == pytest.approx(rows["idle"]["mpiTime"] + rows["busy"]["mpiTime"],
                                            rel=1e-4)


def test_samples_in_talp_are_not_the_programs(talp, tmp_path):
    program = talp.compile("counters/visits.c", link=True)
    report, result = talp.measure([program, 10_000_000], tmp_path)
    assert report["run"]["samplePeriod"]
    sampled = sum(row["time"] for row in report["sampledFunctions"])
    assert sampled < 0.6 * float(result.stdout) * MS
