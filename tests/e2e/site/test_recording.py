"""What a step leaves in the spool. Limits come from the kernel's and the programs' own clocks."""

import json
import os
import shlex
import signal
import sys
import time

import pytest
from harness import MS, finish, run, run_killed, start
from spool import Spool

SMALL_COMMANDS = "for i in $(seq 200); do /bin/true; done"


@pytest.fixture
def spool(talp, tmp_path):
    return Spool(talp, tmp_path)


@pytest.fixture(scope="module")
def serial(talp):
    return talp.compile("job/usage.c", "-pthread")


@pytest.fixture(scope="module")
def parallel(talp, mpi):
    return talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=mpi)


def record(spool, command, launcher=(), env=None, status=0):
    """The job must not notice. Returns what it printed."""
    result = run([*launcher, *spool.words, *command], env, spool.work, status)
    assert result.stderr == "" and not list(spool.work.iterdir())
    return result.stdout


def cpu_of(job):
    return job["cpuUserTime"] + job["cpuSystemTime"]


def hottest(talp, spool, program):
    (path,) = (path for path in spool.files()
               if json.loads(path.read_text())["job"]["program"] == program)
    report = json.loads(run([talp.talp_report, "--format", "json", path]).stdout)
    return report["hotFunctions"][0]["function"]


def run_and_weigh(spool, command):
    """Returns the CPU time of the command with all its children, as the kernel has it."""
    process = start([*spool.words, *command], cwd=spool.work)
    usage = os.wait4(process.pid, 0)[2]
    assert finish(process).stderr == ""
    return (usage.ru_utime + usage.ru_stime) * 1e9


@pytest.mark.quick
@pytest.mark.parametrize("words, flag", [("compute 400", "-pthread"), ("threads 200", "-pthread"),
                                         ("team 200", "-fopenmp")])
def test_a_program_without_mpi_leaves_one_record(talp, spool, words, flag):
    before = int(time.time())
    own = json.loads(record(spool, [talp.compile("job/usage.c", flag), *words.split()],
                            env={"SLURM_JOB_ID": "41", "SLURM_CLUSTER_NAME": "north",
                                 "SLURM_ARRAY_JOB_ID": "40", "SLURM_ARRAY_TASK_ID": "1"}))
    (path,) = spool.files()
    job = spool.jobs()["usage"]
    assert (job["id"], job["cluster"], job["arrayId"]) == ("41", "north", "40_1")
    assert (job["state"], job["task"], job["hetJobId"]) == ("completed", None, None)
    assert before - 1 <= job["beginTime"] <= job["endTime"] <= time.time()
    assert job["bill"]["computing"] == pytest.approx(own["computed"], rel=0.15)
    assert path.name.startswith("41.") and path.stat().st_size < 16 << 10
    assert path.read_text().index('"job":') < 1024
    assert hottest(talp, spool, "usage") == "compute"


def test_ranks_leave_one_record_and_their_launcher_none(talp, spool, mpi, parallel):
    words = "init 0 compute 200 finalize 0 sleep 200".split()
    run([*spool.words, *mpi.launcher(2), parallel, *words], cwd=spool.work)
    (report,) = spool.records()
    assert report["resources"]["numMpiRanks"] == 2 and "Process" not in report
    assert report["job"]["shutdownTime"] >= 200 * MS and cpu_of(report["job"]) >= 400 * MS
    assert not list(spool.work.iterdir())


def test_ranks_that_do_not_meet_merge_in_the_spool(spool, openmpi, talp):
    program = talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=openmpi)
    record(spool, [program, *"init 0 rank 1 sleep 1500 finalize 0".split()], openmpi.launcher(2),
           {"DLB_ARGS": "--talp --silent --talp-summary=none --talp-finalize-timeout=0.1"})
    (report,) = spool.records()
    assert report["resources"]["numMpiRanks"] == 2
    assert report["savedStates"][0]["ranks"] == "0-1"


@pytest.mark.shares_cpus
def test_ranks_on_two_nodes_wait_for_a_late_one(spool, mpich, talp):
    program = talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=mpich)
    launcher = ["mpirun.mpich", "-launcher", "fork", "-hosts", "localhost,127.0.0.1", "-n", 2]
    words = "init 0 sleep 3000 rank 1 sleep 4500 finalize 0".split()
    assert len(record(spool, [program, *words], launcher).splitlines()) == 2
    (report,) = spool.records()
    assert report["resources"]["numMpiRanks"] == 2 and "savedStates" not in report


def test_tasks_without_mpi_leave_a_record_each(spool, openmpi, serial):
    run([*spool.words, *openmpi.launcher(2), serial, "compute", 100])
    assert sorted(report["job"]["task"] for report in spool.records()) == [0, 1]


@pytest.mark.parametrize("shell", ["bash", "dash"])
def test_a_script_accounts_for_its_small_commands(spool, shell):
    used = run_and_weigh(spool, [shell, "-c", SMALL_COMMANDS])
    (job,) = spool.jobs().values()
    assert cpu_of(job) == pytest.approx(used, abs=40 * MS)
    assert job["childCpuTime"] > cpu_of(job) / 2


