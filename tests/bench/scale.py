"""Measures what the report at the end of a job costs, as regions and ranks are added."""

import dataclasses
import shutil
import statistics
import subprocess
from pathlib import Path
from typing import Dict, List, Sequence, Tuple

import common
from common import Figures, Setup, Tool

REGIONS = 1_000
REPORT = "scale.json"
PATIENCE_S = 60  # for 100,000 regions, which take a peer with a quadratic step far longer
REAL_JOBS = [("openmpi", 8, 1), ("openmpi", 64, 1), ("mpich", 16, 4), ("mpich", 64, 8)]

Shape = Tuple[int, int]  # ranks, regions


def crowded(mpi: str, ranks: int, nodes: int = 1) -> List[object]:
    """A launcher for more ranks than there are cores. Only MPICH can emulate several nodes."""
    flags = {"openmpi": "--oversubscribe --bind-to none --mca mpi_yield_when_idle 1",
             "mpich": f"-genv MPIR_CVAR_NUM_CLIQUES {nodes} -genv MPIR_CVAR_CLIQUES_BY_BLOCK 1"}
    return [f"mpirun.{mpi}", *flags[mpi].split(), "-n", ranks]


def program_for(setup: Setup, tool: Tool, mpi: str = "openmpi") -> Path:
    api = ["-DNAMES"] if tool.name == "Caliper" else []
    return setup.compile(f"mpicc.{mpi}", "scale.c", *api, *setup.link_flags(tool))


def costs_of(setup: Setup, tool: Tool) -> List[str]:
    program = program_for(setup, tool)

    def command(shape: Shape) -> List[object]:
        return [*crowded("openmpi", shape[0]), *tool.words(), program, shape[1]]

    def run(shape: Shape) -> Figures:
        """A run that replaced the report of a larger one would pay for freeing its blocks."""
        (setup.scratch / REPORT).unlink(missing_ok=True)
        return setup.figures(command(shape))

    shapes = [(1, 1), (1, 10_000), (1, 100_000), (32, 1), (32, REGIONS)]
    try:
        setup.run(command((1, 100_000)), PATIENCE_S)
    except subprocess.TimeoutExpired:
        shapes.remove((1, 100_000))
    rounds = [{shape: run(shape) for shape in shapes} for _ in range(setup.rounds)]
    # Ranks that share CPUs get in each other's way in most runs, but not in the best.
    peak, time = ({shape: statistics.median(runs[shape][key] for runs in rounds) / unit
                   for shape in shapes} for key, unit in (("peak_kib", 1), ("finalize_ns", 1e6)))

    def ratio(large: Shape, small: Shape) -> str:
        if large not in time:
            return f"the job took over {PATIENCE_S} s"
        return f"{time[large] / time[small]:.2f}× ({time[large]:,.0f} / {time[small]:,.0f} ms)"

    return [f"{(peak[1, 10_000] - peak[1, 1]) / 10_000:.2f} KiB",
            ratio((1, 100_000), (1, 10_000)), ratio((32, REGIONS), (32, 1))]


def section(setup: Setup) -> None:
    to_file = setup.talp.with_flags(f"--talp-output-file={REPORT}")
    tools = {tool.name: tool for tool in setup.monitors}
    tools["talp, to JSON"] = to_file
    tools["talp, to JSON with process records"] = to_file.with_flags("--talp-summary=all")
    common.print_table(
        "The report at the end of a job",
        ["Monitor", "Rank 0's peak memory per region, at 10,000",
         "Finalize, 100,000 regions against 10,000",
         "Finalize on 32 ranks, 1,000 regions against 1"],
        [[name, *costs_of(setup, tool)] for name, tool in tools.items()])


def model(setup: Setup, ranks: int, nodes: int, region_ns: float) -> Figures:
    command = [setup.build / "tests/bench/scale_model", ranks, ranks // nodes, REGIONS, region_ns]
    return setup.figures(command)


def cells(figures: Figures, keys: Sequence[str]) -> List[str]:
    def cell(key: str) -> str:
        if key.endswith("_ns"):
            return f"{figures[key] / 1e6:,.1f} ms"
        return f"{figures[key] / 1024:,.0f} KiB" if key.endswith("bytes") else f"{figures[key]:.0f}"

    return [cell(key) for key in keys]


def real_run(setup: Setup, mpi: str, ranks: int, nodes: int) -> Figures:
    """Under a copy of the library, which finds scale_links.c beside it as its plugin."""
    watcher = setup.compile("cc", "scale_links.c", f"-I{common.CHECKOUT}", "-shared", "-fPIC")
    copy = dataclasses.replace(setup, build=watcher.parent)
    plugin = f"mpi/mpi-{mpi}.so"
    shutil.copy(setup.build / "libtalp.so", copy.build)
    (copy.build / "mpi").mkdir()
    watcher.rename(copy.build / plugin)
    words = copy.talp.words(REAL_PLUGIN=str(setup.build / plugin))
    return setup.figures(
        [*crowded(mpi, ranks, nodes), *words, program_for(copy, copy.talp, mpi), REGIONS])


def machine_section(setup: Setup) -> None:
    """The real merge code on simulated ranks, and the same figures of real jobs."""
    columns: Dict[str, str] = {
        "root_messages": "Messages to rank 0", "root_bytes": "Bytes to rank 0",
        "root_merging_ns": "Rank 0's CPU time merging them"}
    rows = []
    for mpi, ranks, nodes in REAL_JOBS:
        if shutil.which(f"mpirun.{mpi}"):
            real = cells(real_run(setup, mpi, ranks, nodes), list(columns))
            modelled = cells(model(setup, ranks, nodes, region_ns=50), list(columns))
            rows.append([f"{ranks} on {nodes}, {mpi}", *map(" / ".join, zip(real, modelled))])
    common.print_table("Merging 1,000 regions: real job / model",
                       ["Ranks on nodes", *columns.values()], rows)

    columns = {
        "rounds": "Rounds", "node_link_bytes": "Widest link in a node",
        "leader_link_bytes": "Between nodes", "critical_path_ns": "Critical path",
        "root_merging_ns": "Rank 0 merging", "root_json_ns": "Rank 0 writing JSON",
        "root_heap_bytes": "Rank 0's peak heap"}
    common.print_table(
        "Merging 1,000 regions of 100 s each on simulated ranks, 100 to a node",
        ["Ranks", *columns.values()],
        [[f"{ranks:,}", *cells(model(setup, ranks, ranks // 100, region_ns=1e11), list(columns))]
         for ranks in (100, 1_000, 10_000, 100_000)])


def tables_section(setup: Setup) -> None:
    """Ranks merge their windows by intersection, so fewer of those change no growth."""
    columns = {"root_heap_bytes": "Rank 0's peak heap", "critical_path_ns": "Critical path",
               "root_json_ns": "Rank 0 writing JSON", "json_bytes": "JSON"}
    command = setup.build / "tests/bench/scale_model"
    common.print_table(
        "Merging full tables on simulated ranks, in 200 nodes", ["Ranks", *columns.values()],
        [[f"{ranks:,}",
          *cells(setup.figures([command, ranks, ranks // 200, 1, 1e11, 16]), list(columns))]
         for ranks in (1_000, 10_000, 100_000)])


if __name__ == "__main__":
    common.main({"scale": section, "machine": machine_section}, __doc__)
