"""The object `job`, and its bill. Limits come from the program's own clocks."""

import json
import os
import re
import signal
import socket
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from faults import wait_until
from harness import finish, load_json, run, start

MS = 1e6
MIB = 1 << 20
ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0))]
TWO_CPUS = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two CPUs")


@pytest.fixture(scope="module")
def serial(talp):
    return talp.compile("job/usage.c", "-pthread")


@pytest.fixture(scope="module")
def parallel(talp, mpi):
    return talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=mpi)


def measure(talp, folder, program, words, flags=(), launcher=(), env=None, status=0):
    """Returns the job, and what each process printed."""
    report = folder / "run.json"
    result = run([*launcher, talp.talp_run, *flags, "-o", report, program, *words.split()], env=env,
                 cwd=folder, status=status)
    job = load_json(report)["job"]
    lines = [line for line in job["bill"].values() if line is not None]
    suspended = load_json(report)["run"]["suspendedTime"] or 0
    assert min(lines) >= 0 and sum(lines) == job["allocatedCpus"] * (job["wallTime"] - suspended)
    return job, [json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")]


def share(job, *lines):
    """Of the allocation within Global."""
    bill = job["bill"]
    whole = sum(line or 0 for line in bill.values()) - bill["startup"]
    return sum(bill[line] for line in lines) / whole


def near(expected):
    return pytest.approx(expected, abs=0.05)


@pytest.mark.quick
@pytest.mark.parametrize("words", ["threads 300", "beside 300"])
def test_two_threads_on_two_cpus_both_compute(talp, serial, tmp_path, words):
    job, (own,) = measure(talp, tmp_path, serial, words, ["--talp-cpus=2"])
    assert (job["allocatedCpus"], job["allocatedBy"]) == (2, "flag")
    assert share(job, "computing") == near(own["computed"] / (2 * own["life"]))
    assert job["efficiency"] == near(own["computed"] / (2 * job["wallTime"]))
    assert job["bill"]["ompSerialization"] == 0
    # Side by side, each sleeps for as long as the other lags behind.
    assert share(job, "blocked") <= 0.05 + own["lag"] / (2 * own["life"])


def test_two_threads_under_one_mutex_are_blocked(talp, serial, tmp_path):
    job, (own,) = measure(talp, tmp_path, serial, "mutex 300", ["--talp-cpus=2"])
    assert share(job, "computing") == near(own["computed"] / (2 * own["life"]))
    assert share(job, "computing") < 0.55
    # A thread that has been woken waits for a CPU before it has the mutex.
    assert share(job, "blocked", "runQueue") == near(1 - share(job, "computing"))
    assert share(job, "blocked") > 0.25 and share(job, "unusedCpus") == near(0)


def test_one_thread_on_sixteen_cpus_leaves_fifteen_unused(talp, serial, tmp_path):
    job, _ = measure(talp, tmp_path, serial, "compute 200", ["--talp-cpus=16"])
    assert job["efficiency"] <= 1.000001 / 16
    whole = load_json(tmp_path / "run.json")["Application"]["Global"]
    assert job["wallTime"] >= whole["elapsedTime"]
    assert share(job, "unusedCpus") == pytest.approx(15 / 16, abs=0.001)


@TWO_CPUS
@pytest.mark.parametrize("words, cpus", [("compute 200 brief 200", 1), ("threads 200", 2),
                                         ("beside 200", 2), ("compute 600 threads 100", 2)])
def test_without_a_batch_system_it_holds_the_cpus_that_it_kept_busy(talp, serial, tmp_path, words,
                                                                    cpus):
    job, _ = measure(talp, tmp_path, serial, words)
    assert (job["allocatedCpus"], job["allocatedBy"]) == (cpus, "busyThreads")
    assert {job[key] for key in ("id", "step", "user", "account", "partition", "name")} == {None}
    assert (job["program"], job["hosts"]) == ("usage", socket.gethostname())
    assert (job["state"], job["shutdownTime"]) == ("completed", 0)


@TWO_CPUS
def test_a_pool_that_works_half_of_the_time_holds_a_cpu_for_each(talp, serial, tmp_path):
    """On average one thread runs. On a busy machine they rarely run together, and take longer."""
    job, (own,) = measure(talp, tmp_path, serial, "pool 80")
    is_undisturbed = job["otherRunQueueTime"] < own["computed"] / 10
    assert job["allocatedCpus"] in ({2} if is_undisturbed else {1, 2})
    assert share(job, "computing") == near(own["computed"] / (job["allocatedCpus"] * own["life"]))


def diagnosis_in(talp, folder):
    result = run([talp.talp_report, "--format", "json", folder / "run.json"])
    return json.loads(result.stdout)["diagnosis"]


@pytest.mark.parametrize("flags, cpus", [([], 1), (["--talp-cpus=2"], 2)])
def test_writing_in_the_background_holds_no_cpu_and_is_no_finding(talp, serial, tmp_path, flags,
                                                                  cpus):
    job, (own,) = measure(talp, tmp_path, serial, "writer 1000", flags)
    assert job["allocatedCpus"] == cpus and job["otherIoTime"] > own["life"] / 10
    assert share(job, "computing") == pytest.approx(own["computed"] / (cpus * own["life"]), abs=0.1)
    kinds = {row["kind"] for row in diagnosis_in(talp, tmp_path)["findings"]}
    assert not kinds & {"fileIo", "blocked"} and ("unusedCpus" in kinds) == (cpus == 2)


def test_a_wait_for_a_cpu_within_short_file_calls_takes_no_computing(talp, serial, tmp_path):
    job, (own,) = measure(talp, tmp_path, serial, "scribes 300", launcher=ONE_CPU)
    # If the calls' waits passed for their CPU time, none would be left.
    assert job["otherComputeTime"] + job["otherSystemTime"] > 0.6 * own["computed"]


def test_cpus_without_a_team_do_not_hide_when_threads_worked(talp, serial, tmp_path):
    job, _ = measure(talp, tmp_path, serial, "sleep 100 threads 200", ["--talp-cpus=4"])
    result = run([talp.talp_report, "--format", "json", "--from", "0", tmp_path / "run.json"])
    assert json.loads(result.stdout)["job"]["efficiency"] == near(share(job, "computing"))


@TWO_CPUS
def test_a_sleep_is_not_excused_by_children_that_work_at_another_time(talp, serial, tmp_path):
    job, (own,) = measure(talp, tmp_path, serial, "sleep 400 children 400")
    whole = load_json(tmp_path / "run.json")["Application"]["Global"]
    assert whole["blockedTime"] - job["delegatedTime"] > 300 * MS
    # On average one child runs, and 1.8 do while there is any.
    is_undisturbed = own["life"] < 960 * MS
    assert job["allocatedCpus"] in ({2} if is_undisturbed else {1, 2})


def test_a_sleeping_program_is_blocked(talp, serial, tmp_path):
    job, (own,) = measure(talp, tmp_path, serial, "compute 100 sleep 300")
    assert share(job, "blocked") == near(300 * MS / own["life"])


def test_a_sleep_is_not_excused_by_threads_that_work_at_another_time(talp, serial, tmp_path):
    job, _ = measure(talp, tmp_path, serial, "sleep 300 threads 300", ["--talp-cpus=2"])
    assert job["bill"]["blocked"] > 270 * MS
    # The join has as many samples as the sleep.
    findings = diagnosis_in(talp, tmp_path)["findings"]
    (function,) = [row["function"] for row in findings if row["kind"] == "blocked"]
    # On a busy machine the threads may seem to sleep too, and are then named.
    assert function in ({None} if job["otherBlockedTime"] < 25 * MS else {None, "compute"})


def test_a_stop_leaves_the_later_intervals_their_cpu_time(talp, serial, tmp_path):
    """A sample of a working thread may come before talp's own thread has noticed the stop."""
    process = start(["taskset", "-c", min(os.sched_getaffinity(0)), talp.talp_run, "-o", "run.json",
                     serial, "threads", 400], cwd=tmp_path)
    tasks = Path(f"/proc/{process.pid}/task")
    wait_until(lambda: len(list(tasks.iterdir())) == 4)
    for task in tasks.iterdir():
        if (task / "comm").read_text().startswith("talp-"):
            os.sched_setscheduler(int(task.name), os.SCHED_IDLE, os.sched_param(0))
    time.sleep(0.05)
    process.send_signal(signal.SIGSTOP)
    time.sleep(1)
    process.send_signal(signal.SIGCONT)
    finish(process)
    # The stop's beginning is known to within 100 ms.
    for row in load_json(tmp_path / "run.json")["overTime"]:
        assert row["processCpuTime"] < row["elapsedTime"] + 300 * MS


def test_a_serial_program_gets_the_whole_account(talp, serial, tmp_path):
    job, (own,) = measure(talp, tmp_path, serial, "compute 100 write 50 sleep 100 " * 3)
    assert share(job, "blocked") == near(300 * MS / own["life"])
    assert share(job, "computing") == near(own["computed"] / own["life"])
    assert job["bytesWritten"] == pytest.approx(150 * MIB, abs=4096) and job["bill"]["fileIo"] > 0
    report = json.loads(run([talp.talp_report, "--format", "json", tmp_path / "run.json"]).stdout)
    assert "compute" in [row["function"] for row in report["hotFunctions"]]


def test_ranks_that_crowd_their_cpus_hold_no_more_than_those(talp, mpi, parallel, tmp_path):
    cpu = min(os.sched_getaffinity(0))
    job, ranks = measure(talp, tmp_path, parallel, "init 0 beside 400 finalize 0",
                         launcher=[*mpi.launcher(2), "taskset", "-c", cpu])
    elapsed = max(own["life"] - own["before"] - own["after"] for own in ranks)
    assert job["allocatedCpus"] == job["numBoundCpus"] == 1
    assert share(job, "computing") == near(sum(own["computed"] for own in ranks) / elapsed)
    assert job["readyTime"] > 2.5 * elapsed


def test_a_thread_that_does_a_ranks_work_computes_once(talp, mpi, parallel, tmp_path):
    job, ranks = measure(talp, tmp_path, parallel, "init 0 rank 0 compute 100 aside 300 finalize 0",
                         ["--talp-cpus=2"], mpi.launcher(2))
    assert job["bill"]["computing"] == pytest.approx(sum(own["computed"] for own in ranks), rel=0.1)
    assert share(job, "blocked") == near(0) and share(job, "unusedCpus") == near(0.5)


def test_a_delegate_computes_also_before_it_is_waited_for(talp, mpich, tmp_path):
    program = talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=mpich)
    job, (own,) = measure(talp, tmp_path, program, "init 0 overlap 3 aside 600 finalize 0",
                          ["--talp-cpus=2"], mpich.launcher(1))
    # Its first three steps are 180 ms.
    assert 60 * MS < job["otherComputeTime"] < own["computed"] / 2


