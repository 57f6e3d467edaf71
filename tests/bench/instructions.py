"""Counts talp's instructions per event with callgrind, which a busy machine does not disturb."""

import tempfile
from pathlib import Path
from typing import Sequence

from common import Figures, Setup


def instructions_in_talp(dump: Path) -> int:
    total, is_ours, is_inclusive = 0, False, False
    for line in dump.read_text().splitlines():
        if line.startswith("ob="):
            is_ours = "libtalp.so" in line
        elif is_ours and line[:1].isdigit() and not is_inclusive:
            total += sum(map(int, line.split()[1:]))
        is_inclusive = line.startswith("calls=")
    return total


def fewest_instructions(setup: Setup, launcher: Sequence[object], program: Path,
                        all_threads: bool = False) -> Figures:
    """Given the argument `count`, the program makes each batch within `count_instructions`, and
    then prints `name events`. The batch with the fewest counts, since others also hold a first
    use, a recorded window or a snapshot."""
    dumps = Path(tempfile.mkdtemp(dir=setup.scratch)) / "dump"
    lines = setup.run([
        *launcher, "valgrind", "--tool=callgrind",
        f"--{'zero-before' if all_threads else 'toggle-collect'}=count_instructions",
        "--dump-after=count_instructions", "--compress-strings=no", "--compress-pos=no",
        f"--callgrind-out-file={dumps}", program, "count"]).splitlines()
    fewest: Figures = {}
    for at, (name, events) in enumerate(map(str.split, lines), 1):
        each = instructions_in_talp(Path(f"{dumps}.{at}")) / int(events)
        fewest[name] = min(each, fewest.get(name, each))
    return fewest
