"""Site mode under a real Slurm, set up by the commands of doc/guide/site.md.

All jobs run side by side, once. Times are checked against Slurm's own log and the programs' own
clocks, which hold under any load.
"""

import calendar
import json
import os
import re
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from harness import CHECKOUT, MS, finish, is_running, load_json, start
from slurm_cluster import IDS, STAFF_ID, Cluster, skip_unless_possible, wait_until

SPOOL, SCRIPTS = "/mnt/talp", "/etc/slurm/talp"
S = 1000 * MS
WORK = "compute 300 sleep 2000"
SERIAL = f"/mnt/serial {WORK}"
MPI = f"/mnt/openmpi init 0 {WORK} finalize 0"
ENDLESS = "/mnt/openmpi init 0 compute 300 sleep 600000 finalize 0"
TWO_BY_TWO = "-N2 --ntasks-per-node=2"

# By name: the user, sbatch's options and the script.
JOBS = {
    "timeout": ("alice", "-N2 -t1", f"srun --mpi=pmix {ENDLESS}"),
    "cancelled": ("bob", "-N2", f"srun --mpi=pmix {ENDLESS}"),
    # Its ranks outlive the first node's part of the job, until Slurm kills them.
    "stubborn": ("alice", TWO_BY_TWO,
                 f"srun --mpi=pmix -N1 -n2 -w n2 env --ignore-signal=TERM {ENDLESS}"),
    "pmix": ("alice", TWO_BY_TWO, f"srun --mpi=pmix {MPI}"),
    "pmi2": ("bob", "-N2", f"srun --mpi=pmi2 /mnt/mpich init 0 {WORK} finalize 0"),
    "mpirun": ("alice", TWO_BY_TWO, f"mpirun.openmpi {MPI}"),
    "steps": ("bob", TWO_BY_TWO, f"""
        srun {SERIAL}
        for count in $(seq 50); do /bin/true; done
        srun -N1 -n1 /usr/bin/python3 /mnt/analyse.py
        srun --mpi=pmix {MPI}"""),
    "array": ("alice", "-a 1-3", SERIAL),
    "het": ("bob", "-n1 -w n1 : -n2 -w n2", f"srun --mpi=pmix {MPI} : {MPI}"),
    "crash": ("alice", "-N2", f"srun -K --mpi=pmix /mnt/openmpi init 0 {WORK} rank 1 kill 11 "
                              "sleep 600000"),
    "none": ("bob", "--export=NONE", f"srun {SERIAL}"),
    "idle": ("alice", TWO_BY_TWO, f"srun -N1 -n2 -w n1 {SERIAL}"),
    "sixteen": ("bob", "-c16 --mail-type=END", f"{SERIAL} compute 1500"),
    "disabled": ("alice", "--export=ALL,TALP_DISABLE=1 --mail-type=END",
                 f'echo "$LD_PRELOAD,$TALP_SITE"; srun {SERIAL}'),
    "opted_out": ("bob", "-N2", f"export TALP_DISABLE=1; srun {SERIAL}; true"),
    "beside": ("alice", "-N2", f"""
        srun -N1 -n1 -w n1 {SERIAL} &
        for step in 1 2; do TALP_DISABLE=1 srun -N1 -n1 -w n2 {SERIAL}; done; wait"""),
    "own": ("bob", "", f"""
        export LD_PRELOAD=$LD_PRELOAD:libm.so.6 DLB_ARGS="--talp --talp-output-file=own.json"
        srun printenv LD_PRELOAD
        srun --mpi=pmix {MPI}"""),
}


def guide_commands():
    """The guide's commands that set a site up, for this cluster's paths."""
    guide = (CHECKOUT / "doc/guide/site.md").read_text()
    lines = re.findall(r"^talp-site (?:init|scripts) .*", guide, re.MULTILINE)
    assert len(lines) == 2
    return [line.replace("/shared/talp", SPOOL) for line in lines]


