"""A billion events of every kind, with default settings: what grows, and are all counted?"""

import json
from typing import Any, Dict

from common import CHECKOUT, Setup, mpirun, print_table

RANKS = 2
STEPS = 10_000

# What soak.c does in one mixed step.
ROUNDS = 3450
PER_STEP = {
    "MPI_Comm_rank": ROUNDS, "MPI_Comm_size": ROUNDS, "MPI_Barrier": 2 * ROUNDS,
    "MPI_Test": ROUNDS, "MPI_Iprobe": ROUNDS, "MPI_Send": ROUNDS, "MPI_Wait": ROUNDS,
    "MPI_Irecv": ROUNDS + 499, "MPI_Isend": 499, "MPI_Waitall": 1, "MPI_Allreduce": ROUNDS + 1,
    "handle": ROUNDS, "by name": ROUNDS, "annotation": ROUNDS, "timer": ROUNDS,
    "parallel regions": 4, "tasks": 4 * 99, "calls on files": 300}
ONCE = {"MPI_Init_thread": 1, "MPI_Comm_rank": 1, "MPI_Finalize": 1}


def counted(report: Any) -> Dict[str, int]:
    regions = dict(report["Application"])
    whole = regions.pop("Global")
    return {**{row["function"]: row["numMpiCalls"] for row in report["mpiFunctions"]},
            **{name: row["numMeasurements"] for name, row in regions.items()},
            "parallel regions": whole["numOmpParallels"], "tasks": whole["numOmpTasks"],
            "calls on files": sum(row["numIoCalls"] for row in report["files"]
                                  if "data_" in row["name"])}


def section(setup: Setup) -> None:
    programs = CHECKOUT / "tests/e2e/programs"
    program = setup.compile("mpicc.openmpi", str(programs / "hardening/soak.c"), "-fopenmp",
                            f"-I{programs}", *setup.link_flags(setup.talp))
    talp = setup.talp.with_flags("--talp-output-file=r.json")
    # A rank's two threads share its core, so the one that waits must sleep.
    setup.run([*mpirun(RANKS), *talp.words(OMP_WAIT_POLICY="passive"), program, STEPS, "mixed"],
              time_limit_s=1800)

    made = {name: RANKS * (STEPS * PER_STEP.get(name, 0) + ONCE.get(name, 0))
            for name in {*PER_STEP, *ONCE}}
    found = counted(json.loads((setup.scratch / "r.json").read_text()))
    assert found == made, f"talp counted {found}, but the program made {made}"

    logs = [(setup.scratch / f"use.{rank}").read_text().splitlines() for rank in range(RANKS)]
    events = RANKS * STEPS * sum(PER_STEP.values())
    rows = []
    for tenth, lines in enumerate(zip(*logs), 1):
        ranks = [json.loads(line) for line in lines]
        most = {key: max(rank[key] for rank in ranks) for key in ranks[0]}
        rows.append([f"{events * tenth // 10 ** 7:,}", str(most["seconds"]),
                     f"{most['resident'] // 1024:,}", f"{most['heap'] // 1024:,}",
                     str(most["descriptors"]), str(most["mappings"]), str(most["saved_files"]),
                     f"{most['saved_bytes'] / 1024:.1f}", str(most["saved_at"])])
    print_table(f"The larger of {RANKS} ranks during {events:,} events, all counted exactly",
                ["Million events", "Seconds", "Resident, KiB", "Heap, KiB", "Descriptors",
                 "Mappings", "Saved files of the job", "Their KiB", "Last saved at second"], rows)
