#!/usr/bin/python3
"""What a trace costs to record, to store and to replay, as lines of `name value`."""

import json
from dataclasses import replace
from typing import Callable

from common import BARE, Setup, main, mpirun
from query_speed import measure

HALO_STEPS = 500_000


def recording(setup: Setup) -> None:
    """Multiples of the floor that the monitor adds to a call, without and with a trace."""
    program = setup.compile("mpicc.openmpi", "trace_calls.c")
    tools = {"bare": BARE, "untraced": setup.talp,
             "traced": setup.talp.with_flags("--talp-trace=calls --talp-trace-limit=4000")}
    best = replace(setup, rounds=min(setup.rounds, 2)).by_turns(
        {name: [*mpirun(1), *tool.words(), program] for name, tool in tools.items()})
    bare = best.pop("bare")
    floor = bare.pop("floor")
    print(f"floor_ns {floor:.1f}")
    for name, figures in best.items():
        for call in bare:
            print(f"{name}_{call}_floors {(figures[call] - bare[call]) / floor:.2f}")


def replaying(setup: Setup) -> None:
    """The size of a solver's trace, and the speed of its replay in CPU time."""
    program = setup.compile("mpicc.openmpi", "trace_halo.c", *setup.link_flags(setup.talp))
    setup.run([*mpirun(2), "--mca", "mpi_yield_when_idle", "1",
               *setup.talp.with_flags("--talp-trace=halo").words(), program, HALO_STEPS])
    folder = setup.scratch / "halo"
    command = [str(setup.build / "src/report/talp-report"), "--format=json", str(folder)]
    (replay,) = json.loads(setup.run(command))["replay"]
    if replay["numUnmatched"] or replay["numMessages"] != 4 * HALO_STEPS:
        raise SystemExit(f"the replay is wrong: {replay}")
    events = replay["numEvents"]
    size = sum(file.stat().st_size for file in folder.glob("*.trace"))
    cost = min((measure(command) for _ in range(setup.rounds)), key=lambda each: each.cpu_s)
    print(f"bytes_per_event {size / events:.1f}")
    print(f"replayed_million_events_per_s {events / cost.cpu_s / 1e6:.1f}")
    print(f"replay_peak_mb {cost.peak_mb:.0f}")


SECTIONS: dict[str, Callable[[Setup], None]] = {"trace": recording, "replay": replaying}

if __name__ == "__main__":
    main(SECTIONS, __doc__)
