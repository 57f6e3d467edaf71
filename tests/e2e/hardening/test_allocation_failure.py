"""Each allocation of talp's fails in turn, under AddressSanitizer: alone, and with all later ones.
The application must notice nothing, and a report that lacks something must say so. Of those
with the same call stack only the first and the last fail, and one between them."""

import os
import shutil
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pytest

from gpu_runs import mock_library, player
from harness import load_json, run
from sanitized import ADDRESS, SanitizedInstall, workload

pytestmark = pytest.mark.shares_cpus

FLAGS = "--talp --talp-summary=all --talp-output-file=r.json --talp-finalize-timeout=10"
CONFIGS = ("runtime-report(output=r.txt,profile.mpi,io.bytes),spot(output=s.cali,metadata(a=b)),"
           "hatchet-region-profile(output=h.json),event-trace(output=t.cali),"
           "spot(output=v.cali,timeseries,region.stats,loop.stats,exclude_regions=kernel)")
COUNTS = ("numMpiRanks", "numMeasurements", "numMpiCalls", "numOmpParallels", "numOmpTasks",
          "numGpus", "numGpuRuntimeCalls", "gpuUsefulTime", "gpuCommunicationTime")
TABLES = ("regionTree", "mpiFunctions", "mpiCallSites", "ompConstructs", "runMetadata")
# UCX, beneath MPICH, warns on stdout when ranks give up waiting for one that lost its flags.
# The other settings shorten its start.
UCX = {"UCX_LOG_LEVEL": "error", "UCX_TLS": "self,posix", "UCX_MEM_EVENTS": "no",
       "UCX_MM_RX_BUFS_GROW": 16}


@dataclass
class Case:
    scenes: str
    compiler: str = None
    flags: str = FLAGS
    env: dict = field(default_factory=dict)
    failing_rank: int = None  # of two; None without MPI
    status: int = 0
    on_gpu: bool = False  # the scenes are then steps of gpu/player.c
    in_site_mode: bool = False  # with the run's folder as the spool
    only_new: str = ""  # a case whose call stacks this one need not try again


CASES = {
    "serial": Case("regions recursion visitors timers phases queries collect delegate"),
    "summary": Case("regions", flags="--talp --talp-region-select=exclude:none"),
    "files": Case("regions files", flags="--talp --talp-summary=all --talp-output-file=r.csv"),
    "libgomp": Case("teams nested", "gcc"),
    "libomp": Case("teams nested", "clang"),
    "configs": Case("annotations manager", flags="", env={"CALI_CONFIG": CONFIGS}),
    "signal": Case("regions terminate", flags=f"{FLAGS} --talp-snapshot=600",
                   status=-signal.SIGTERM),
    "gpu": Case("+a kernel:0:0:10 +b copy:1:5:20 -b wait:1 -a", flags=f"{FLAGS} --talp-gpu",
                on_gpu=True, only_new="libgomp"),
    "samples": Case("burn", flags="", only_new="configs", env={
        "CALI_CONFIG": "sample-report(output=r.txt),hatchet-sample-profile(output=h.json)"}),
    "site": Case("burn delegate files", flags="", in_site_mode=True),
    "trace": Case("regions messages", flags=f"{FLAGS} --talp-trace=trace", failing_rank=0,
                  env=UCX, only_new="rank0"),
    **{f"rank{rank}": Case("regions collect window", failing_rank=rank, env={
        "CALI_CONFIG": "runtime-report(output=r.txt,profile.mpi)", **UCX})
       for rank in range(2)},
}


@pytest.fixture(scope="module")
def checked(talp, build_dir, tmp_path_factory):
    install = SanitizedInstall(talp, build_dir, ADDRESS, tmp_path_factory.mktemp("sanitized"))
    # It does the same in each of thousands of runs, and test_sanitizers.py checks that.
    shutil.copy(talp.prefix / "lib/talp/talp-topology", install.prefix / "lib/talp")
    return install


def contents(report):
    """What a report holds, without the times that vary."""
    return {*((name, key, row.get(key)) for name, row in report["Application"].items()
              for key in COUNTS),
            *((name, "processes", len(rows)) for name, rows in report["Process"].items()),
            *((table, "rows", len(report[table])) for table in TABLES)}


def admissions(report):
    dropped = [report["run"].get(key) for key in ("numDropped", "numGpuRecordsDropped")]
    return report["warnings"], report["unmeasured"], dropped


def words_in(path):
    return path.read_text().split() if path.exists() else []


