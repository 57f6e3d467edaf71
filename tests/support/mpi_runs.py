"""What the MPI tests share. Their programs time their own work and print it as lines of JSON."""

import json

from harness import TIME_LIMIT_S, run
from region_checks import assert_within


def stopwatch(talp, mpi, *flags):
    """The compiler's flags that put mpi/stopwatch.c between talp and a program's MPI."""
    library = talp.compile("mpi/stopwatch.c", "-shared", "-fPIC", "-ldl", *flags, mpi=mpi)
    return ["-Wl,--push-state,--no-as-needed", library, "-Wl,--pop-state"]


def plan_program(talp, mpi, api=False, timed=False):
    flags = [*(["-DWITH_API"] if api else []), *(stopwatch(talp, mpi) if timed else [])]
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


def stopwatch_ms(result, key="outside"):
    return [record[key] for record in printed(result, "stopwatch")]


def useful_by_rank(report, region="Global"):
    return [row["usefulTime"] for row in report["Process"][region]]


def check_useful(report, result, least=None, most=None):
    """Each rank's useful time is at least its work, and at most its time outside MPI's waits."""
    least = least or [sum(pieces) for pieces in worked_ms(result)]
    most = most or stopwatch_ms(result)
    useful = useful_by_rank(report)
    assert len(useful) == len(least) == len(most)
    for ns, limits in zip(useful, zip(least, most)):
        assert_within(ns, limits)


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
