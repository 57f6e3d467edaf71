"""What the MPI tests share. Their programs time their own work and print it as lines of JSON."""

import json

import pytest

from harness import MS, TIME_LIMIT_S, run

# What a busy machine may add between a program's reading of the clock and ours.
SLACK_MS = 40


def plan_program(talp, mpi, api=False):
    flags = ["-DWITH_API"] if api else []
    return talp.compile("mpi/plan.c", *flags, mpi=mpi, link=api)


def run_mixed(mpi, folder, prefixes, command, time_limit_s=TIME_LIMIT_S):
    """Starts one rank for each prefix."""
    words = [*mpi.launcher(1), *prefixes[0], *command]
    for prefix in prefixes[1:]:
        words += [":", "-n", 1, *prefix, *command]
    return run(words, cwd=folder, time_limit_s=time_limit_s)


def printed(result, key):
    """The printed records that have this key, in its order."""
    # Ranks may write a newline apart from its line.
    lines = result.stdout.replace("}{", "}\n{").splitlines()
    records = [json.loads(line) for line in lines if line.startswith("{")]
    return sorted((record for record in records if key in record), key=lambda record: record[key])


def worked_ms(result):
    """For each rank, the time of each piece of its work."""
    by_rank = {}
    for record in printed(result, "worked"):
        by_rank.setdefault(record["worked"], []).append(record["ms"])
    return list(by_rank.values())


def near_ms(ms):
    return pytest.approx(ms * MS, abs=SLACK_MS * MS)


def useful_by_rank(report, region="Global"):
    return [row["usefulTime"] for row in report["Process"][region]]


def calls_by_function(report):
    """Checks on the way that the sites, the functions, the categories and Global all agree."""
    whole = report["Application"]["Global"]
    for table in ("mpiCallSites", "mpiFunctions", "mpiCategories"):
        assert sum(row["numMpiCalls"] for row in report[table]) == whole["numMpiCalls"], table
        assert (sum(row["time"] for row in report[table])
                == sum(row["time"] for row in report["mpiCallSites"])), table
    return {row["function"]: row["numMpiCalls"] for row in report["mpiFunctions"]}


def once_each(names, ranks=2):
    return {f"MPI_{name}": ranks for name in names.split()}
