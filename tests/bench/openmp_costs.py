"""The cost of one OpenMP construct."""

import shutil
from pathlib import Path
from statistics import median
from typing import Iterator, List

from common import CHECKOUT, Setup, Tool, print_table
from instructions import fewest_instructions

EVENTS = (("empty parallel region", "parallel"), ("barrier", "barrier"), ("empty task", "task"),
          ("empty dynamic chunk", "chunk"))


def by_turns(setup: Setup, compiler: str, runtime: str,
             libraries: List[Path]) -> Iterator[List[str]]:
    """The runs' bare times tell how far apart the CPUs were."""
    program = setup.compile(compiler, "teams.c", "-fopenmp", "-rdynamic", "-ldl")
    command = [*setup.talp.words(OMP_PROC_BIND="true"), program, "parallel", *libraries]
    runs = sorted((setup.figures(command) for _ in range(3 * setup.rounds)),
                  key=lambda run: run["bare"])
    few = (setup.rounds + 1) // 2
    for label, some in ("all", runs), ("fastest", runs[:few]), ("slowest", runs[-few:]):
        yield [f"{runtime}, {label} runs", f"{median(run['bare'] for run in some):.0f}",
               *(f"{1 + median(run[key] / run['bare'] for run in some):.2f}×"
                 for key in ("each", "tool0", "tool1"))]


def openmp_section(setup: Setup) -> None:
    rows = []
    parallel_rows: List[List[str]] = []
    for compiler, runtime in ("gcc", "libgomp"), ("clang", "libomp"):
        if not shutil.which(compiler):
            continue
        program = setup.compile(compiler, "openmp.c", "-fopenmp")
        needs = ["-Wl,--no-as-needed", "-lgomp"] if compiler == "gcc" else []
        libraries = [setup.compile(compiler, "empty_tool.c", "-shared", "-fPIC", f"-I{CHECKOUT}",
                                   f"-DTIMES={times}", "-ldl", *needs) for times in (0, 1)]
        parallel_rows += by_turns(setup, compiler, runtime, libraries)
        tools = [setup.talp, Tool("empty", {"LD_PRELOAD": str(libraries[0])})]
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
                         cells["talp"], cells["empty"],
                         *([cells.get("DLB", "")] if setup.dlb else []),
                         f"{counts[key]:.0f}" if counts else ""])
    print_table("OpenMP on 2 threads, × the bare time",
                ["Event", "Bare ns", "talp", "a tool that does nothing",
                 *(["DLB"] if setup.dlb else []), "talp's instructions, both threads"], rows)
    print_table("An empty parallel region by turns in one process, × the bare time",
                ["Runtime", "Bare ns", "talp", "a tool that does nothing",
                 "one that only reads the clock"], parallel_rows)
