"""The cost of one OpenMP construct."""

import shutil
from statistics import median

from common import CHECKOUT, Setup, Tool, print_table
from instructions import fewest_instructions

EVENTS = (("empty parallel region", "parallel"), ("barrier", "barrier"), ("empty task", "task"),
          ("empty dynamic chunk", "chunk"))


def openmp_section(setup: Setup) -> None:
    rows = []
    for compiler, runtime in ("gcc", "libgomp"), ("clang", "libomp"):
        if not shutil.which(compiler):
            continue
        program = setup.compile(compiler, "openmp.c", "-fopenmp")
        tools = [setup.talp]
        for name, times in ("empty", 0), ("clock", 1):
            library = setup.compile(compiler, "empty_tool.c", "-shared", "-fPIC", f"-I{CHECKOUT}",
                                    f"-DTIMES={times}", "-ldl")
            tools.append(Tool(name, {"LD_PRELOAD": str(library)}))
        # DLB does not see libgomp at all.
        tools += [setup.dlb_tool] if setup.dlb_tool and compiler == "clang" else []
        pairs = {tool.name: setup.in_pairs([], program, tool, OMP_PROC_BIND="true")
                 for tool in tools}
        # Valgrind runs one thread at a time, so a waiting one must not spin.
        counts = fewest_instructions(setup, setup.talp.words(OMP_WAIT_POLICY="passive"), program,
                                     all_threads=True) if shutil.which("valgrind") else {}
        for label, key in EVENTS:
            cells = {name: f"{median(on[key] / bare[key] for bare, on in each):.2f}×"
                     for name, each in pairs.items()}
            rows.append([f"{label}, {runtime}", f"{median(b[key] for b, _ in pairs['talp']):.0f}",
                         cells["talp"], cells["empty"], cells["clock"] if key == "parallel" else "",
                         *([cells.get("DLB", "")] if setup.dlb else []),
                         f"{counts[key]:.0f}" if counts else ""])
    print_table("OpenMP on 2 threads, × the bare time",
                ["Event", "Bare ns", "talp", "a tool that does nothing",
                 "one that only reads the clock",
                 *(["DLB"] if setup.dlb else []), "talp's instructions, both threads"], rows)