class Site:
    def __init__(self, cluster):
        self.cluster = cluster
        self.spool = cluster.folder / "talp"
        self.ids = {}

    def set_up(self):
        cluster = self.cluster
        cluster.command("squeue", 'umask 0; echo "$SLURM_SCRIPT_CONTEXT $SLURM_JOB_ID" '
                                  '>> /mnt/log/queries; exec /usr/bin/squeue "$@"')
        settings = [cluster.run("root", line).stdout for line in guide_commands()][1]
        cluster.run("root", f"""
            echo 'least_run_time = 1' >> {SPOOL}/talp.conf
            cp {SCRIPTS}/notify.example {SCRIPTS}/notify
            printf '%s' '{settings}MailProg={SCRIPTS}/mail\n' >> /etc/slurm/slurm.conf""")
        cluster.start_slurm()

    def run_jobs(self):
        for name, (user, options, script) in JOBS.items():
            self.ids[name] = self.cluster.submit(user, name, options, script)
        for name in ("timeout", "cancelled", "stubborn"):
            wait_until(lambda: len(self.files(name, ".partial/*.talp")) == 2, f"{name} to save")
            # Slurm's shortest limit is a minute; it looks for such jobs twice in that time.
            self.cluster.run("root", f"scontrol update job {self.ids[name]} EndTime=now+1"
                             if name == "timeout" else f"scancel {self.ids[name]}")
        wait_until(self.cluster.is_idle, "the jobs to end", 300)

    def files(self, name, suffix=""):
        return sorted(self.spool.glob(f"*/{self.ids[name]}.*{suffix}"))

    def records(self, name):
        """By step, without the script's. Nothing but records and the allocation may be left."""
        assert self.files(name) == self.files(name, ".json")
        found = [load_json(path) for path in self.files(name) if ".allocation." not in path.name]
        found = [record for record in found if record["job"]["program"] != "slurm_script"]
        return sorted(found, key=lambda record: record["job"]["step"] or "")

    def output(self, name):
        return (self.cluster.folder / "home" / JOBS[name][0] / f"{name}.out").read_text()

    def computed(self, name):
        """By the programs' own clocks."""
        return sum(map(int, re.findall(r'"computed": (\d+)', self.output(name))))

    def log(self, name):
        path = self.cluster.folder / "log" / name
        return path.read_text() if path.exists() else ""

    def held(self, name):
        """CPU-nanoseconds by Slurm's log, for each job of that name."""
        def seconds(stamp):
            return calendar.timegm(time.strptime(stamp, "%Y-%m-%dT%H:%M:%S"))

        jobs = [dict(re.findall(r"(\w+)=(\S*)", line))
                for line in self.log("completed").splitlines()]
        return [int(job["ProcCnt"]) * (seconds(job["EndTime"]) - seconds(job["StartTime"])) * S
                for job in jobs if job["Name"] == name]

    def ranking(self, user, *options):
        result = self.cluster.run(user, ["talp-report", "jobs", SPOOL, "--format=json", *options])
        assert result.stderr == ""
        return json.loads(result.stdout)

    def job(self, name):
        [job] = [job for job in self.jobs if job["name"] == name]
        return job

    def mails(self):
        return [path.read_text() for path in (self.cluster.folder / "log").glob("mail.*")]


@pytest.fixture(scope="module")
def site(talp, openmpi, mpich, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), talp.prefix) as cluster:
        for mpi in (None, openmpi, mpich):
            flags = ["-pthread", "-DWITH_MPI"] if mpi else ["-pthread"]
            copy = cluster.folder / (mpi.name if mpi else "serial")
            shutil.copy(talp.compile("job/usage.c", *flags, mpi=mpi), copy)
            copy.chmod(0o755)
        cluster.write("analyse.py", "import time\nwhile time.process_time() < 1.2: pass\n")
        made = Site(cluster)
        made.set_up()
        made.run_jobs()
        made.jobs = made.ranking("carol")["jobs"]
        yield made


@pytest.mark.parametrize("name", JOBS)
def test_a_job_is_charged_what_slurm_gave_it(site, name):
    jobs = [job for job in site.jobs if job["name"] == name]
    assert len(jobs) == (3 if name == "array" else 1)
    assert sum(job["cpuTime"] for job in jobs) == pytest.approx(sum(site.held(name)), abs=MS)
    assert {(job["user"], job["partition"], job["cluster"]) for job in jobs} == {
        (JOBS[name][0], "batch", "talptest")}