def test_what_a_delegate_writes_before_its_first_call_counts_once(talp, mpich, tmp_path):
    program = talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=mpich)
    job, _ = measure(talp, tmp_path, program, "init 0 early 400 aside 100 finalize 0",
                     ["--talp-cpus=2"], mpich.launcher(1))
    bill = job["bill"]
    assert bill["systemTime"] + bill["blocked"] < bill["fileIo"] / 2
    assert share(job, "unusedCpus") == near(0.5)


@TWO_CPUS
def test_a_working_thread_is_busy_while_it_spins_in_mpi(talp, mpich, tmp_path):
    program = talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=mpich)
    job, _ = measure(talp, tmp_path, program, "init 0 overlap 10 slow 34 aside 60 finalize 0",
                     launcher=mpich.launcher(1))
    assert job["allocatedCpus"] == 2


def test_a_thread_that_is_joined_late_computes_once(talp, mpich, tmp_path):
    """It is no delegate, and is in MPI for most of the main thread's wait."""
    program = talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=mpich)
    job, (own,) = measure(talp, tmp_path, program, "init 0 overlap 7 slow 60 aside 400 finalize 0",
                          ["--talp-cpus=2"], mpich.launcher(1))
    # Counting the thread's last three steps twice would add 120 ms.
    assert job["bill"]["computing"] < own["computed"] + 60 * MS


