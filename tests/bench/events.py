"""The cost of one event: an MPI call, a region, an OpenMP construct."""

import shutil
import statistics
from typing import Dict, List, Sequence

from common import BARE, Figures, Setup, Tool, mpirun, print_table, switched_off


def added(results: Dict[str, Figures], tool: str, key: str) -> str:
    bare = results["bare"]
    return f"{(results[tool][key] - bare[key]) / bare['floor']:.2f}×"


def mpi_section(setup: Setup) -> None:
    def measure(program: object, ranks: int, tools: Sequence[Tool]) -> Dict[str, Figures]:
        return setup.by_turns({tool.name: [*mpirun(ranks), *tool.words(), program]
                               for tool in (BARE, *tools)})

    def row(label: str, target: str, results: Dict[str, Figures], key: str) -> List[str]:
        return [label, f"{results['bare'][key]:.0f}", target,
                *(added(results, tool.name, key) for tool in setup.monitors)]

    program = setup.compile("mpicc.openmpi", "mpi_calls.c")
    alone = measure(program, 1, setup.monitors)
    off = measure(program, 1, [switched_off(tool) for tool in setup.monitors])
    pair = measure(program, 2, setup.monitors)
    fortran = measure(setup.compile("mpif90.openmpi", "mpi_calls.f90"), 1, setup.monitors)
    fortran["bare"]["floor"] = alone["bare"]["floor"]
    print_table(
        f"Added per MPI call, × the floor of {alone['bare']['floor']:.1f} ns",
        ["Call", "Bare ns", "Target", *(tool.name for tool in setup.monitors)],
        [row("`MPI_Comm_rank`", "≤ 1.7×", alone, "comm_rank"),
         row("`MPI_Test`", "≤ 1.7×", alone, "test"),
         row("`MPI_Sendrecv` with no peer (12 arguments)", "≤ 1.7×", alone, "sendrecv_null"),
         row("`MPI_Test` from `use mpi`", "≤ 1.7×", fortran, "use_mpi"),
         row("`MPI_Test` from `use mpi_f08`", "≤ 1.7×", fortran, "use_mpi_f08"),
         row("ping-pong, one way, 2 ranks", "", pair, "ping_pong"),
         row("`MPI_Allreduce`, 2 ranks", "", pair, "allreduce"),
         row("`MPI_Comm_rank`, preloaded but off", "≤ 0.25×", off, "comm_rank"),
         row("`MPI_Test`, preloaded but off", "≤ 0.25×", off, "test")])


def regions_section(setup: Setup) -> None:
    interfaces = {"talp": [], "DLB": ["-DHANDLES"], "Caliper": ["-DNAMES"]}
    commands: Dict[str, Sequence[object]] = {}
    for tool in setup.monitors:
        program = setup.compile("gcc", "regions.c", *interfaces[tool.name], *setup.link_flags(tool))
        config = {"CALI_CONFIG": "runtime-report(aggregate_across_ranks=false)"}
        commands[tool.name] = [*tool.words(**(config if tool.name == "Caliper" else {})), program]
    results = setup.by_turns(commands)
    rows = [("by handle", "handle", "≤ 2.5×"), ("by handle, inside 16 others", "handle_deep", "≤ 2.5×"),
            ("by name", "name", "≤ 3.5×"),
            ("by name, 64 names through one buffer", "name_reused_buffer", "≤ 3.5×")]
    print_table("Region start and stop, × the floor", ["Region", "Target", *results], [
        [label, target, *(f"{each[key] / each['floor']:.2f}×" if key in each else ""
                          for each in results.values())]
        for label, key, target in rows])

    program = setup.compile("gcc", "threads.c", "-fopenmp", *setup.link_flags(setup.talp))
    each = setup.by_turns({"talp": [*setup.talp.words(OMP_WAIT_POLICY="passive"), program]})["talp"]
    counts = [key[len("team_"):] for key in each if key.startswith("team_")]
    print_table("The same as threads are added, all in one region", ["Threads", *counts], [
        [label, *(f"{each[f'{kind}_{count}'] / each['floor']:.2f}×" for count in counts)]
        for label, kind in (("of an OpenMP team", "team"), ("plain pthreads", "pthreads"))])


def openmp_section(setup: Setup) -> None:
    rows = []
    for compiler, runtime in ("gcc", "libgomp"), ("clang", "libomp"):
        if not shutil.which(compiler):
            continue
        program = setup.compile(compiler, "openmp.c", "-fopenmp")
        # DLB does not see libgomp at all.
        tools = [setup.talp, *([setup.dlb_tool] if setup.dlb_tool and compiler == "clang" else [])]
        # Where the host puts the two CPUs changes from run to run, and a barrier's cost with it.
        # So each run is set against a bare one just before it, and the middle ratio counts.
        ratios: Dict[str, List[Figures]] = {tool.name: [] for tool in tools}
        bares = []
        for _ in range(3 * setup.rounds):
            for tool in tools:
                bare, under = (setup.figures([*each.words(OMP_PROC_BIND="true"), program])
                               for each in (BARE, tool))
                bares.append(bare)
                ratios[tool.name].append({key: under[key] / bare[key] for key in bare})
        for label, key in (("empty parallel region", "parallel"), ("barrier", "barrier"),
                           ("empty task", "task"), ("empty dynamic chunk", "chunk")):
            cells = {name: f"{statistics.median(run[key] for run in runs):.2f}×"
                     for name, runs in ratios.items()}
            rows.append([f"{label}, {runtime}", f"{statistics.median(b[key] for b in bares):.0f}",
                         "≤ 1.4×" if key == "parallel" else "", cells["talp"],
                         *([cells.get("DLB", "")] if setup.dlb else [])])
    print_table("OpenMP on 2 threads, × the bare time",
                ["Event", "Bare ns", "Target", "talp", *(["DLB"] if setup.dlb else [])], rows)
