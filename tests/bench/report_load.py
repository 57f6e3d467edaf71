#!/usr/bin/python3
"""Time and peak memory of talp-report against the size of a report, at two sizes."""

import argparse
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Callable, Iterator

CHECKOUT = Path(__file__).resolve().parents[2]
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
    wall_s: float
    peak_mb: float


def measure(program: Path, write: Callable[[IO[str], int], None], ranks: int) -> Load:
    with tempfile.NamedTemporaryFile("w") as file:
        write(file.file, ranks)
        file.flush()
        start = time.monotonic()
        with subprocess.Popen([program, file.name], stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            shown = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status or f"{ranks} MPI ranks" not in shown:
            raise SystemExit(f"talp-report did not show a run of {ranks} ranks")
        return Load(os.path.getsize(file.name) / 1e6, usage.ru_utime + usage.ru_stime,
                    time.monotonic() - start, usage.ru_maxrss * 1024 / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build")
    parser.add_argument("--ranks", type=int, default=10_000, help="of the larger report")
    options = parser.parse_args()
    program = options.build / "src" / "report" / "talp-report"

    print(f"talp-report on process records of {len(REGIONS)} regions")
    print("format  ranks  file MB   CPU s  wall s  peak MB  peak/file")
    for name, write in ("json", write_json), ("csv", write_csv):
        loads = []
        for ranks in options.ranks // 4, options.ranks:
            load = measure(program, write, ranks)
            loads.append(load)
            print(f"{name:6} {ranks:6} {load.file_mb:8.0f} {load.cpu_s:7.1f} {load.wall_s:7.1f} "
                  f"{load.peak_mb:8.0f} {load.peak_mb / load.file_mb:10.2f}", flush=True)
        small, large = loads
        print(f"{name}: {large.file_mb / small.file_mb:.2f}x the file takes "
              f"{large.cpu_s / small.cpu_s:.2f}x the time and "
              f"{large.peak_mb / small.peak_mb:.2f}x the memory")


if __name__ == "__main__":
    main()