@pytest.mark.parametrize("name, ranks, program", [
    ("pmix", 4, "openmpi"), ("pmi2", 2, "mpich"), ("mpirun", 4, "openmpi"), ("het", 3, "openmpi")])
def test_an_mpi_step_leaves_one_record(site, name, ranks, program):
    [record] = site.records(name)
    assert (record["run"]["numMpiRanks"], record["run"]["numNodes"]) == (ranks, 2)
    job = site.job(name)
    assert (job["program"], job["state"], job["allocatedCpus"]) == (program, "completed", ranks)
    assert record["job"]["hosts"] == "n[1-2]" and record["job"]["allocatedCpus"] == ranks
    assert job["bill"]["computing"] == pytest.approx(site.computed(name), rel=0.3)
    assert [line for line in site.output(name).splitlines() if '"rank"' not in line] == []


def test_each_step_has_one_record_and_short_commands_none(site):
    jobs = [record["job"] for record in site.records("steps")]
    assert [(job["step"], job["program"], job["allocatedCpus"], job["task"]) for job in jobs] == [
        ("0", "serial", 4, None), ("1", "analyse.py", 2, None), ("2", "openmpi", 4, None)]
    assert jobs[0]["hosts"] == "n[1-2]"
    assert jobs[0]["cpuUserTime"] + jobs[0]["cpuSystemTime"] > 1.2 * S


def test_an_arrays_tasks_are_jobs(site):
    array = site.ids["array"]
    jobs = site.ranking("alice", "--job", array)["jobs"]
    assert sorted(job["arrayId"] for job in jobs) == [f"{array}_{task}" for task in (1, 2, 3)]
    assert {(job["program"], len(job["steps"])) for job in jobs} == {("serial", 1)}


def test_each_part_of_a_heterogeneous_job_has_its_allocation(site):
    parts = [load_json(path)["job"] for path in site.spool.glob("*/*.allocation.json")]
    assert sorted((part["hetJobId"], part["hosts"], part["allocatedCpus"])
                  for part in parts if part["name"] == "het") == [
        (site.ids["het"] + "+0", "n1", 1), (site.ids["het"] + "+1", "n2", 2)]


@pytest.mark.parametrize("name, state, state_of_step", [
    ("timeout", "timeout", "SIGTERM"), ("cancelled", "cancelled", "SIGTERM"),
    ("stubborn", "cancelled", "killed"), ("crash", "failed", "SIGSEGV")])
def test_what_dead_ranks_left_becomes_a_record(site, name, state, state_of_step):
    [record] = site.records(name)
    assert (site.job(name)["state"], record["job"]["state"]) == (state, state_of_step)
    assert record["run"]["numMpiRanks"] == 2 and record["job"]["cpuUserTime"] > 0
    assert [crash["rank"] for crash in record.get("crashes", [])] == [1] * (name == "crash")


def test_a_job_that_exports_nothing_is_recorded(site):
    [record] = site.records("none")
    assert record["job"]["program"] == "serial"


def test_an_idle_node_is_waste(site):
    [record] = site.records("idle")
    assert (record["job"]["hosts"], record["job"]["allocatedCpus"]) == ("n1", 2)
    job = site.job("idle")
    assert (job["hosts"], job["allocatedCpus"], job["mainCause"]) == ("n[1-2]", 4, "unusedCpus")
    # Slurm's times are whole seconds, so the busy node may take one more of the job's.
    assert job["bill"]["unusedCpus"] >= 2 * (job["wallTime"] - S)


def test_one_core_of_sixteen(site):
    job = site.job("sixteen")
    assert (job["allocatedCpus"], job["mainCause"]) == (16, "unusedCpus")
    assert job["bill"]["computing"] == pytest.approx(site.computed("sixteen"), rel=0.1)
    assert job["wastedCpuTime"] == pytest.approx(job["cpuTime"] - job["bill"]["computing"], abs=MS)


