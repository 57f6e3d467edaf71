"""Each allocation of talp's fails in turn, under AddressSanitizer: alone, and with all later ones.
The application must notice nothing, and a report that lacks something must say so."""

import itertools
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pytest

from harness import load_json, run
from sanitized import ADDRESS, SanitizedInstall, workload

FOR_GOOD = 10**9
FLAGS = "--talp --talp-summary=all --talp-output-file=r.json --talp-finalize-timeout=10"
CONFIGS = ("runtime-report(output=r.txt,profile.mpi,io.bytes),spot(output=s.cali,metadata(a=b)),"
           "hatchet-region-profile(output=h.json),event-trace(output=t.cali)")
COUNTS = ("numMpiRanks", "numMeasurements", "numMpiCalls", "numOmpParallels", "numOmpTasks")
TABLES = ("regionTree", "mpiFunctions", "mpiCallSites", "ompConstructs", "runMetadata")


@dataclass
class Case:
    scenes: str
    compiler: str = None
    flags: str = FLAGS
    env: dict = field(default_factory=dict)
    failing_rank: int = None  # of two; None without MPI
    status: int = 0


CASES = {
    "serial": Case("regions recursion visitors timers phases queries collect"),
    "summary": Case("regions", flags="--talp --talp-region-select=exclude:none"),
    "files": Case("regions", flags="--talp --talp-summary=all --talp-output-file=r.csv"),
    "libgomp": Case("teams nested", "gcc"),
    "libomp": Case("teams nested", "clang"),
    "configs": Case("annotations manager", flags="", env={"CALI_CONFIG": CONFIGS}),
    "signal": Case("regions terminate", flags=f"{FLAGS} --talp-snapshot=600",
                   status=-signal.SIGTERM),
    # UCX, beneath MPICH, warns on stdout when ranks give up waiting for one that lost its flags.
    **{f"rank{rank}": Case("regions collect", failing_rank=rank, env={
        "CALI_CONFIG": "runtime-report(output=r.txt,profile.mpi)", "UCX_LOG_LEVEL": "error"})
       for rank in range(2)},
}


@pytest.fixture(scope="module")
def checked(talp, build_dir, tmp_path_factory):
    return SanitizedInstall(talp, build_dir, ADDRESS, tmp_path_factory.mktemp("sanitized"))


def contents(report):
    """What a report holds, without the times."""
    return {*((name, key, row[key]) for name, row in report["Application"].items()
              for key in COUNTS),
            *((name, "processes", len(rows)) for name, rows in report["Process"].items()),
            *((table, "rows", len(report[table])) for table in TABLES)}


def admissions(report):
    return report["warnings"], report["unmeasured"], report["run"]["numDropped"]


class Attempt:
    """One run in which the allocations from `first` to `last` are refused; none for 0."""

    def __init__(self, case, command, folder, first=0, last=0):
        folder.mkdir()
        self.result = run(command([f"FAIL_FROM={first}", f"FAIL_TO={last}"]), cwd=folder,
                          env={"OMP_MAX_ACTIVE_LEVELS": 2, **case.env}, status=None)
        log = folder / "refused"
        self.refused = log.read_text().split() if log.exists() else []
        self.files = {path.name for path in folder.iterdir() if path != log}
        self.report = load_json(folder / "r.json") if "r.json" in self.files else None

    def fault(self, whole):
        """What is wrong with it, given the run in which nothing was refused."""
        result = self.result
        if (result.returncode, result.stdout) != (whole.result.returncode, whole.result.stdout):
            return f"the job printed {result.stdout!r}, gave {result.returncode}\n{result.stderr}"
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
    program = [workload(checked, case.compiler, mpi), 1, *case.scenes.split()]
    preload = checked.preload(case.flags, first=[shim])
    if not mpi:
        return lambda plan: [*preload, *plan, *program]

    def job(plan):
        ranks = [[*preload, *(plan if rank == case.failing_rank else []), *program]
                 for rank in range(2)]
        return [*mpi.launcher(1), *ranks[0], ":", "-n", 1, *ranks[1]]
    return job


@pytest.mark.parametrize("lasting", [False, True], ids=["once", "for_good"])
@pytest.mark.parametrize("name", CASES)
def test_each_allocation_fails_in_turn(checked, name, lasting, request, tmp_path):
    case = CASES[name]
    command = command_for(case, checked, request)
    whole = Attempt(case, command, tmp_path / "whole")
    assert whole.result.returncode == case.status, whole.result.stderr

    def attempt(number):
        return Attempt(case, command, tmp_path / str(number), number,
                       FOR_GOOD if lasting else number)

    faults = []
    workers = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(workers) as pool:
        for first in itertools.count(1, workers):
            attempts = list(pool.map(attempt, range(first, first + workers)))
            for number, each in enumerate(attempts, first):
                if fault := each.fault(whole):
                    place = run(["addr2line", "-ifpse", checked.library, *each.refused[:1]]).stdout
                    faults.append(f"allocation {number} in {place}{fault}")
            if not attempts[-1].refused:
                break
    assert first > 5, "talp's allocations were not seen"
    assert not faults, "\n".join(faults)