@pytest.mark.parametrize("words", ["nap 15", "nap 15 rest 15", "slow 15 rest 15"])
def test_a_thread_computes_whether_mpi_sleeps_or_spins(talp, mpich, tmp_path, words):
    program = talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=mpich)
    job, _ = measure(talp, tmp_path, program, f"init 0 overlap 10 {words} aside 300 finalize 0",
                     ["--talp-cpus=2"], mpich.launcher(1))
    # Taking the one kind of MPI for the other would give 150 ms or 450 ms.
    assert job["otherComputeTime"] == pytest.approx(300 * MS, abs=70 * MS)
    assert job["otherRuntimeTime"] > 100 * MS
    assert (job["otherBlockedTime"] > 75 * MS) == ("rest" in words)


def test_without_samples_a_long_stay_in_mpi_shows_that_it_sleeps(talp, mpich, tmp_path):
    program = talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=mpich)
    job, _ = measure(talp, tmp_path, program, "init 0 overlap 10 nap 50 aside 30 finalize 0",
                     ["--no-talp-sample"], mpich.launcher(1))
    assert 10 * MS < job["otherComputeTime"] + job["otherSystemTime"] < 50 * MS


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("words", ["team 50 compute 300 team 50", "aside 400"])
def test_openmp_threads_that_spin_between_teams_do_not_compute(talp, tmp_path, compiler, words):
    program = talp.compile("job/usage.c", "-pthread", "-fopenmp", compiler=compiler)
    job, (own,) = measure(talp, tmp_path, program, words, ["--talp-cpus=4"],
                          env={"OMP_WAIT_POLICY": "active", "KMP_BLOCKTIME": "infinite",
                               "GOMP_SPINCOUNT": "infinite"})
    assert job["bill"]["computing"] == pytest.approx(own["computed"], rel=0.15)
    assert share(job, "unusedCpus") == near(0.5)


