"""Time and peak memory of talp-report query on a generated trace, beside cali-query's."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from typing import IO

from common import Setup, print_table

TRACE_MB = 100
KERNELS = 20
# Name, type and properties. Attribute number k has the id 101 + 2k.
ATTRIBUTES = [("region", 3, 276), ("loop", 3, 276), ("event.begin#region", 3, 84),
              ("event.end#region", 3, 84), ("iteration#main loop", 1, 21),
              ("time.offset.ns", 2, 85), ("time.duration.ns", 2, 2133), ("region.count", 2, 2133)]
ITERATION = r"iteration#main\ loop"
PROFILE = "select *,count(),sum(time.duration.ns) group by path format json"
QUERIES = {
    "profile": PROFILE,
    "tree": "select count(),sum(time.duration.ns) group by path format tree",
    "iterations": f"select {ITERATION},sum(time.duration.ns) group by {ITERATION} format table",
    "filter": "select * where region=kernel7,time.duration.ns>90000 format expand",
    "all as json": "select * format json",
    "all as cali": "select * format cali",
    "all as table": "select * format table",
    "all as split": "select * format json-split",
    "sorted table": "select region,time.duration.ns order by time.duration.ns desc format table",
}


def write_trace(out: IO[str], size: int) -> int:
    """A loop that calls each kernel once an iteration. Returns the number of records."""
    for number, (name, kind, properties) in enumerate(ATTRIBUTES):
        first = 100 + 2 * number
        out.write(f"__rec=node,id={first},attr=10,data={properties},parent={kind}\n"
                  f"__rec=node,id={first + 1},attr=8,data={name},parent={first}\n")
    out.write("__rec=node,id=200,attr=101,data=main\n"
              "__rec=node,id=201,attr=103,data=main loop,parent=200\n")
    begins = range(300, 300 + 3 * KERNELS, 3)
    for kernel, begin in enumerate(begins):
        out.write(f"__rec=node,id={begin},attr=105,data=kernel{kernel},parent=201\n"
                  f"__rec=node,id={begin + 1},attr=101,data=kernel{kernel},parent=201\n"
                  f"__rec=node,id={begin + 2},attr=107,data=kernel{kernel},parent={begin + 1}\n")
    iteration = now = 0
    while out.tell() < size:
        for begin in begins:
            spent = 1000 + (iteration * 7919 + begin * 104729) % 100_000
            now += 250 + spent
            out.write(f"__rec=ctx,ref={begin},attr=109=111=113,data={iteration}={now - spent}=250\n"
                      f"__rec=ctx,ref={begin + 2},attr=109=115=111=113,"
                      f"data={iteration}=1={now}={spent}\n")
        iteration += 1
    out.flush()
    return 2 * KERNELS * iteration


@dataclass
class Cost:
    cpu_s: float
    peak_mb: float


def measure(command: list[str]) -> Cost:
    """The peak is never below this interpreter's, which a child inherits."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def profile_of(program: list[str], trace: str) -> dict[str, tuple[int, int]]:
    shown = subprocess.run([*program, "-q", PROFILE, trace], stdout=subprocess.PIPE, check=True)
    return {row["path"]: (row["count"], row["sum#time.duration.ns"])
            for row in json.loads(shown.stdout)}


def section(setup: Setup) -> None:
    ours = [str(setup.talp_report), "query"]
    peers = [[str(setup.caliper / "bin/cali-query")]] if setup.caliper else []
    rows = []
    with tempfile.NamedTemporaryFile("w", suffix=".cali") as trace:
        records = write_trace(trace.file, TRACE_MB * 1_000_000)
        profile = profile_of(ours, trace.name)
        if sum(count for count, _ in profile.values()) != records:
            raise SystemExit(f"talp-report query did not count {records} records")
        if any(profile_of(peer, trace.name) != profile for peer in peers):
            raise SystemExit("talp-report query and cali-query disagree")
        for name, query in QUERIES.items():
            cost, *others = (measure([*each, "-q", query, trace.name]) for each in (ours, *peers))
            rows.append([name, f"{cost.cpu_s:.2f}", f"{cost.peak_mb:.0f}",
                         *(f"{cost.cpu_s / other.cpu_s:.2f}×" for other in others)])
    print_table(f"`talp-report query` on a trace of {TRACE_MB} MB",
                ["Query", "CPU, s", "Peak, MB", *["Time against `cali-query`"] * len(peers)], rows)
