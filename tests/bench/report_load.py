"""Time and peak memory of talp-report against the size of a report, at two sizes."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Callable, Iterator

from common import Setup, print_table

RANKS = 10_000
REGIONS = ["Global"] + [f"region {number:02}" for number in range(99)]
RANKS_PER_NODE = 100
ELAPSED_NS = 3_600_000_000_000
# A process record's keys in JSON, and its columns in CSV.
FIELDS = {
    "rank": "Rank", "pid": "PID", "nodeId": "NodeId", "hostname": "Hostname", "cpuset": "CpuSet",
    "numCpus": "NumCpus", "avgCpus": "AvgCpus", "cycles": "Cycles", "instructions": "Instructions",
    "numMeasurements": "NumMeasurements", "numResets": "NumResets", "numMpiCalls": "NumMpiCalls",
    "numOmpParallels": "NumOmpParallels", "numOmpTasks": "NumOmpTasks",
    "elapsedTime": "ElapsedTime", "usefulTime": "UsefulTime", "mpiTime": "MPITime",
    "ompLoadImbalanceTime": "OMPLoadImbalance", "ompSchedulingTime": "OMPSchedulingTime",
    "ompSerializationTime": "OMPSerializationTime"}


def records(ranks: int) -> Iterator[tuple[object, ...]]:
    for rank in range(ranks):
        node, cpu = divmod(rank, RANKS_PER_NODE)
        mpi = ELAPSED_NS // 1000 * (rank * 7919 % 500)
        yield (rank, 1000 + rank, node, f'"node{node}"', f'"{cpu}"', 1, 1.0, 0, 0, 1000, 0, 123456,
               0, 0, ELAPSED_NS, ELAPSED_NS - mpi, mpi, 0, 0, 0)


def write_json(out: IO[str], ranks: int) -> None:
    template = "      {\n" + ",\n".join(f'        "{key}": %s' for key in FIELDS) + "\n      }"
    body = ",\n".join(template % record for record in records(ranks))
    out.write('{\n  "dlbVersion": "3.5.0",\n  "Process": {')
    for number, region in enumerate(REGIONS):
        out.write(f'{"," if number else ""}\n    "{region}": [\n{body}\n    ]')
    out.write("\n  }\n}\n")


def write_csv(out: IO[str], ranks: int) -> None:
    rows = [",".join(map(str, record)) for record in records(ranks)]
    out.write(",".join(["Region", *FIELDS.values()]) + "\n")
    for region in REGIONS:
        out.writelines(f'"{region}",{row}\n' for row in rows)


@dataclass
class Load:
    file_mb: float
    cpu_s: float
    peak_mb: float


def measure(program: Path, write: Callable[[IO[str], int], None], ranks: int) -> Load:
    with tempfile.NamedTemporaryFile("w") as file:
        write(file.file, ranks)
        file.flush()
        with subprocess.Popen([program, file.name], stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            shown = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status or f"{ranks} MPI ranks" not in shown:
            raise SystemExit(f"talp-report did not show a run of {ranks} ranks")
        return Load(os.path.getsize(file.name) / 1e6, usage.ru_utime + usage.ru_stime,
                    usage.ru_maxrss * 1024 / 1e6)


def section(setup: Setup) -> None:
    rows = []
    for name, write in ("JSON", write_json), ("CSV", write_csv):
        small, large = (measure(setup.talp_report, write, ranks) for ranks in (RANKS // 4, RANKS))
        rows.append([name, f"{large.file_mb:.0f}", f"{large.cpu_s:.1f}", f"{large.peak_mb:.0f}",
                     f"{large.cpu_s / small.cpu_s:.1f}×", f"{large.peak_mb / small.peak_mb:.1f}×"])
    print_table(f"`talp-report` on {RANKS:,} ranks × {len(REGIONS)} regions",
                ["Format", "File, MB", "CPU, s", "Peak, MB", "Time against a quarter of the ranks",
                 "Memory against a quarter"], rows)