class Attempt:
    """One run in which an allocation is refused, as scarce_memory.c names it; by default none."""

    def __init__(self, case, command, folder, stack="0", number=0, lasting=False):
        folder.mkdir()
        plan = [f"FAIL_STACK={stack}", f"FAIL_NUMBER={number}", f"FAIL_LASTING={lasting:d}"]
        if case.in_site_mode:
            (folder / "talp.conf").write_text("least_run_time = 0")
            plan.append(f"TALP_SITE={folder}")
        self.result = run(command(plan), cwd=folder, env={"OMP_MAX_ACTIVE_LEVELS": 2, **case.env},
                          status=None)
        self.asked = Counter(words_in(folder / "asked"))
        self.refused = words_in(folder / "refused")
        # Whether a run this short has any samples is chance.
        self.files = {path.name for path in folder.iterdir()
                      if not path.name.startswith("r-sampled")} - {"asked", "refused"}
        self.report = load_json(folder / "r.json") if "r.json" in self.files else None
        self.records = None
        if case.in_site_mode:
            self.records = [load_json(path) for path in folder.glob("*/*.json")]
            self.files = {name for name in self.files if not (folder / name).is_dir()}

    def fault(self, whole):
        """What is wrong with it, given the run in which nothing was refused."""
        result = self.result
        if (result.returncode, result.stdout) != (whole.result.returncode, whole.result.stdout):
            return f"the job printed {result.stdout!r}, gave {result.returncode}\n{result.stderr}"
        if self.records is not None and (result.stderr or len(self.records) > 1):
            return f"the job left {len(self.records)} records, and printed {result.stderr!r}"
        if self.report and admissions(self.report) == admissions(whole.report):
            if changed := contents(self.report) ^ contents(whole.report):
                return f"the report differs without saying so: {sorted(changed)[:6]}"
        lost = whole.files - self.files or (
            "fficiency" in whole.result.stderr and "fficiency" not in result.stderr)
        if lost and "memory" not in result.stderr:
            return f"output is missing ({lost}), and stderr does not name the cause"
        if left := [name for name in self.files - whole.files
                    if not name.endswith((".partial", "-warnings.csv"))]:
            return f"it left {left} behind"
        return None


def command_for(case, checked, request):
    """A function from the plan of failures to the command."""
    shim = checked.compile("hardening/scarce_memory.c", "-shared", "-fPIC")
    mpi = None if case.failing_rank is None else request.getfixturevalue("mpich")
    naps = [checked.compile("hardening/napping_mpich.c", "-shared", "-fPIC")] if mpi else []
    preload = checked.preload(case.flags, first=[shim, *naps])
    if case.on_gpu:
        preload.append(f"LD_LIBRARY_PATH={mock_library(checked).parent}")
    start = [player(checked)] if case.on_gpu else [workload(checked, case.compiler, mpi), 1]
    program = [*start, *case.scenes.split()]
    if not mpi:
        return lambda plan: [*preload, *plan, *program]

    def job(plan):
        ranks = [[*preload, *(plan if rank == case.failing_rank else []), *program]
                 for rank in range(2)]
        return [*mpi.launcher(1), *ranks[0], ":", "-n", 1, *ranks[1]]
    return job


def stacks_of(name, checked, request, folder):
    return Attempt(CASES[name], command_for(CASES[name], checked, request), folder / name).asked


@pytest.mark.parametrize("lasting", [False, True], ids=["once", "for_good"])
@pytest.mark.parametrize("name", CASES)
def test_each_allocation_fails_in_turn(checked, name, lasting, request, tmp_path):
    case = CASES[name]
    command = command_for(case, checked, request)
    whole = Attempt(case, command, tmp_path / "whole")
    assert whole.result.returncode == case.status, whole.result.stderr
    assert whole.records is None or len(whole.records) == 1
    known = stacks_of(case.only_new, checked, request, tmp_path) if case.only_new else ()
    plans = [(stack, number) for stack, count in whole.asked.items() if stack not in known
             for number in sorted({1, (count + 1) // 2, count})]

    def attempt(plan):
        return Attempt(case, command, tmp_path / "-".join(map(str, plan)), *plan, lasting)

    # One more than the CPUs, since some runs wait for a rank that has given up.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0)) + 1) as pool:
        attempts = list(pool.map(attempt, plans))
    faults = []
    for plan, each in zip(plans, attempts):
        if fault := each.fault(whole):
            place = run(["addr2line", "-ifpse", checked.library, *each.refused[:1]]).stdout
            faults.append(f"allocation {plan} in {place}{fault}")
    assert not faults, "\n".join(faults)
    # Which thread allocates, and where samples fall, differ from run to run. So only the plans
    # that further whole runs would meet too show whether allocations are refused at all.
    usual = whole.asked
    for again in range(4):
        usual = usual & Attempt(case, command, tmp_path / f"whole-{again}").asked
    met = [bool(each.refused) for (stack, number), each in zip(plans, attempts)
           if number <= usual[stack]]
    assert sum(met) > max(5, 0.8 * len(met))