def test_a_job_that_opts_out_is_unmeasured_and_no_waste(site):
    assert site.output("disabled").startswith(",\n") and site.records("disabled") == []
    assert not site.job("disabled")["wastedCpuTime"]
    job = site.job("opted_out")
    assert job["bill"]["unknown"] > job["cpuTime"] / 2
    assert not job["bill"]["blocked"] and not job["bill"]["unusedCpus"]


def test_a_step_that_opts_out_beside_a_recorded_one_is_no_waste(site):
    assert len(site.records("beside")) == 1
    job = site.job("beside")
    assert job["bill"]["unknown"] >= job["wallTime"] - S and not job["bill"]["unusedCpus"]
    assert list(site.spool.glob("*/.*")) == []


def test_a_users_own_preload_and_report_stay(site):
    assert site.output("own").splitlines()[0] == "/opt/talp/lib/libtalp.so.0:libm.so.6"
    assert load_json(site.cluster.folder / "home/bob/own.json")["job"]["id"] == site.ids["own"]
    assert len(site.records("own")) == 1


def test_jobs_leave_nothing_in_their_users_folders(site):
    left = {path.name for user in ("alice", "bob")
            for path in (site.cluster.folder / "home" / user).glob("[!.]*")}
    assert left == {f"{name}.out" for name in JOBS} | {"own.json"}


def test_users_read_their_own_jobs_and_staff_all(site):
    for user in ("alice", "bob"):
        assert {job["name"] for job in site.ranking(user)["jobs"]} == {
            name for name in JOBS if JOBS[name][0] == user}
    groups = site.ranking("carol", "--by=user")["groups"]
    assert {group["name"]: group["cpuTime"] for group in groups} == pytest.approx({
        user: sum(sum(site.held(name)) for name in JOBS if JOBS[name][0] == user)
        for user in ("alice", "bob")})
    for name, (user, _, _) in JOBS.items():
        assert {(path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o7777)
                for path in site.files(name)} == {(IDS[user], STAFF_ID, 0o640)}


@pytest.mark.parametrize("user, command", [
    ("bob", "cat FILE"), ("bob", "echo >> FILE"), ("bob", "rm -f FILE"), ("carol", "rm -f FILE"),
    ("bob", "mv -f own.json FILE"), ("bob", "mv $(dirname FILE) ~"),
    ("bob", f"echo >> {SPOOL}/talp.conf")])
def test_nobody_reads_or_replaces_anothers_record(site, user, command):
    path = site.files("pmix")[0]
    before = path.read_bytes()
    inside = Path(SPOOL) / path.relative_to(site.spool)
    result = site.cluster.run(user, command.replace("FILE", str(inside)), status=1)
    assert re.search("Permission denied|not permitted", result.stderr)
    assert path.read_bytes() == before


def test_a_wasteful_job_gets_a_notice_of_three_lines(site):
    job = site.ids["sixteen"]
    brief = site.cluster.run("bob", ["talp-report", "jobs", SPOOL, "--job", job, "--brief"]).stdout
    assert len(brief.splitlines()) == 3 and "16 CPUs" in brief
    assert f"-s Job {job} wasted much of its CPU time bob\n{brief}" in site.mails()

    def slurms(name):
        return wait_until(lambda: [mail.split("\n", 1)[1] for mail in site.mails()
                                   if f" Name={name} Ended" in mail], "Slurm's mail")

    assert slurms("sixteen") == [brief] and slurms("disabled") == ["\n"]
    for name in ("disabled", "opted_out"):
        assert not any(f"Job {site.ids[name]} " in mail for mail in site.mails())


def test_the_epilog_asks_once_for_a_job_and_drains_no_node(site):
    asked = re.findall(r"^epilog_slurmd (\d+)", site.log("queries"), re.MULTILINE)
    for name in JOBS.keys() - {"timeout", "cancelled", "stubborn", "crash"}:
        assert asked.count(site.ids[name]) == 1
    assert site.log("syslog") == ""
    assert site.cluster.run("root", "sinfo -h -t idle -o %D").stdout == "2\n"


