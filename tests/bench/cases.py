"""talp's share of each case of `./run apps`, beside that of a preload that only reads the clock."""

import json
import re
import shutil
from pathlib import Path
from typing import List

from common import CHECKOUT, Setup, Tool, print_table

from applications import REPORT, Application, cases, outcome
from perf_profile import Sample, cost_of, read_samples, record_words

# About 20 s each. The other cases cost little from their first second on.
TIMES = {"lammps-half": 4, "lammps-dump": 4, "openfoam": 10, "openfoam-output": 6, "gromacs-pme": 4,
         "cp2k": 6, "hpcc": 4, "h5py": 6, "mpi4py-futures": 6, "numpy": 10}
FIRST_S = 3
OTHER_CALLS = ("read", "write", "writev", "open", "close", "fopen64", "fclose", "stat", "mkdir",
               "clock_nanosleep", "GOMP_parallel")  # of at most 4 words


def least_monitor(setup: Setup) -> Path:
    """It leaves the whole category "management" untimed, though some of those calls wait."""
    rows = [f"WRAP({name}, 4, 1)" for name in OTHER_CALLS]
    table = (CHECKOUT / "mpi/functions.txt").read_text()
    for category, lines in re.findall(r"(?ms)^\[(\S+)\]$(.*?)(?=^\[|\Z)", table):
        rows += [f"WRAP({name}, {words}, {category != 'management':d})"
                 for name, words in re.findall(r"(?m)^(MPI_\w+) +(\d+)", lines)]
    (setup.scratch / "calls.def").write_text("\n".join(rows))
    return setup.compile("mpicc.openmpi", "least_monitor.c", "-shared", "-fPIC",
                         f"-I{setup.scratch}", "-Wl,--no-as-needed")


def profile(application: Application, folder: Path, words: List[object]) -> List[Sample]:
    """`time` forks, so that perf's own start is no part of the process's life."""
    outcome(application, folder, ["/usr/bin/time", "-o", "/dev/null", *words], record_words(folder))
    samples = list(read_samples(folder))
    assert any(each.kernel for each in samples), "perf must see the kernel; see perf_event_paranoid"
    return samples


def least_share(application: Application, folder: Path, preload: Path) -> float:
    samples = profile(application, folder, [*Tool("least", {"LD_PRELOAD": str(preload)}).words()])
    shutil.rmtree(folder)
    ours = sum(each.user[0].module == str(preload) for each in samples if each.user)
    return ours / len(samples)


def row_of(setup: Setup, name: str, preload: Path) -> List[str]:
    folder = setup.scratch / name
    application = cases(TIMES.get(name, 1))[name]
    samples = profile(application, folder, [setup.build / "src/run/talp-run", "-o", REPORT])
    report = json.loads((folder / REPORT).read_text())
    cost = cost_of(samples, report)
    shutil.rmtree(folder)
    whole = report["Application"]["Global"]
    rate = (whole["numMpiCalls"] + whole["numIoCalls"] + whole["numOmpParallels"]) / cost.all_s
    least = least_share(cases(1)[name], folder, preload) if name in TIMES else None
    return [f"`{name}`", f"{whole['elapsedTime'] / 1e9:.0f} s", f"{rate:,.0f}",
            f"{cost.share(first_s=FIRST_S):.2%}", f"{cost.share():.2%} ± {cost.error:.2%}",
            f"{cost.share(since=0.5):.2%}", "" if least is None else f"{least:.2%}",
            f"{1e3 * cost.fixed_s:.0f} ms"]


def section(setup: Setup) -> None:
    if not shutil.which("perf") or not shutil.which("addr2line"):
        print("The section `cases` needs perf and addr2line.\n")
        return
    preload = least_monitor(setup)
    print_table("Share of the CPU time in the cases of `./run apps`",
                ["Case", "Run", "Calls a CPU second", f"First {FIRST_S} s", "All",
                 "All, later on", "The clock alone", "Start and report"],
                [row_of(setup, name, preload) for name, each in cases(1).items()
                 if not each.missing])
