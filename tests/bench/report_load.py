"""Time and peak memory of talp-report against the size of a report, at two sizes."""

import csv
import json
import multiprocessing
import os
import subprocess
import tempfile
from dataclasses import dataclass
from typing import IO, Any, Callable, Dict, Iterator, List

import scale
from common import Setup, mpirun, print_table

RANKS = 10_000
REGIONS = 100
RANKS_PER_NODE = 100
ELAPSED_NS = 3_600_000_000_000
PLACEHOLDER = "all ranks"

Record = Dict[str, Any]


@dataclass
class Sample:
    """What the library wrote for one rank. A large report repeats it with other figures."""
    report: Record
    columns: List[str]


def sample_of(setup: Setup) -> Sample:
    program = scale.program_for(setup, setup.talp)
    for flags in "all --talp-output-file=one.json", "process --talp-output-file=one.csv":
        tool = setup.talp.with_flags(f"--talp-summary={flags}")
        setup.run([*mpirun(1), *tool.words(), program, REGIONS - 1])
    with open(setup.scratch / "one.csv", newline="") as rows:
        return Sample(json.loads((setup.scratch / "one.json").read_text()), next(csv.reader(rows)))


def figures(rank: int) -> Record:
    """Of an hour of MPI and file I/O. Each differs from rank to rank, so each takes memory."""
    node, cpu = divmod(rank, RANKS_PER_NODE)
    spread = rank * 7919 % 499
    elapsed = ELAPSED_NS - spread
    mpi = elapsed // 1000 * spread
    parts = {key: 1_000_000_007 + spread
             for key in ("ioTime", "systemTime", "blockedTime", "runQueueTime")}
    return {"rank": rank, "pid": 1000 + rank, "nodeId": node, "hostname": f"node{node}",
            "cpuset": str(cpu), "numMeasurements": 1000 + spread, "numMpiCalls": 123_456 + spread,
            "elapsedTime": elapsed, "timeInGlobal": elapsed, "usefulTime": elapsed - mpi,
            "mpiTime": mpi, "usefulComputeTime": elapsed - mpi - sum(parts.values()), **parts,
            "bytesRead": 10**9 + rank, "bytesWritten": 10**9 + rank, "numIoCalls": 1000 + spread}


def repeated(record: Record, ranks: int) -> Iterator[Record]:
    for own in map(figures, range(ranks)):
        yield {key: own.get(key, value) for key, value in record.items()}


def write_json(out: IO[str], sample: Sample, ranks: int) -> None:
    report = dict(sample.report)
    records = list(repeated(report["Process"]["Global"][0], ranks))
    nodes = [records[at:at + RANKS_PER_NODE] for at in range(0, ranks, RANKS_PER_NODE)]
    totals = {key: sum(record[key] for record in records) for key in figures(0)
              if key.endswith("Time") or key.startswith(("num", "bytes"))}
    totals.update(numCpus=ranks, numMpiRanks=ranks, numProcesses=ranks, numNodes=len(nodes),
                  worldSize=ranks, elapsedTime=ELAPSED_NS, maxOutsideMpiProc=ELAPSED_NS)

    def of_job(record: Record) -> Record:
        return {key: totals.get(key, value) for key, value in record.items()}

    report.update(
        run=of_job(report["run"]), resources=of_job(report["resources"]),
        Application={name: of_job(region) for name, region in report["Application"].items()},
        processes=list(repeated(report["processes"][0], ranks)),
        node=[{**report["node"][0], "id": str(number),
               "process": [{"id": record["pid"], "usefulTime": record["usefulTime"],
                            "mpiTime": record["mpiTime"]} for record in node]}
              for number, node in enumerate(nodes)],
        Process=dict.fromkeys(report["Process"], PLACEHOLDER))
    listed = json.dumps(records, indent=2).replace("\n", "\n    ")
    first, *others = json.dumps(report, indent=2).split(f'"{PLACEHOLDER}"')
    out.write(first)
    for text in others:
        out.writelines((listed, text))


def write_csv(out: IO[str], sample: Sample, ranks: int) -> None:
    """A column has the name of its key but for case, and for DLB's short names of OpenMP times."""
    rows = []
    for record in repeated(sample.report["Process"]["Global"][0], ranks):
        cells = {key.lower(): json.dumps(value) for key, value in record.items()}
        rows.append(",".join(cells.get(name.lower()) or cells[f"{name.lower()}time"]
                             for name in sample.columns[1:]))
    out.write(",".join(sample.columns) + "\n")
    for region in sample.report["Process"]:
        out.writelines(f'"{region}",{row}\n' for row in rows)


@dataclass
class Load:
    file_mb: float
    cpu_s: float
    peak_mb: float


def measure(setup: Setup, write: Callable[[IO[str], Sample, int], None], sample: Sample,
            ranks: int) -> Load:
    with tempfile.NamedTemporaryFile("w") as file:
        def fill() -> None:
            write(file.file, sample, ranks)
            file.flush()

        # Apart, since talp-report would inherit this process's peak memory.
        writer = multiprocessing.get_context("fork").Process(target=fill)
        writer.start()
        writer.join()
        if writer.exitcode:
            raise SystemExit(f"cannot write a report of {ranks} ranks")
        with subprocess.Popen([setup.talp_report, file.name], stdout=subprocess.PIPE,
                              text=True) as process:
            assert process.stdout
            shown = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status or f"{ranks} MPI ranks" not in shown:
            raise SystemExit(f"talp-report did not show a run of {ranks} ranks")
        return Load(os.path.getsize(file.name) / 1e6, usage.ru_utime + usage.ru_stime,
                    usage.ru_maxrss * 1024 / 1e6)


def section(setup: Setup) -> None:
    sample = sample_of(setup)
    rows = []
    for name, write in ("JSON", write_json), ("CSV", write_csv):
        small, large = (measure(setup, write, sample, ranks) for ranks in (RANKS // 4, RANKS))
        rows.append([name, f"{large.file_mb:,.0f}", f"{large.cpu_s:.1f}", f"{large.peak_mb:.0f}",
                     f"{large.cpu_s / small.cpu_s:.1f}×", f"{large.peak_mb / small.peak_mb:.1f}×"])
    print_table(f"`talp-report` on {RANKS:,} ranks × {REGIONS} regions",
                ["Format", "File, MB", "CPU, s", "Peak, MB", "Time against a quarter of the ranks",
                 "Memory against a quarter"], rows)
