"""What the benchmark's sections share: the tools to compare, building, running and tables."""

import argparse
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Dict, Iterable, List, Mapping, Optional, Sequence, Tuple

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
sys.path[:0] = [str(HERE.parent / "support"), str(HERE.parent / "apps")]

import harness  # noqa: E402

Figures = Dict[str, float]


@dataclass(frozen=True)
class Tool:
    """A monitor, and the environment that puts an unmodified program under it."""
    name: str
    env: Dict[str, str]

    def words(self, **more: str) -> List[str]:
        """To stand before a program, so that its launcher is not monitored."""
        return ["env", *(f"{name}={value}" for name, value in {**self.env, **more}.items())]

    def with_flags(self, flags: str) -> "Tool":
        return Tool(self.name, {**self.env, "DLB_ARGS": f"{self.env['DLB_ARGS']} {flags}"})


BARE = Tool("bare", {})


@dataclass(frozen=True)
class Setup:
    build: Path
    dlb: Optional[Path]
    caliper: Optional[Path]
    scratch: Path
    rounds: int

    @property
    def talp(self) -> Tool:
        return Tool("talp", {"LD_PRELOAD": str(self.build / "libtalp.so"), "DLB_ARGS": "--talp"})

    @property
    def talp_report(self) -> Path:
        return self.build / "src/report/talp-report"

    @property
    def dlb_tool(self) -> Optional[Tool]:
        if not self.dlb:
            return None
        flags = f"--talp --shm-key=bench{os.getpid()} --shm-size-multiplier=32"
        return Tool("DLB", {"LD_PRELOAD": str(self.dlb / "lib/libdlb_mpi.so"), "DLB_ARGS": flags})

    @property
    def caliper_tool(self) -> Optional[Tool]:
        if not self.caliper:
            return None
        return Tool("Caliper", {"LD_PRELOAD": str(self.caliper / "lib/libcaliper.so"),
                                "CALI_CONFIG": "runtime-report(profile.mpi)"})

    @property
    def monitors(self) -> List[Tool]:
        return [tool for tool in (self.talp, self.dlb_tool, self.caliper_tool) if tool]

    def link_flags(self, tool: Tool) -> List[str]:
        """For a program that calls the tool's own API."""
        library = Path(tool.env["LD_PRELOAD"])
        ours = tool.name == "talp"
        include = CHECKOUT / "include/talp" if ours else library.parents[1] / "include"
        return [f"-I{include}", "-Wl,--no-as-needed", str(library), f"-Wl,-rpath,{library.parent}"]

    def compile(self, compiler: str, source: str, *flags: str) -> Path:
        program = Path(tempfile.mkdtemp(dir=self.scratch)) / Path(source).stem
        self.run([compiler, "-O2", HERE / source, "-o", program, *flags])
        return program

    def run(self, command: Sequence[object], time_limit_s: int = 300) -> str:
        """Runs in the scratch folder, with waiting threads spinning as they do in real jobs."""
        result = harness.run(command, {"OMP_WAIT_POLICY": "active"}, self.scratch,
                             time_limit_s=time_limit_s)
        return result.stdout

    def figures(self, command: Sequence[object]) -> Figures:
        """Runs a program that prints lines of `name value`."""
        lines = (line.split() for line in self.run(command).splitlines())
        return {words[0]: float(words[1]) for words in lines if len(words) == 2}

    def by_turns(self, commands: Dict[str, Sequence[object]]) -> Dict[str, Figures]:
        """Runs the commands in turn, round after round, and keeps the best of each figure."""
        runs = [{name: self.figures(command) for name, command in commands.items()}
                for _ in range(self.rounds)]
        return {name: {key: min(run[name][key] for run in runs) for key in runs[0][name]}
                for name in commands}

    def in_pairs(self, launcher: Sequence[object], program: object, tool: Tool,
                 **env: str) -> List[Tuple[Figures, Figures]]:
        """Runs bare and monitored, back to back. For what two CPUs do together, whose cost changes
        from run to run with where a virtual machine's host puts them."""
        def once(each: Tool) -> Figures:
            return self.figures([*launcher, *each.words(**env), program])

        return [(once(BARE), once(tool)) for _ in range(3 * self.rounds)]


def added(results: Dict[str, Figures], tool: str, key: str) -> str:
    bare = results["bare"]
    return f"{(results[tool][key] - bare[key]) / bare['floor']:.2f}×"


def switched_off(tool: Tool) -> Tool:
    return Tool(tool.name, {"LD_PRELOAD": tool.env["LD_PRELOAD"]})


def mpirun(ranks: int) -> List[object]:
    """Open MPI, with each rank on a core of its own."""
    return ["mpirun.openmpi", "--bind-to", "core", "-n", ranks]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [f"### {title}", "", f"| {' | '.join(header)} |", f"|{'---|' * len(header)}"]
    print("\n".join([*lines, *(f"| {' | '.join(row)} |" for row in rows), ""]), flush=True)


def main(sections: Mapping[str, Callable[[Setup], None]], description: Optional[str],
         on_request: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build")
    parser.add_argument("--dlb", type=Path, metavar="PREFIX", help="of an installed DLB 3.7")
    parser.add_argument("--caliper", type=Path, metavar="PREFIX", help="of an installed Caliper")
    parser.add_argument("--rounds", type=int, default=7, help="runs of each program (default 7)")
    but = f" but {', '.join(on_request)}" if on_request else ""
    parser.add_argument("sections", nargs="*", metavar="SECTION",
                        help=f"any of {', '.join(sections)}; by default all{but}")
    options = parser.parse_args()
    for name in options.sections:
        if name not in sections:
            parser.error(f"there is no section {name}; choose from {', '.join(sections)}")
    dlb, caliper = (prefix and prefix.resolve() for prefix in (options.dlb, options.caliper))
    for name in options.sections or [name for name in sections if name not in on_request]:
        with tempfile.TemporaryDirectory(prefix="talp-bench-") as scratch:
            setup = Setup(options.build.resolve(), dlb, caliper, Path(scratch), options.rounds)
            sections[name](setup)