def test_the_kernels_figures_agree_with_those_of_its_parent(talp, serial, tmp_path):
    report = tmp_path / "run.json"
    words = "compute 150 exec 0 threads 100 child 150 touch 64 sleep 100".split()
    pid = os.posix_spawn(talp.talp_run, [talp.talp_run, "-o", report, serial, *words], {})
    _, status, usage = os.wait4(pid, 0)
    job = load_json(report)["job"]
    assert status == 0
    # Writing the report comes after the figures.
    assert -60 * MS < (job["cpuUserTime"] + job["cpuSystemTime"]
                       - (usage.ru_utime + usage.ru_stime) * 1e9) <= 0
    assert job["cpuUserTime"] > 450 * MS and job["childCpuTime"] >= 150 * MS
    assert job["startupTime"] >= 140 * MS and job["startupCpuTime"] >= 150 * MS
    assert 64 * MIB < job["peakMemory"] == job["peakNodeMemory"] < 96 * MIB


def test_what_a_script_ran_before_its_exec_is_not_startup(talp, serial, tmp_path):
    script = ["sh", "-c", f'{serial} compute 100 sleep 1000 >/dev/null; exec "$@"', "sh"]
    job, _ = measure(talp, tmp_path, serial, "compute 20", launcher=script)
    assert job["startupTime"] < 1000 * MS and job["childCpuTime"] == 0