@pytest.mark.parametrize("form", ["{}; :", "x=$(timeout 100 {})", "({}; :) & wait", "exec {}"])
def test_a_long_child_is_counted_once(talp, spool, serial, form):
    child = form.format(f"{serial} compute 600 sleep 500")
    used = run_and_weigh(spool, ["bash", "-c", f"{SMALL_COMMANDS}; sleep 1; {child}"])
    jobs = spool.jobs()
    assert sorted(jobs) == ["bash", "usage"]
    assert cpu_of(jobs["usage"]) == pytest.approx(600 * MS, abs=40 * MS)
    assert cpu_of(jobs["usage"]) + cpu_of(jobs["bash"]) == pytest.approx(used, abs=60 * MS)
    assert jobs["bash"]["bill"]["computing"] <= cpu_of(jobs["bash"]) + 40 * MS
    assert hottest(talp, spool, "usage") == "compute"


@pytest.mark.parametrize("least", [0, 4])
def test_ranks_are_counted_once(spool, mpi, parallel, least):
    """If they are too short for a record, in the script's."""
    spool.configure(f"least_run_time = {least}")
    launch = shlex.join(map(str, [*mpi.launcher(2), parallel]))
    script = f"{launch} init 0 compute 300 finalize 0; {SMALL_COMMANDS}; sleep {least}"
    used = run_and_weigh(spool, ["bash", "-c", f"{script}; :"])
    jobs = spool.jobs()
    assert "bash" in jobs and (least or "usage" in jobs)
    assert sum(map(cpu_of, jobs.values())) == pytest.approx(used, abs=100 * MS)


@pytest.mark.parametrize("parent, ending", [("timeout", ""), ("python", ""), ("python", "kill")])
def test_children_that_opted_out_earn_their_parent_no_verdict(talp, spool, serial, parent, ending):
    child = ["env", "TALP_DISABLE=1", serial, "compute", 1000]
    code = "import os, subprocess, sys\nchild = subprocess.Popen(sys.argv[1:])\n" + (
        "os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)\nos.kill(os.getpid(), 15)"
        if ending else "child.wait()")
    words = ["timeout", 100] if parent == "timeout" else [sys.executable, "-c", code]
    record(spool, [*words, *child], status=-signal.SIGTERM if ending else 0)
    (report,) = spool.records()
    assert "child processes" in report["unmeasured"]["openmp"]
    (job,) = json.loads(run([talp.talp_report, "jobs", "--format", "json", spool.path],
                            {"XDG_CACHE_HOME": str(spool.work)}).stdout)["jobs"]
    assert job["bill"]["unverified"] >= 400 * MS and not job["bill"]["computing"]


def test_a_command_that_waited_first_is_still_recorded(talp, spool, serial):
    record(spool, ["bash", "-c", f"{serial} child 1 compute 600 sleep 500; :"])
    assert cpu_of(spool.jobs()["usage"]) == pytest.approx(600 * MS, abs=60 * MS)
    assert hottest(talp, spool, "usage") == "compute"


def test_a_script_that_is_killed_in_its_first_wait_is_recorded(spool):
    script = "sh -c 'sleep 1.5; kill $PPID'; :"
    record(spool, ["dash", "-c", script], status=-signal.SIGTERM)
    assert spool.jobs()["dash"]["state"] == "SIGTERM"


def test_a_script_that_mostly_waited_for_a_record_is_not_judged(talp, spool, serial):
    now_ms = "$(date +%s%3N)"
    record(spool, ["bash", "-c", f"began={now_ms}; {serial} compute 60; sleep 0.2; "
                   f"{serial} compute 250 sleep $((8 * ({now_ms} - began))); :"])
    (path,) = (path for path in spool.files() if '"program":"bash"' in path.read_text())
    text = " ".join(run([talp.talp_report, path]).stdout.split())
    assert "No verdict" in text and "programs that have their own reports" in text


def test_a_wrapper_leaves_no_record(spool, serial):
    record(spool, ["timeout", 100, serial, "compute", 1100])
    assert list(spool.jobs()) == ["usage"]


def test_a_python_child_has_its_own_functions(talp, spool, tmp_path):
    (tmp_path / "fit.py").write_text(
        "import time\ndef model():\n    for _ in range(100000): pass\n"
        "while time.process_time() < 1.1: model()\nraise SystemExit(3)\n")
    record(spool, ["sh", "-c", f"{sys.executable} {tmp_path}/fit.py; :"])
    assert spool.jobs()["fit.py"]["state"] == "failed"
    assert "model" in hottest(talp, spool, "fit.py")


def test_forked_workers_are_in_their_parents_record(spool, serial):
    own = json.loads(record(spool, [serial, "children", 200]))
    assert spool.jobs()["usage"]["bill"]["computing"] == pytest.approx(own["computed"], rel=0.15)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGSEGV])
