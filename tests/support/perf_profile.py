"""A job's profile by perf, and talp's share of it. Wall times are too noisy to resolve that."""

import math
import re
import subprocess
from itertools import takewhile
from pathlib import Path
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from harness import Words, run

HZ = 2_153  # far from any multiple of the kernel's ticks, at which talp takes its samples
MARGIN_S = 0.05  # at each end of Global, which may hold talp's own start and end
LAUNCHERS = ("mpirun", "perf", "time")
FRAME = re.compile(r"^\t *([0-9a-f]+) (.*) \((.*)\)$", re.M)
KERNEL_BEGINS = 1 << 63
STACK_BYTES = 1_024  # enough to get from the C library to its caller
CODE, KERNEL, THREADS = PLACES = ("On the program's threads", "In the kernel, for those",
                                  "Own threads and helpers")
MPI = "MPI and OpenMP"
OURS = re.compile(r"/(libtalp\.so[.\d]*|mpi-\w+\.so)$")
C_LIBRARY = re.compile(r"/(libc|libpthread|ld)[.-][^/]*$|^\[vdso")
# The sampler's timers and signals cost the kernel time in whatever code they interrupt.
TIMER_WORK = re.compile(r"posix_cpu_timer|posix_timer|arch_do_signal|do_notify_resume|rt_sigreturn")
# Source files. What the wrappers call in the C library is the program's own call.
WRAPPERS = re.compile(r"/src/(sources/io/(wrappers|streams|dprintf|functions)|job/blocking)\.")
ACCOUNT_FILES = re.compile(r"/src/(sources/(account|history|io|resources|sampling)/"
                           r"|core/stretch|job/blocking)")
MPI_FILES = re.compile(r"/(mpi/(trace/|plugin/)?|ompt/|src/sources/trace/)\w+\.\w+$")


class Frame(NamedTuple):
    address: str
    function: str
    module: str


class Sample(NamedTuple):
    time: float
    pid: int
    thread: str
    kernel: List[Frame]  # innermost first
    user: List[Frame]


def record_words(folder: Path) -> Words:
    """perf keeps a process's mappings across exec, and often cannot unwind from a C library that it
    knows at two places. Without random addresses, the new mappings replace the old ones."""
    return ["setarch", "-R", "perf", "record", "--quiet", "--no-buildid", "--no-buildid-cache",
            "-e", "cpu-clock", "-F", HZ, "--call-graph", f"dwarf,{STACK_BYTES}",
            "-o", folder / "perf.data"]


def read_samples(folder: Path) -> Iterator[Sample]:
    """Without the launcher's."""
    script = run(["perf", "script", "-i", folder / "perf.data", "--no-inline", "-F",
                  "comm,pid,time,ip,sym,dso"]).stdout
    for text in script.split("\n\n"):
        head, _, lines = text.strip().partition("\n")
        if head and not head.startswith(LAUNCHERS):
            thread, pid, moment = head.rstrip(": ").rsplit(None, 2)
            frames = [Frame(*found) for found in FRAME.findall(lines)]
            kernel = list(takewhile(lambda frame: int(frame.address, 16) >= KERNEL_BEGINS, frames))
            yield Sample(float(moment), int(pid), thread, kernel, frames[len(kernel):])


def global_span(samples: Sequence[Sample], report: Any) -> Tuple[float, float]:
    """On perf's clock. A report without process records is that of all processes."""
    pids = {row["pid"] for row in report["processes"]}
    begin = min(each.time for each in samples if each.pid in pids or not pids)
    begin += report["job"]["startupTime"] / 1e9
    return begin, begin + report["Application"]["Global"]["elapsedTime"] / 1e9


def source_files(samples: Sequence[Sample]) -> Dict[Frame, str]:
    """Of the function, not of what was inlined into it, for each frame in talp's libraries."""
    ours = {frame for sample in samples for frame in sample.user if OURS.search(frame.module)}
    files = {}
    for module in {frame.module for frame in ours}:
        frames = [frame for frame in ours if frame.module == module]
        answers = subprocess.run(["addr2line", "-a", "-i", "-e", module], check=True, text=True,
                                 input="\n".join(frame.address for frame in frames),
                                 stdout=subprocess.PIPE).stdout
        for frame, lines in zip(frames, re.split(r"(?m)^0x\w+$", answers)[1:]):
            files[frame] = lines.splitlines()[-1].rpartition(":")[0]
    return files


def part_of(sample: Sample, files: Dict[Frame, str]) -> Optional[str]:
    """MPI, the account's place, or None for the application's own."""
    if sample.thread.startswith("talp-"):
        return MPI if sample.thread == "talp-replay" else THREADS
    if any(TIMER_WORK.search(frame.function) for frame in sample.kernel):
        return KERNEL
    callers = [frame for frame in sample.user if not C_LIBRARY.search(frame.module)]
    ours = [files[frame] for frame in takewhile(files.__contains__, callers)]
    if not ours or (sample.user[0] not in files and WRAPPERS.search(ours[0])):
        return None
    if any(map(MPI_FILES.search, ours)) and not any(map(ACCOUNT_FILES.search, ours)):
        return MPI
    return KERNEL if sample.kernel else CODE


class Cost(NamedTuple):
    fixed_s: float  # the CPU time of talp's start and report
    running: List[Tuple[float, Optional[str]]]  # the time and part of each sample between them
    all_s: float  # the job's CPU time

    def share(self, *parts: str, since: float = 0, first_s: float = math.inf) -> float:
        """Of these parts or of all, from a fraction of the run on, or in its first seconds."""
        began, length = self.running[0][0], self.running[-1][0] - self.running[0][0]
        chosen = [part for moment, part in self.running
                  if since * length <= moment - began <= first_s]
        return sum(part in (parts or (MPI, *PLACES)) for part in chosen) / len(chosen)

    @property
    def error(self) -> float:
        """The standard error of share()."""
        return float((self.share() / len(self.running)) ** 0.5)


def cost_of(samples: Sequence[Sample], report: Any) -> Cost:
    files = source_files(samples)
    begin, end = global_span(samples, report)
    parts = [(sample.time, part_of(sample, files)) for sample in samples]
    running = [each for each in parts if begin + MARGIN_S < each[0] < end - MARGIN_S]
    fixed = sum(bool(part) for _, part in parts) - sum(bool(part) for _, part in running)
    return Cost(fixed / HZ, running, len(samples) / HZ)
