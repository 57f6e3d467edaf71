"""The report's estimate of talp's cost, against the cost that a program measures."""

import json
import shutil
from statistics import median
from typing import Any, Iterator, List, NamedTuple, Sequence, Tuple

from common import BARE, Figures, Setup, mpirun, print_table


class Case(NamedTuple):
    label: str
    command: Sequence[object]
    flags: str = ""
    launcher: Sequence[object] = ()
    is_paired: bool = True  # or else the program deducts the bare time itself
    threads: int = 1  # or ranks, that have each event; 0 if the program has other work too


def cases(setup: Setup) -> Iterator[Case]:
    mpi = setup.compile("mpicc.openmpi", "overhead.c", "-DWITH_MPI")
    unrecorded = "--talp-replay-buffer=0"
    yield Case("timed MPI call", [mpi, "reduce"], unrecorded)
    yield Case("untimed MPI call", [mpi, "untimed"], unrecorded)
    yield Case("recorded MPI call", [mpi, "reduce"], "--talp-replay-buffer=200",
               mpirun(2), threads=2)
    yield Case("failed poll", [mpi, "poll"], unrecorded)
    yield Case("sample", [mpi, "sample"], is_paired=False, threads=0)
    linked = setup.compile("gcc", "overhead.c", "-ldl", *setup.link_flags(setup.talp))
    yield Case("region", [linked, "region"], is_paired=False)
    yield Case("file call", [linked, "file"], is_paired=False)
    for compiler, runtime in ("gcc", "libgomp"), ("clang", "libomp"):
        if shutil.which(compiler):
            teams = setup.compile(compiler, "teams.c", "-fopenmp", "-rdynamic", "-ldl")
            for label, kind in ("parallel region", "parallel"), ("barrier", "barrier"):
                yield Case(f"{label}, {runtime}", ["OMP_PROC_BIND=true", teams, kind],
                           is_paired=False, threads=0)
            program = setup.compile(compiler, "overhead.c", "-fopenmp")
            for label, kind, threads in ("task", "task", 1), ("dynamic chunk", "chunk", 0):
                yield Case(f"{label}, {runtime}", ["OMP_PROC_BIND=true", program, kind],
                           threads=threads)


def monitored(setup: Setup, case: Case) -> Tuple[Figures, Any, float]:
    """What the program printed, the report, and the estimate in it."""
    path = setup.scratch / "overhead.json"
    tool = setup.talp.with_flags(f"--talp-output-file={path} {case.flags}")
    printed = setup.figures([*case.launcher, *tool.words(), *case.command])
    report = json.loads(path.read_text())
    path.unlink()
    (row,) = (row for row in report["disturbances"] if row["cause"] == "overhead")
    return printed, report, row["maxTimePerCpu"]


def per_event(setup: Setup, case: Case) -> Tuple[float, float, float]:
    words = [*case.launcher, *BARE.words(), *case.command]
    bare = setup.figures(words)["each"] if case.is_paired else 0
    printed, report, estimate = monitored(setup, case)
    whole = report["Application"]["Global"]
    outside = max(whole["numMpiRanks"], 1) * (whole["elapsedTime"] - printed["all"])
    left = whole["usefulTime"] - whole["ioTime"] - outside
    return (printed["each"] - bare, estimate / printed["events"],
            left / printed["events"] / max(case.threads, 1))


def cells(runs: Sequence[Sequence[float]]) -> List[str]:
    measured, estimate, *left = (float(median(column)) for column in zip(*runs))
    return [f"{measured:,.1f}", f"{estimate:,.1f}",
            f"{estimate / measured:.2f}×" if measured > 0 else "",
            f"{left[0]:.0f}" if left else ""]


def section(setup: Setup) -> None:
    rows = [[case.label, *cells([per_event(setup, case)[:3 if case.threads else 2]
                                 for _ in range(setup.rounds)])] for case in cases(setup)]
    print_table("The report's estimate of the overhead, in ns for each event",
                ["Event", "Measured", "Estimated", "Ratio", "Left in useful time"], rows)