def test_a_signal_leaves_a_record(spool, serial, ending):
    record(spool, [serial, "compute", 200, "kill", int(ending)], ["prlimit", "--core=0"],
           status=-ending)
    job = spool.jobs()["usage"]
    assert job["state"] == ending.name and cpu_of(job) >= 200 * MS


def test_a_time_limit_counts_a_running_child_once(spool, serial):
    script = f"{SMALL_COMMANDS}; {serial} compute 60000; :"
    process = start([*spool.words, "bash", "-c", script])
    while not any(b"usage" in path.read_bytes() for path in spool.await_saved().parent.glob("*/*p")
                  if path.exists()):
        time.sleep(0.1)
    os.killpg(process.pid, signal.SIGTERM)
    finish(process, -signal.SIGTERM)
    jobs = spool.jobs()
    assert [job["state"] for job in jobs.values()] == ["SIGTERM"] * 2
    assert jobs["bash"]["bill"]["computing"] <= cpu_of(jobs["bash"]) + 40 * MS


@pytest.mark.parametrize("words", ["compute 60000", "sleep 60000", "threads 60000"])
@pytest.mark.shares_cpus
def test_sigkill_leaves_a_snapshot(talp, spool, serial, words):
    process = start([*spool.words, serial, *words.split()], cwd=spool.work)
    folder = spool.await_saved()
    process.kill()
    assert finish(process, -signal.SIGKILL).stderr == "" and not list(spool.work.iterdir())
    job = json.loads(run([talp.talp_report, "--format", "json", folder]).stdout)["job"]
    assert (job["program"], job["state"]) == ("usage", "killed") and job["wallTime"] >= 2000 * MS


@pytest.mark.shares_cpus
def test_a_user_without_snapshots_does_not_stop_the_sites(talp, spool, serial):
    process = start([*spool.words, talp.talp_run, "--talp-snapshot=0", serial, "sleep", 60000],
                    cwd=spool.work)
    spool.await_saved()
    process.kill()
    finish(process, -signal.SIGKILL)
    assert not list(spool.work.iterdir())


@pytest.mark.shares_cpus
def test_killed_ranks_save_in_one_folder(talp, spool, mpi, parallel):
    process = start([*mpi.launcher(2), *spool.words, parallel, "init", 0, "sleep", 60000],
                    cwd=spool.work)
    folder = spool.await_saved(2)
    process.terminate()
    finish(process, None)
    report = json.loads(run([talp.talp_report, "--format", "json", folder]).stdout)
    assert report["resources"]["numMpiRanks"] == 2 and not list(spool.work.iterdir())


@pytest.mark.shares_cpus
def test_a_rank_that_crashes_is_saved(talp, spool, mpi, parallel):
    run_killed(mpi, 2, [*spool.words, parallel, *"init 0 rank 1 kill 11 finalize 0".split()],
               cwd=spool.work, launcher=["prlimit", "--core=0", *mpi.launcher(2)])
    report = json.loads(run([talp.talp_report, "--format", "json", spool.await_saved()]).stdout)
    assert report["job"]["state"] == "SIGSEGV" and not list(spool.work.iterdir())


def test_a_larger_job_has_its_course_over_time(talp, spool, serial):
    record(spool, [serial, "compute", 1000],
           env={"SLURM_JOB_ID": "1", "SLURM_CPUS_ON_NODE": "1000000"})
    (report,) = spool.records()
    intervals = report["overTime"]
    assert 16 <= len(intervals) <= 32 and intervals[0]["begin"] == 0
    assert [each["end"] for each in intervals[:-1]] == [each["begin"] for each in intervals[1:]]
    assert sum(each["usefulTime"] for each in intervals) == pytest.approx(
        report["Application"]["Global"]["usefulTime"], rel=0.001)
    run([talp.talp_report, "--from", "0.2", *spool.files()])


@pytest.mark.parametrize("conf, is_recorded", [
    ("", False),
    ("\ufeff# ours\r\ncolour = blue\r\n  Least-Run-Time\t=  0,01 s  # short\r\n", True),
    ("least_run_time=0\nexclude_programs = vim, us*e", False),
    ("least_run_time=0\nexclude_programs = use\nexclude_users = nobody-else", True),
    (f"least_run_time=0\nexclude_users = \"a\" {os.getuid()}", False),
])
def test_the_site_chooses_what_is_recorded(spool, serial, conf, is_recorded):
    spool.configure(conf)
    record(spool, [serial, "compute", 100])
    assert len(spool.records()) == is_recorded


def test_an_excluded_program_is_not_in_the_scripts_record(spool, serial):
    spool.configure("least_run_time = 0\nexclude_programs = usage")
    used = run_and_weigh(spool, ["bash", "-c", f"{SMALL_COMMANDS}; {serial} compute 1100; :"])
    assert cpu_of(spool.jobs()["bash"]) == pytest.approx(used - 1100 * MS, abs=80 * MS)
