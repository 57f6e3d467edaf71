"""What a trace costs to record, to store and to replay."""

import json
from dataclasses import replace

from common import BARE, Setup, mpirun, print_table
from query_speed import measure

HALO_STEPS = 500_000
CALLS = {"comm_rank": "`MPI_Comm_rank`", "failed_test": "`MPI_Test` that fails",
         "exchange": "`MPI_Irecv`, `MPI_Isend` and `MPI_Waitall`", "sendrecv": "`MPI_Sendrecv`",
         "allreduce": "`MPI_Allreduce`"}


def recording(setup: Setup) -> None:
    """Multiples of the floor that the monitor adds to a call, without and with a trace."""
    program = setup.compile("mpicc.openmpi", "trace_calls.c")
    tools = {"bare": BARE, "untraced": setup.talp,
             "traced": setup.talp.with_flags("--talp-trace=calls --talp-trace-limit=4000")}
    best = replace(setup, rounds=min(setup.rounds, 2)).by_turns(
        {name: [*mpirun(1), *tool.words(), program] for name, tool in tools.items()})
    bare = best.pop("bare")
    floor = bare.pop("floor")
    print_table("Added per MPI call with `--talp-trace`, × the floor", ["Call", *best], [
        [label, *(f"{(each[call] - bare[call]) / floor:.2f}×" for each in best.values())]
        for call, label in CALLS.items()])


def replaying(setup: Setup) -> None:
    """The size of a solver's trace, and the speed of its replay in CPU time."""
    program = setup.compile("mpicc.openmpi", "trace_halo.c", *setup.link_flags(setup.talp))
    setup.run([*mpirun(2), "--mca", "mpi_yield_when_idle", "1",
               *setup.talp.with_flags("--talp-trace=halo").words(), program, HALO_STEPS])
    folder = setup.scratch / "halo"
    command = [str(setup.talp_report), "--format=json", str(folder)]
    (replay,) = json.loads(setup.run(command))["replay"]
    if replay["numUnmatched"] or replay["numMessages"] != 4 * HALO_STEPS:
        raise SystemExit(f"the replay is wrong: {replay}")
    events = replay["numEvents"]
    size = sum(file.stat().st_size for file in folder.glob("*.trace"))
    cost = min((measure(command) for _ in range(setup.rounds)), key=lambda each: each.cpu_s)
    print_table("A solver's trace", ["Figure", "talp"], [
        ["bytes per event", f"{size / events:.1f}"],
        ["million events replayed per CPU second", f"{events / cost.cpu_s / 1e6:.1f}"],
        ["peak memory of the replay, MB", f"{cost.peak_mb:.0f}"]])