POOL = """
import multiprocessing, sys, time

def work(_):
    start = time.process_time()
    while time.process_time() - start < 0.4:
        sum(range(20000))
    return time.process_time() - start

if __name__ == "__main__":
    pool = multiprocessing.get_context(sys.argv[1]).Pool(2)
    print('{"computed": %d}' % (1e9 * sum(pool.map(work, range(2), 1))))
    pool.close()
    pool.join()
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_of_processes_gives_one_report_with_their_time(talp, tmp_path, method):
    (tmp_path / "pool.py").write_text(POOL)
    job, (own,) = measure(talp, tmp_path, sys.executable, f"-u pool.py {method}", ["--talp-cpus=2"])
    assert [path.name for path in tmp_path.glob("run*")] == ["run.json"]
    assert job["program"] == "pool.py"
    assert 0.9 * own["computed"] < job["bill"]["computing"] < own["computed"] + 600 * MS


@TWO_CPUS
def test_a_pool_of_processes_holds_a_cpu_for_each_and_gets_a_verdict(talp, tmp_path):
    (tmp_path / "pool.py").write_text(POOL)
    job, _ = measure(talp, tmp_path, sys.executable, "-u pool.py fork")
    assert job["allocatedCpus"] == 2
    assert "openmp" not in load_json(tmp_path / "run.json")["unmeasured"]
    text = run([talp.talp_report, tmp_path / "run.json"]).stdout
    assert "No verdict" not in text and "may include waiting" not in text


def test_a_childs_file_io_is_not_said_to_be_something_else(talp, serial, tmp_path):
    job, _ = measure(talp, tmp_path, serial, "early 400 child 10")
    assert job["bill"]["systemTime"] > job["bill"]["computing"]
    text = " ".join(run([talp.talp_report, tmp_path / "run.json"]).stdout.split())
    assert "with the file I/O of child processes" in text and "apart from file I/O" not in text


def test_children_on_one_cpu_wait_for_it(talp, serial, tmp_path):
    job, (own,) = measure(talp, tmp_path, serial, "children 300", ["--talp-cpus=2"],
                          ["taskset", "-c", min(os.sched_getaffinity(0))])
    assert job["otherRunQueueTime"] > 0.7 * own["computed"]
    assert share(job, "computing") == near(own["computed"] / (2 * own["life"]))
    assert share(job, "blocked") == near(0)


@pytest.mark.parametrize("flags, words, status, is_measured", [
    ([], "child 200", 0, True), (["-fopenmp"], "child 200", 0, False),
    ([], "compute 50 kill 15", -15, True), (["-fopenmp"], "compute 50 kill 15", -15, False)])
def test_openmp_is_unmeasured_only_where_there_is_a_runtime(talp, tmp_path, flags, words, status,
                                                            is_measured):
    program = talp.compile("job/usage.c", "-pthread", *flags)
    # The unused CPU gives the bill a second line, without which it is not shown.
    run([talp.talp_run, "--talp-cpus=2", "-o", "run.json", program, *words.split()], cwd=tmp_path,
        status=status)
    (path,) = tmp_path.glob("*.partial" if status else "run.json")
    report = json.loads(run([talp.talp_report, "--format", "json", path]).stdout)
    assert ("openmp" not in report["unmeasured"]) == is_measured
    assert ("may include waiting" not in run([talp.talp_report, path]).stdout) == is_measured


@pytest.mark.parametrize("words", ["crowd 3", "relay 3"])
def test_threads_of_a_few_milliseconds_compute(talp, serial, tmp_path, words):
    job, (own,) = measure(talp, tmp_path, serial, words, ["--talp-cpus=2"])
    assert job["bill"]["computing"] == pytest.approx(own["computed"], rel=0.1)


@pytest.mark.parametrize("child_begins_with", ["", "team 1"])
def test_an_mpi_job_with_its_own_report_is_not_in_its_compiled_parents(talp, openmpi, tmp_path,
                                                                       child_begins_with):
    parent = talp.compile("job/usage.c", "-pthread", "-fopenmp")
    child = talp.compile("job/usage.c", "-pthread", "-fopenmp", "-DWITH_MPI", mpi=openmpi)
    run([talp.talp_run, "-o", "run.json", parent, "team", 20, "run", 0, *openmpi.launcher(1), child,
         *f"{child_begins_with} init 0 compute 600 finalize 0".split()], cwd=tmp_path)
    reports = [load_json(path) for path in tmp_path.glob("*.json")]
    outer, inner = (report["job"] for report in
                    sorted(reports, key=lambda report: report["run"]["numMpiRanks"]))
    assert inner["cpuUserTime"] > 500 * MS and outer["childCpuTime"] == 0
    assert outer["bill"]["computing"] < 200 * MS and outer["bill"]["paused"] > 500 * MS


def test_a_child_with_its_own_report_is_not_in_its_parents(talp, serial, tmp_path):
    script = ("import subprocess, sys, talp\n"
              "with talp.region('driver'):\n"
              "    subprocess.run(sys.argv[1:])\n")
    (tmp_path / "driver.py").write_text(script)
    run([talp.talp_run, "-o", "run.json", sys.executable, "driver.py", talp.talp_run, "-o",
         "child.json", serial, "compute", 600], cwd=tmp_path)
    parent, child = (load_json(tmp_path / name)["job"] for name in ("run.json", "child.json"))
    assert child["cpuUserTime"] > 500 * MS > parent["cpuUserTime"]
    assert parent["bill"]["paused"] > 500 * MS


def test_startup_shutdown_and_memory_of_ranks(talp, mpi, parallel, tmp_path):
    words = "sleep 200 init 0 rank 1 touch 128 rank 1 sleep 300 finalize 0 sleep 300"
    job, ranks = measure(talp, tmp_path, parallel, words, ["--talp-summary=all"], mpi.launcher(2))
    first, second = sorted(ranks, key=lambda own: own["rank"])
    assert job["startupTime"] > max(first["before"], second["before"]) - 50 * MS
    # The first rank waits in MPI_Finalize for the second, which is imbalance.
    assert 300 * MS < job["shutdownTime"] < first["after"] - 200 * MS
    assert job["wallTime"] > second["life"] - second["after"] + 290 * MS
    peaks = [row["peakMemory"] for row in load_json(tmp_path / "run.json")["Process"]["Global"]]
    assert peaks[0] < 128 * MIB < peaks[1]
    assert (job["peakMemory"], job["peakMemoryRank"]) == (pytest.approx(peaks[1], rel=0.05), 1)
    assert job["peakNodeMemory"] == pytest.approx(sum(peaks), rel=0.05)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.json"]


def test_a_crash_after_mpi_finalize_leaves_the_report_whole(talp, mpich, tmp_path):
    program = talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=mpich)
    job, _ = measure(talp, tmp_path, program, f"init 0 finalize 0 kill {signal.SIGKILL:d}",
                     status=-signal.SIGKILL)
    assert job["shutdownTime"] is None and job["wallTime"] > 0


def test_xml_gains_the_shutdown_and_a_csv_no_second_row(talp, mpich, tmp_path):
    program = talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=mpich)
    for name in ("run.xml", "run.csv"):
        run([talp.talp_run, "-o", name, program, *"init 0 finalize 0 sleep 50 exit 3".split()],
            cwd=tmp_path, status=3)
    job = ElementTree.parse(tmp_path / "run.xml").find("job")
    assert int(job.findtext("shutdownTime")) > 50 * MS and job.findtext("state") == "failed"
    assert len((tmp_path / "run-pop.csv").read_text().splitlines()) == 2
    assert len((tmp_path / "run-job.csv").read_text().splitlines()) == 2


def test_a_pause_is_no_loss(talp, mpi, parallel, tmp_path):
    words = "init 0 compute 100 pcontrol 0 threads 100 sleep 200 pcontrol 1 compute 100 finalize 0"
    job, _ = measure(talp, tmp_path, parallel, words, launcher=mpi.launcher(1))
    bill = job["bill"]
    assert bill["paused"] > 300 * MS and bill["blocked"] < 100 * MS
    assert bill["computing"] == pytest.approx(200 * MS, rel=0.2)
    measured = job["wallTime"] - bill["paused"]
    assert job["efficiency"] == pytest.approx(bill["computing"] / measured)


def test_the_progress_thread_of_mpi_does_not_compute(talp, mpich, tmp_path):
    program = talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=mpich)
    job, _ = measure(talp, tmp_path, program, "init 0 sleep 400 finalize 0",
                     launcher=mpich.launcher(1), env={"MPIR_CVAR_ASYNC_PROGRESS": "1"})
    assert job["otherRuntimeTime"] > 20 * MS > job["otherComputeTime"]
    assert job["allocatedCpus"] == 1 and share(job, "blocked") > 0.9


def test_starved_threads_of_mpi_and_talp_are_no_demand_for_cpus(talp, mpich, tmp_path):
    """Or a job on a busy node would be told that it oversubscribes itself."""
    job, _ = measure(talp, tmp_path, talp.compile("job/starved.c", "-pthread", mpi=mpich), "",
                     ["--talp-snapshot=0.05"], mpich.launcher(1))
    # The rank's thread is ready all the time. At the lowest priority, each other gets 1.5% of that.
    assert job["readyTime"] < 1.2 * (job["wallTime"] - job["startupTime"])


def test_a_killed_job_is_read_from_its_saved_files(talp, serial, tmp_path):
    run([talp.talp_run, "-o", "run.json", serial, "threads", 100, "kill", int(signal.SIGTERM)],
        cwd=tmp_path, status=-signal.SIGTERM)
    (folder,) = tmp_path.glob("*.partial")
    job = json.loads(run([talp.talp_report, "--format", "json", folder]).stdout)["job"]
    assert job["state"] == "SIGTERM" and job["shutdownTime"] is None
    assert job["bill"]["computing"] == pytest.approx(200 * MS, rel=0.2)


# As Slurm 22.05 sets them, in a job of sbatch -N2 -n4 -c4.
SBATCH = {"JOB_ID": "7", "JOB_CPUS_PER_NODE": "600,400", "CPUS_ON_NODE": "600", "NODEID": "0",
          "LOCALID": "0", "PROCID": "0", "CPUS_PER_TASK": "4"}
SRUN = {**SBATCH, "STEP_ID": "1", "STEP_NUM_TASKS": "5", "STEP_TASKS_PER_NODE": "2(x2),1"}


def slurm(variables):
    return {f"SLURM_{name}": value for name, value in variables.items()}


# The counts are larger than any machine's, so that they are not taken for its hardware threads.
@pytest.mark.parametrize("env, system, cpus", [
    (slurm(SBATCH), "slurm", 600),
    (slurm({**SRUN, "CPUS_ON_NODE": "1001"}), "slurm", 501),
    (slurm({**SRUN, "CPUS_ON_NODE": "1001", "NODEID": "1", "LOCALID": "1"}), "slurm", 500),
    (slurm({**SRUN, "CPUS_ON_NODE": "1001", "NODEID": "2"}), "slurm", 1001),
    (slurm({"JOB_ID": "7", "JOB_CPUS_PER_NODE": "4", "CPUS_PER_TASK": "4"}), "busyThreads", 1),
    (slurm({"JOB_ID": "7", "CPUS_ON_NODE": "-3", "JOB_CPUS_PER_NODE": "x(x"}), "busyThreads", 1),
    ({"PBS_JOBID": "7", "NCPUS": "8"}, "pbs", 8),
    ({"PBS_JOBID": "7", "PBS_NP": "32", "PBS_NUM_PPN": "16"}, "pbs", 16),
    ({"LSB_JOBID": "7", "LSB_DJOB_NUMPROC": "12", "LSB_MCPU_HOSTS": "a 8 b 4"}, "lsf", 8),
], ids=["script", "task", "last task", "last node", "salloc", "garbage", "pbs", "torque", "lsf"])
def test_a_process_has_its_share_of_the_step(talp, serial, tmp_path, env, system, cpus):
    job, _ = measure(talp, tmp_path, serial, "compute 10", env=env)
    assert (job["id"], job["allocatedBy"], job["allocatedCpus"]) == ("7", system, cpus)


def test_mpirun_holds_the_whole_job(talp, mpi, parallel, tmp_path):
    variables = slurm({**SBATCH, "JOB_CPUS_PER_NODE": "600(x2),401"})
    launcher = [*mpi.launcher(2), "env", *(f"{name}={value}" for name, value in variables.items())]
    job, _ = measure(talp, tmp_path, parallel, "init 0 finalize 0", launcher=launcher)
    assert job["allocatedCpus"] == 1601


def test_programs_side_by_side_divide_the_allocation(talp, serial, tmp_path):
    script = f"for n in 1 2 3; do {talp.talp_run} -o $n.json {serial} compute 400 & done; wait"
    run(["sh", "-c", script], cwd=tmp_path, env=slurm(SBATCH))
    shares = [load_json(tmp_path / f"{n}.json")["job"]["allocatedCpus"] for n in (1, 2, 3)]
    assert max(shares) < 400 and 450 < sum(shares) < 800

    script = f"{serial} compute 200; {talp.talp_run} -o alone.json {serial} compute 100 | cat"
    run(["sh", "-c", script], cwd=tmp_path, env=slurm(SBATCH))
    assert load_json(tmp_path / "alone.json")["job"]["allocatedCpus"] == 600


def test_hostile_names_stay_text_and_are_read_back(talp, serial, tmp_path):
    name = '</job>"\\,\n\x1b[2J&<script>' + "é" * 300
    env = slurm({**SRUN, "JOB_NAME": name, "JOB_USER": "ana", "JOB_ACCOUNT": "a'b",
                 "JOB_PARTITION": "p"})
    job, _ = measure(talp, tmp_path, serial, "compute 10", env=env)
    assert name.startswith(job["name"]) and 250 < len(job["name"].encode()) < 256
    assert (job["step"], job["user"], job["account"], job["partition"]) == ("1", "ana", "a'b", "p")
    assert json.loads(run([talp.talp_report, "--format", "json", "run.json"], cwd=tmp_path).stdout)[
        "job"] == job
    text = run([talp.talp_report, "run.json"], cwd=tmp_path).stdout
    assert "\x1b[2J" not in text and f", job {job['id']}.1\n" in text

    run([talp.talp_run, "-o", "run.xml", serial], cwd=tmp_path, env=env)
    assert re.match(r'</job>"\\,\n', ElementTree.parse(tmp_path / "run.xml").findtext("job/name"))


def test_an_older_report_has_no_bill(talp, serial, tmp_path):
    measure(talp, tmp_path, serial, "compute 10")
    report = load_json(tmp_path / "run.json")
    del report["job"]
    (tmp_path / "old.json").write_text(json.dumps(report))
    for _ in range(2):
        converted = run([talp.talp_report, "--format", "json", "old.json"], cwd=tmp_path).stdout
        assert set(json.loads(converted)["job"].values()) == {None}
        (tmp_path / "old.json").write_text(converted)
