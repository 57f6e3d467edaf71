"""What /usr/bin/time and perf saw of the very run that talp measured."""

import math
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, List, NamedTuple, Optional, Sequence

from harness import Words, run
from perf_profile import HZ, Sample, global_span, record_words

LIMIT = 0.05
LEAST_SAMPLES = 20


@dataclass(frozen=True)
class Agreement:
    """Two figures for the same thing, as shares of one whole."""
    witness: str
    what: str
    theirs: float
    ours: float
    samples: int = 0  # behind our figure, if it is sampled

    @property
    def gap(self) -> float:
        return abs(self.ours - self.theirs)

    @property
    def holds(self) -> bool:
        """A run of seconds has so few samples that three standard errors may exceed the limit."""
        share = min(max(self.theirs, 0), 1)
        chance = 3 * math.sqrt(share * (1 - share) / self.samples) if self.samples else 0
        return self.gap <= max(LIMIT, chance)


class Place(NamedTuple):
    function: str
    module: str


def why_perf_cannot_run(folder: Path) -> Optional[str]:
    if not shutil.which("perf"):
        return "perf is not installed"
    result = run([*record_words(folder), "true"], status=None)
    if not result.returncode:
        return None
    return f"perf record exits with {result.returncode}; see kernel.perf_event_paranoid"


def time_words(folder: Path) -> Words:
    return ["/usr/bin/time", "--append", "-o", folder / "time.txt", "-f", "%e %U %S"]


def with_time(folder: Path, report: Any) -> Iterator[Agreement]:
    rows = [line.split() for line in (folder / "time.txt").read_text().splitlines()]
    wall = max(float(row[0]) for row in rows)
    user, system = (sum(float(row[at]) for row in rows) for at in (1, 2))
    job = report["job"]
    yield Agreement("time", "wall", 1, job["wallTime"] / 1e9 / wall)
    yield Agreement("time", "user", user / (user + system),
                    job["cpuUserTime"] / 1e9 / (user + system))
    yield Agreement("time", "system", system / (user + system),
                    job["cpuSystemTime"] / 1e9 / (user + system))


def plain_name(symbol: str) -> str:
    """Without template arguments, and the prefix of glibc's internal aliases."""
    count = 1
    while count:
        symbol, count = re.subn(r"^__GI_|<[^<>]*>", "", symbol)
    return symbol


def places_of(samples: Sequence[Sample], report: Any) -> List[Place]:
    """For the measured processes within Global. As in talp, time in the kernel goes to the
    function that entered it."""
    pids = {row["pid"] for row in report["processes"]}
    begin, end = global_span(samples, report)
    return [Place(plain_name(each.user[0].function), each.user[0].module) if each.user
            else Place("", "")
            for each in samples if each.pid in pids and begin <= each.time <= end]


def library_of(path: str) -> str:
    """The file's name without its version, which differs between a link and its target."""
    return re.sub(r"p?-r?[\d.]+\.so.*|\.so.*", "", Path(path).name)


def with_perf(profile: Sequence[Sample], report: Any) -> Iterator[Agreement]:
    """The hottest named function and library that are on a CPU, as shares of all CPU time."""
    samples = places_of(profile, report)
    whole_ns = len(samples) / HZ * 1e9
    # MPI yields while it waits, and talp samples only useful time.
    samples = [each for each in samples
               if not (report["run"]["numMpiRanks"] and "sched_yield" in each.function)]

    def compare(row: Any, name: str, count: int) -> Agreement:
        return Agreement("perf", name, count / HZ * 1e9 / whole_ns, row["time"] / whole_ns,
                         round(row["numSamples"] * whole_ns / row["time"]))

    def is_compiled(row: Any) -> bool:
        """perf sees the interpreter where talp names Python's functions."""
        return not re.search(r"\.py$|^<|^importlib", row["module"])

    running = [row for row in report["hotFunctions"] if row["kind"] not in ("blocked", "io")]
    named = [row for row in running if row["function"] and "+0x" not in row["function"]
             and not row["function"].startswith("(") and row["numSamples"] >= LEAST_SAMPLES
             and is_compiled(row)]
    for row in named[:1]:
        yield compare(row, row["function"], sum(each.function == row["function"]
                                                for each in samples))
    # A library's time includes its waits, which perf does not see.
    libraries = [row for row in report["hotLibraries"]
                 if is_compiled(row) and row["numSamples"] >= LEAST_SAMPLES]
    for row in libraries[:1] if report["hotFunctions"][0] in running else []:
        yield compare(row, row["library"], sum(library_of(each.module) == library_of(row["module"])
                                               for each in samples))
