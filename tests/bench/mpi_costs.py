"""The cost of one MPI call."""

import re
import shutil
from dataclasses import replace
from statistics import median
from typing import Dict, List, Sequence

from common import BARE, Figures, Setup, Tool, added, mpirun, print_table, switched_off
from instructions import fewest_instructions


def started(setup: Setup, tool: Tool) -> Tool:
    """Caliper does nothing until its first call, which an unmodified program never makes."""
    if tool.name != "Caliper":
        return tool
    starter = setup.compile("gcc", "start_caliper.c", "-shared", "-fPIC", *setup.link_flags(tool))
    return Tool(tool.name, {**tool.env, "LD_PRELOAD": str(starter)})


def mpi_section(setup: Setup) -> None:
    def measure(program: object, tools: Sequence[Tool]) -> Dict[str, Figures]:
        return setup.by_turns({tool.name: [*mpirun(1), *tool.words(), program]
                               for tool in (BARE, *tools)})

    def row(label: str, results: Dict[str, Figures], key: str) -> List[str]:
        return [label, f"{results['bare'][key]:.0f}",
                *(added(results, tool.name, key) for tool in setup.monitors)]

    def paired_row(label: str, key: str) -> List[str]:
        return [label, f"{median(bare[key] for bare, _ in pairs[0]):.0f}",
                *(f"{median((on[key] - bare[key]) / bare['floor'] for bare, on in each):.2f}×"
                  for each in pairs)]

    tools = [started(setup, tool) for tool in setup.monitors]
    program = setup.compile("mpicc.openmpi", "mpi_calls.c")
    alone = measure(program, tools)
    off = measure(program, [switched_off(tool) for tool in tools])
    pairs = [setup.in_pairs(mpirun(2), program, tool) for tool in tools]
    fortran = measure(setup.compile("mpif90.openmpi", "mpi_calls.f90"), tools)
    fortran["bare"]["floor"] = alone["bare"]["floor"]
    print_table(
        f"Added per MPI call, × the floor of {alone['bare']['floor']:.1f} ns",
        ["Call", "Bare ns", *(tool.name for tool in setup.monitors)],
        [row("`MPI_Comm_rank`", alone, "comm_rank"),
         row("`MPI_Test`", alone, "test"),
         row("`MPI_Sendrecv` with no peer (12 arguments)", alone, "sendrecv_null"),
         row("`MPI_Test` from `use mpi`", fortran, "use_mpi"),
         row("`MPI_Test` from `use mpi_f08`", fortran, "use_mpi_f08"),
         paired_row("ping-pong, one way, 2 ranks", "ping_pong"),
         paired_row("`MPI_Allreduce`, 2 ranks", "allreduce"),
         row("`MPI_Comm_rank`, preloaded but off", off, "comm_rank"),
         row("`MPI_Test`, preloaded but off", off, "test")])


def label_of_calls(key: str) -> str:
    language, _, names = key.rpartition(":")
    calls = ", ".join(f"`MPI_{name}`" for name in re.split(r"_(?=[A-Z])", names))
    return calls + (" from Fortran" if language else "")


def counted_section(setup: Setup) -> None:
    # It records as small a share of the calls as a run of 5 minutes does with the default buffer.
    talp = setup.talp.with_flags("--talp-replay-buffer=0.01")
    columns: Dict[str, Dict[str, str]] = {}
    for mpi, name, binding in (("openmpi", "Open MPI", "-lmpi_mpifh"),
                               ("mpich", "MPICH", "-lmpichfort")):
        if not shutil.which(f"mpirun.{mpi}"):
            continue
        program = setup.compile(f"mpicc.{mpi}", "counted_calls.c", binding, "-ldl")
        results = replace(setup, rounds=min(setup.rounds, 3)).by_turns(
            {tool.name: [f"mpirun.{mpi}", "-n", 1, *tool.words(), program]
             for tool in (BARE, talp)})
        keys = [key for key in results["bare"] if key != "floor"]
        columns[name] = {key: added(results, "talp", key) for key in keys}
        if shutil.which("valgrind"):
            counts = fewest_instructions(setup, [f"mpirun.{mpi}", "-n", 1, *talp.words()], program)
            columns[f"{name}, instructions"] = {key: f"{counts[key]:.0f}" for key in keys}
    print_table("Added per MPI call late in a run, × the floor", ["Call", *columns],
                ([label_of_calls(key), *(column[key] for column in columns.values())]
                 for key in next(iter(columns.values()), ())))
