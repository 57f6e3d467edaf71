"""The cost of one OpenMP construct."""

import shutil
from statistics import median

from common import Setup, print_table


def openmp_section(setup: Setup) -> None:
    rows = []
    for compiler, runtime in ("gcc", "libgomp"), ("clang", "libomp"):
        if not shutil.which(compiler):
            continue
        program = setup.compile(compiler, "openmp.c", "-fopenmp")
        # DLB does not see libgomp at all.
        tools = [setup.talp, *([setup.dlb_tool] if setup.dlb_tool and compiler == "clang" else [])]
        pairs = {tool.name: setup.in_pairs([], program, tool, OMP_PROC_BIND="true")
                 for tool in tools}
        for label, key in (("empty parallel region", "parallel"), ("barrier", "barrier"),
                           ("empty task", "task"), ("empty dynamic chunk", "chunk")):
            cells = {name: f"{median(on[key] / bare[key] for bare, on in each):.2f}×"
                     for name, each in pairs.items()}
            rows.append([f"{label}, {runtime}", f"{median(b[key] for b, _ in pairs['talp']):.0f}",
                         cells["talp"], *([cells.get("DLB", "")] if setup.dlb else [])])
    print_table("OpenMP on 2 threads, × the bare time",
                ["Event", "Bare ns", "talp", *(["DLB"] if setup.dlb else [])], rows)
