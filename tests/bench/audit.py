"""What the default audit costs a whole job: CPU time, memory, and time at its end."""

import json
import re
import shutil
import time
from typing import Iterator, Sequence, Tuple

from common import BARE, Figures, Setup, Tool, mpirun, print_table
from programs import MELT
from scale import crowded

import water_box
from perf_profile import MPI, PLACES, cost_of, read_samples, record_words


def applications(setup: Setup) -> Iterator[Tuple[str, Sequence[object]]]:
    if shutil.which("lmp") and MELT.exists():
        longer = re.sub(r"(?m)^run.*", "run 30000", MELT.read_text())
        (setup.scratch / "in.melt").write_text(longer)
        yield "LAMMPS melt", ["lmp", "-log", "none", "-in", "in.melt"]
    if shutil.which("gmx_mpi"):
        yield "GROMACS water", [*water_box.prepare(setup.scratch, 7000), "-ntomp", 1]


def cpu_section(setup: Setup) -> None:
    if not shutil.which("perf") or not shutil.which("addr2line"):
        print("The section `audit` needs perf and addr2line.\n")
        return
    report = setup.scratch / "audit.json"
    tool = setup.talp.with_flags(f"--talp-output-file={report}")
    totals, places = [], []
    for label, command in applications(setup):
        setup.run([*record_words(setup.scratch), *mpirun(2), *tool.words(), *command])
        samples = list(read_samples(setup.scratch))
        if not any(sample.kernel for sample in samples):
            print("The section `audit` needs perf to see the kernel; see perf_event_paranoid.\n")
            return
        cost = cost_of(samples, json.loads(report.read_text()))
        totals.append([label, f"{cost.all_s / 2:.0f} s", f"{cost.share(*PLACES):.2%}",
                       f"{cost.share(MPI):.2%}", f"{cost.share():.2%} ± {cost.error:.2%}",
                       f"{cost.share(since=0.5):.2%}", f"{1e3 * cost.fixed_s:.0f} ms"])
        places.append([label, *(f"{cost.share(place):.2%}" for place in PLACES),
                       f"{cost.share(*PLACES, since=0.5):.2%}"])
    print_table("Share of the CPU time of 2 ranks",
                ["Application", "Run", "The account", MPI, "All", "All, later on",
                 "Start and report"], totals)
    print_table("Where the account's share goes", ["Application", *PLACES, "All, later on"], places)


def full_section(setup: Setup) -> None:
    program = setup.compile("mpicc.openmpi", "full_tables.c", "-fno-optimize-sibling-calls")
    report = setup.scratch / "full.json"
    talp = setup.talp.with_flags(f"--talp-output-file={report}")

    def job(tool: Tool, ranks: int, rounds: int) -> Figures:
        launcher = mpirun(ranks) if ranks == 2 else crowded("openmpi", ranks)
        figures = setup.figures([*launcher, *tool.words(), program, rounds])
        return {**figures, "ending_ns": time.monotonic_ns() - figures["finalize_at_ns"]}

    rows = []
    for ranks, lengths in (2, (1, 3)), (32, (1,)):
        bare = job(BARE, ranks, 1)
        for rounds in lengths:
            full = job(talp, ranks, rounds)
            rows.append([str(ranks), f"{rounds}×",
                         *(f"{(full[key] - bare[key]) / 1024:.1f} MiB"
                           for key in ("running_kib", "peak_kib")),
                         f"{(full['ending_ns'] - bare['ending_ns']) / 1e9:.2f} s",
                         f"{report.stat().st_size / 1e3:,.0f} kB"])
    print_table("Added to a job that fills talp's tables",
                ["Ranks", "Filled", "Peak memory of a rank", "Of rank 0, with the report",
                 "End of the job", "JSON"], rows)
