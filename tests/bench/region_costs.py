"""The cost of a region's start and stop."""

from typing import Dict, List, Sequence

from common import Setup, print_table


def regions_section(setup: Setup) -> None:
    interfaces: Dict[str, List[str]] = {"talp": [], "DLB": ["-DHANDLES"], "Caliper": ["-DNAMES"]}
    commands: Dict[str, Sequence[object]] = {}
    for tool in setup.monitors:
        program = setup.compile("gcc", "regions.c", *interfaces[tool.name], *setup.link_flags(tool))
        config = {"CALI_CONFIG": "runtime-report(aggregate_across_ranks=false)"}
        commands[tool.name] = [*tool.words(**(config if tool.name == "Caliper" else {})), program]
    results = setup.by_turns(commands)
    rows = [("by handle", "handle"),
            ("by handle, inside 16 others", "handle_deep"),
            ("by name", "name"),
            ("by name, 64 names through one buffer", "name_reused_buffer")]
    print_table("Region start and stop, × the floor", ["Region", *results], [
        [label, *(f"{each[key] / each['floor']:.2f}×" if key in each else ""
                  for each in results.values())]
        for label, key in rows])

    program = setup.compile("gcc", "threads.c", "-fopenmp", *setup.link_flags(setup.talp))
    each = setup.by_turns({"talp": [*setup.talp.words(OMP_WAIT_POLICY="passive"), program]})["talp"]
    counts = [key[len("team_"):] for key in each if key.startswith("team_")]
    print_table("The same as threads are added, all in one region", ["Threads", *counts], [
        [label, *(f"{each[f'{kind}_{count}'] / each['floor']:.2f}×" for count in counts)]
        for label, kind in (("an OpenMP team, by handle", "team"), ("pthreads, by name", "named"),
                            ("pthreads, all by one handle", "shared"))])
