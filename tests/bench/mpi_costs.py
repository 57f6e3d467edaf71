"""The cost of one MPI call."""

import re
import shutil
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Dict, List, Sequence, Tuple

from common import BARE, CHECKOUT, Figures, Setup, Tool, added, mpirun, print_table, switched_off
from instructions import fewest_instructions


def started(setup: Setup, tool: Tool) -> Tool:
    """Caliper does nothing until its first call, which an unmodified program never makes."""
    if tool.name != "Caliper":
        return tool
    starter = setup.compile("gcc", "start_caliper.c", "-shared", "-fPIC", *setup.link_flags(tool))
    return Tool(tool.name, {**tool.env, "LD_PRELOAD": str(starter)})


def two_readings(setup: Setup, *flags: str) -> Tool:
    least = setup.compile("gcc", "two_readings.c", f"-I{CHECKOUT}", "-shared", "-fPIC", *flags)
    return Tool("two readings alone", {"LD_PRELOAD": str(least)})


def counted_instructions(setup: Setup, program: Path) -> Dict[str, str]:
    """Under Valgrind every call is timed: none is brief, and the sampler does not run."""
    if not shutil.which("valgrind"):
        return {}
    talp = setup.talp.words()
    counts = fewest_instructions(setup, [*mpirun(1), *talp], program)
    counts["timed_test"] = counts.pop("test")
    counts.update(fewest_instructions(
        setup, [*mpirun(1), *talp, program, "count", ":", "-n", 1, *talp], program))
    return {key: f"{count:.0f}" for key, count in counts.items()}


def mpi_section(setup: Setup) -> None:
    def measure(program: object, tools: Sequence[Tool]) -> Dict[str, Figures]:
        return setup.by_turns({tool.name: [*mpirun(1), *tool.words(), program]
                               for tool in (BARE, *tools)})

    def row(label: str, results: Dict[str, Figures], key: str, count: str = "") -> List[str]:
        return [label, f"{results['bare'][key]:.0f}",
                *(added(results, tool.name, key) if tool.name in results else ""
                  for tool in tools),
                added(results, "talp", f"early:{key}"), instructions.get(count, "")]

    def paired_row(label: str, key: str, calls: int) -> List[str]:
        def cell(each: Sequence[Tuple[Figures, Figures]], name: str) -> str:
            ratio = median((on[name] - bare[name]) / bare["floor"] for bare, on in each)
            return f"{ratio / calls:.2f}×"

        return [label, f"{median(bare[key] for bare, _ in pairs[0]) / calls:.0f}",
                *(cell(each, key) for each in pairs), cell(pairs[0], f"early:{key}"),
                instructions.get(key, "")]

    monitors = [started(setup, tool) for tool in setup.monitors]
    tools = [*monitors, two_readings(setup)]
    program = setup.compile("mpicc.openmpi", "mpi_calls.c")
    alone = measure(program, tools)
    timed = measure(program, [setup.talp.with_flags("--no-talp-sample")])
    off = measure(program, [switched_off(tool) for tool in monitors])
    pairs = [setup.in_pairs(mpirun(2), program, tool) for tool in tools]
    fortran = measure(setup.compile("mpif90.openmpi", "mpi_calls.f90"),
                      [*monitors, two_readings(setup, "-DFOR_FORTRAN")])
    fortran["bare"]["floor"] = alone["bare"]["floor"]
    instructions = counted_instructions(setup, program)
    print_table(
        f"Added per MPI call, × the floor of {alone['bare']['floor']:.1f} ns",
        ["Call", "Bare ns", *(tool.name for tool in tools), "talp, early in a run",
         "talp's instructions"],
        [row("`MPI_Comm_rank`", alone, "comm_rank"),
         row("`MPI_Test`", alone, "test"),
         row("`MPI_Test`, while talp times every one", timed, "test", "timed_test"),
         row("`MPI_Test` from `use mpi`", fortran, "use_mpi"),
         row("`MPI_Test` from `use mpi_f08`", fortran, "use_mpi_f08"),
         row("`MPI_Sendrecv` with no peer (12 arguments)", alone, "sendrecv_null", "sendrecv_null"),
         paired_row("send or receive: half of one way of a ping-pong", "ping_pong", 2),
         paired_row("`MPI_Allreduce`, 2 ranks", "allreduce", 1),
         row("`MPI_Comm_rank`, preloaded but off", off, "comm_rank"),
         row("`MPI_Test`, preloaded but off", off, "test")])


def label_of_calls(key: str) -> str:
    language, _, names = key.rpartition(":")
    calls = ", ".join(f"`MPI_{name}`" for name in re.split(r"_(?=[A-Z])", names))
    return calls + (" from Fortran" if language else "")


def counted_section(setup: Setup) -> None:
    talp = setup.talp
    controls = {"two readings alone": "-DIDLE_STEPS=0", "with 200 additions": "-DIDLE_STEPS=25"}
    tools = {"bare": BARE, "talp": talp}
    for control, flag in controls.items():
        tools[control] = two_readings(setup, flag)
        tools[f"fortran:{control}"] = two_readings(setup, "-DFOR_FORTRAN", flag)
    columns: Dict[str, Dict[str, str]] = {}
    for mpi, name, binding in (("openmpi", "Open MPI", "-lmpi_mpifh"),
                               ("mpich", "MPICH", "-lmpichfort")):
        if not shutil.which(f"mpirun.{mpi}"):
            continue
        program = setup.compile(f"mpicc.{mpi}", "counted_calls.c", binding, "-ldl")
        results = replace(setup, rounds=min(setup.rounds, 3)).by_turns(
            {label: [f"mpirun.{mpi}", "-n", 1, *tool.words(), program]
             for label, tool in tools.items()})
        keys = [key for key in results["bare"] if key != "floor"]
        columns[name] = {key: added(results, "talp", key) for key in keys}
        for control in controls:
            columns[f"{name}, {control}"] = {
                key: added(results, f"fortran:{control}" if ":" in key else control, key)
                for key in keys}
        if shutil.which("valgrind"):
            counts = fewest_instructions(setup, [f"mpirun.{mpi}", "-n", 1, *talp.words()], program)
            columns[f"{name}, instructions"] = {key: f"{counts[key]:.0f}" for key in keys}
    print_table("Added per MPI call late in a run, × the floor", ["Call", *columns],
                ([label_of_calls(key), *(column[key] for column in columns.values())]
                 for key in next(iter(columns.values()), ())))
