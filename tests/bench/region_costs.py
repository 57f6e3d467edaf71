"""The cost of a region's start and stop."""

import shutil
from typing import Dict, List, Sequence

from common import Figures, Setup, print_table
from instructions import fewest_instructions


def regions_section(setup: Setup) -> None:
    interfaces: Dict[str, List[str]] = {"talp": [], "DLB": ["-DHANDLES"], "Caliper": ["-DNAMES"]}
    commands: Dict[str, Sequence[object]] = {}
    counts: Figures = {}
    for tool in setup.monitors:
        program = setup.compile("gcc", "regions.c", *interfaces[tool.name], *setup.link_flags(tool))
        config = {"CALI_CONFIG": "runtime-report(aggregate_across_ranks=false)"}
        commands[tool.name] = [*tool.words(**(config if tool.name == "Caliper" else {})), program]
        if tool.name == "talp" and shutil.which("valgrind"):
            counts = fewest_instructions(setup, tool.words(), program)
    results = setup.by_turns(commands)
    rows = [("by handle", "handle"),
            ("by handle, inside 16 others", "handle_deep"),
            ("by name", "name"),
            ("by name, 64 names", "name_many"),
            ("by name, 64 names through one buffer", "name_reused_buffer"),
            ("the same in random order", "name_shuffled"),
            ("by a handle that the program picks with `strlen`, in that order", "strlen_shuffled")]
    print_table("Region start and stop, × the floor", ["Region", *results, "talp's instructions"], [
        [label, *(f"{each[key] / each['floor']:.2f}×" if key in each else ""
                  for each in results.values()), f"{counts[key]:.0f}" if counts else ""]
        for label, key in rows])

    program = setup.compile("gcc", "threads.c", "-fopenmp", *setup.link_flags(setup.talp))
    each = setup.by_turns({"talp": [*setup.talp.words(OMP_WAIT_POLICY="passive"), program]})["talp"]
    sizes = [key[len("team_"):] for key in each if key.startswith("team_")]
    print_table("The same as threads are added, all in one region", ["Threads", *sizes], [
        [label, *(f"{each[f'{kind}_{size}'] / each['floor']:.2f}×" for size in sizes)]
        for label, kind in (("an OpenMP team, by handle", "team"), ("pthreads, by name", "named"),
                            ("pthreads, all by one handle", "shared"))])