@pytest.fixture
def epilog(talp, tmp_path):
    """Runs the epilog without Slurm, as Slurm 23.02 and later would, with a mock for squeue."""
    with Cluster(tmp_path, talp.prefix) as cluster:
        def run_epilog(squeue, before="", **changes):
            cluster.command("squeue", squeue)
            cluster.run("root", f"""talp-site init {SPOOL} --group hpcstaff --years 1
                talp-site scripts {SPOOL} {SCRIPTS} --time-limit 12; {before}""")
            now = int(time.time())
            result = cluster.run("root", [f"{SCRIPTS}/epilog"], {
                "SLURM_JOB_ID": 7, "SLURM_JOB_UID": IDS["bob"], "SLURM_JOB_GID": IDS["bob"],
                "SLURM_JOB_NODELIST": "r[08-09]n[2,4],big", "SLURMD_NODENAME": "r08n2",
                "SLURM_JOB_NUM_NODES": 5, "SLURM_JOB_CPUS_PER_NODE": "4096(x4),8192",
                "SLURM_JOB_START_TIME": now - 100, "SLURM_JOB_END_TIME": now, **changes})
            assert result.stdout + result.stderr == ""
            jobs = [load_json(path)["job"] for path in tmp_path.glob("talp/*/*.json")]
            return jobs, Site(cluster).log("syslog")

        yield run_epilog


@pytest.mark.parametrize("squeue", [
    "exec sleep 600", "echo '7|7|COMPLETING|r08n2|cpu=24576|N/A|N/A|0:00|BeginTime|0:0|again'"])
def test_a_silent_controller_or_a_requeue_costs_no_allocation(epilog, squeue):
    [job], _ = epilog(squeue)
    assert (job["user"], job["allocatedCpus"], job["wallTime"]) == ("bob", 24576, 100 * S)


def test_suspended_time_is_not_charged(epilog):
    [job], log = epilog("echo \"7|7|COMPLETING|r08n2|cpu=5000,node=5|$SLURM_JOB_START_TIME|"
                        "$SLURM_JOB_END_TIME|1:10|None|0:0|a|\\$b\"", SLURM_JOB_EXIT_CODE=0,
                        SLURM_JOB_NUM_NODES=1)
    assert (job["wallTime"], job["name"], job["state"], log) == (70 * S, "a|$b", "completed", "")


def test_only_the_first_node_does_anything(epilog, tmp_path):
    assert epilog("touch /mnt/asked", SLURMD_NODENAME="r08n4") == ([], "")
    assert not (tmp_path / "asked").exists()


def test_the_epilog_succeeds_without_its_spool(epilog):
    jobs, log = epilog("exit 1", before=f"rm -r {SPOOL}")
    assert jobs == [] and "job 7: talp-site: cannot write to /mnt/talp: No such file" in log


@pytest.mark.shares_cpus
def test_the_epilog_gives_up_on_a_command_that_hangs(epilog):
    _, log = epilog("exit 1", before=r"""printf '#!/bin/sh\ntrap "" TERM; sleep 600' > /mnt/hang
        install /mnt/hang /opt/talp/bin/talp-site""")
    assert " gave up after 12 s" in log


def test_no_daemon_outlives_a_killed_test(talp, tmp_path):
    skip_unless_possible()
    script = """import pathlib, sys, slurm_cluster
cluster = slurm_cluster.Cluster(*sys.argv[1:])
cluster.start_slurm()
namespace = cluster.run("root", "readlink /proc/1/ns/pid").stdout
pathlib.Path(sys.argv[1], "namespace").write_text(namespace)
slurm_cluster.time.sleep(600)"""
    test = start([sys.executable, "-c", script, tmp_path, talp.prefix],
                 env={"PYTHONPATH": CHECKOUT / "tests/support"})

    def members():
        found = []
        for link in Path("/proc").glob("[0-9]*/ns/pid"):
            try:
                found += [int(link.parts[2])] * (os.readlink(link) == namespace)
            except OSError:
                pass
        return found

    try:
        note = tmp_path / "namespace"
        namespace = wait_until(lambda: note.exists() and note.read_text().strip(), "the cluster")
        daemons = members()
    finally:
        test.send_signal(signal.SIGKILL)
        finish(test, status=None)
    assert len(daemons) >= 5
    wait_until(lambda: not any(map(is_running, daemons)), "the daemons to end")
