"""For each application: what its own timers say, and what a default run must find."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, List

from witnesses import Agreement

# From the run's folder, its stdout and talp-report's JSON.
Timers = Callable[[Path, str, Any], Iterator[Agreement]]


def no_timers(_folder: Path, _output: str, _report: Any) -> Iterator[Agreement]:
    return iter(())


@dataclass(frozen=True)
class Truth:
    kind: str  # of first_finding; "" for any
    function: str = ""  # a pattern for that finding's function, or for where the computing is
    timers: Timers = no_timers
    more: Callable[[Any], bool] = lambda _: True

    def errors(self, report: Any) -> List[str]:
        diagnosis = report["diagnosis"]
        first = first_finding(report)
        errors = []
        if self.kind and first.get("kind") != self.kind:
            errors.append(f"the first finding is not {self.kind}")
        if diagnosis["verdict"] == "unknown":
            errors.append("there is no verdict")
        place = f"{first.get('function')} {first.get('who')}"
        if not re.search(self.function, place if self.kind else diagnosis["computing"] or ""):
            errors.append(f"it does not name {self.function}")
        if not self.more(report):
            errors.append(f"not so: {self.more.__doc__}")
        return errors


def first_finding(report: Any) -> Any:
    """Start-up weighs much only because the runs are short. Waits for a CPU depend on what else
    runs, as perf and the launcher do, and the price of page faults on the machine."""
    return next((each for each in report["diagnosis"]["findings"]
                 if each["kind"] not in ("startup", "placement", "systemTime")), {})


def number(pattern: str, text: str) -> float:
    found = re.findall(pattern, text, re.M)
    assert found, f"the application printed nothing like {pattern}"
    return float(found[-1])


def whole(report: Any) -> Any:
    return report["Application"]["Global"]


def seconds(report: Any) -> float:
    return float(whole(report)["elapsedTime"] / 1e9)


def lammps_timers(_: Path, output: str, report: Any) -> Iterator[Agreement]:
    """Its table has the least, the mean and the greatest time of a rank."""
    loop = number(r"^Loop time of (\S+)", output)
    yield Agreement("own", "loop", loop / seconds(report), 1)
    (pair,) = (row for row in report["hotFunctions"] if "PairLJCut::compute" in row["function"])
    mean = pair["time"] / 2e9 / seconds(report)
    yield Agreement("own", "Pair", number(r"^Pair *\|[^|]*\| *(\S+)", output) / seconds(report),
                    mean, round(pair["numSamples"] / mean))


def openfoam_timers(_: Path, output: str, report: Any) -> Iterator[Agreement]:
    """ExecutionTime is the first rank's CPU time after MPI_Init. talp does not say how much of
    the time in file calls was on a CPU, so it gives a range."""
    (queue,) = (row for row in report["disturbances"] if row["cause"] == "runQueue")
    most = queue["maxTimePerCpu"]
    queued = queue["cpuTime"] - most if queue["maxTimePerCpuRank"] else most
    first = report["Process"]["Global"][0]
    # The disturbance lacks what a hypervisor takes, and runQueueTime the waits inside MPI.
    running = first["elapsedTime"] - first["blockedTime"] - max(queued, first["runQueueTime"])
    theirs = 1e9 * number(r"^ExecutionTime = (\S+)", output)
    nearest = min(max(theirs, running - first["ioTime"]), running)
    yield Agreement("own", "ExecutionTime", 1, nearest / theirs)


def gromacs_timers(folder: Path, _: str, report: Any) -> Iterator[Agreement]:
    log = (folder / "md.log").read_text()
    wall = number(r"^ +Time: +\S+ +(\S+)", log)
    # Its tables give the seconds of the one rank that does each task.
    waits = sum(float(time) for time in re.findall(
        r"^ (?:PME wait for PP|Wait \+ Recv\. PME F)\D+(?:\d+ +){0,3}(\d+\.\d+) ", log, re.M))
    bill = report["job"]["bill"]
    ours = bill["mpiLoadImbalance"] + bill["mpiCommunication"] + bill["spinning"]
    samples = 0 if report["run"]["numMpiRanks"] else sum(
        row["numSamples"] for row in report["hotLibraries"])
    yield Agreement("own", "waiting", waits / (2 * wall), ours / 2e9 / seconds(report), samples)


def cp2k_timers(_: Path, output: str, report: Any) -> Iterator[Agreement]:
    total = number(r"^ CP2K +1 +1\.0 .* (\S+)$", output)
    yield Agreement("own", "total", total / seconds(report), 1)


def hpcc_timers(folder: Path, _: str, report: Any) -> Iterator[Agreement]:
    """RandomAccess consists of these calls, and of the updates that come before them."""
    text = (folder / "hpccoutf.txt").read_text()
    theirs = sum(number(rf"^MPIRandomAccess{name}_time=(\S+)", text) for name in ("", "_LCG"))
    ours = sum(row["time"] + row["computeTime"] for row in report["mpiCallSites"]
               if row["function"] in ("MPI_Testany", "MPI_Test", "MPI_Waitany"))
    yield Agreement("own", "RandomAccess", theirs / seconds(report), ours / 2e9 / seconds(report))


def places_are_in_the_solver(report: Any) -> bool:
    """no finding's place is in Pstream"""
    places = (each["place"] or "" for each in report["diagnosis"]["findings"])
    # What follows "via" is the wrapper that the place has passed over.
    return not any("Pstream" in place.split(" via ")[0] for place in places)


def output_is_most_of_it(report: Any) -> bool:
    """output takes over half of the run"""
    return bool(first_finding(report).get("gainTime", 0) > whole(report)["elapsedTime"] / 2)


def names_its_debug_package(report: Any) -> bool:
    """it names the serial functions, or the package that would"""
    return bool(first_finding(report).get("function")) or "cp2k-dbgsym" in str(report["hotNotes"])


def work_between_polls_computes(report: Any) -> bool:
    """most of the useful time is computing"""
    return bool(whole(report)["usefulComputeTime"] > 0.7 * whole(report)["usefulTime"])


def has_bytes_and_no_kernel_time(report: Any) -> bool:
    """MPI-IO has bytes, and its kernel time is not useful time"""
    written = sum(row["bytes"] or 0 for row in report["mpiFunctions"] if "write" in row["function"])
    return written > 0 and whole(report)["systemTime"] < 0.25 * whole(report)["usefulTime"]


def is_half_balanced(report: Any) -> bool:
    """load balance is 0.5"""
    return bool(abs(whole(report)["mpiLoadBalance"] - 0.5) <= 0.05)


def holds_two_cpus(report: Any) -> bool:
    """it holds 2 CPUs"""
    return bool(report["job"]["allocatedCpus"] == 2)


def children_did_the_work(report: Any) -> bool:
    """it holds 2 CPUs, and its children's time is most of theirs"""
    return holds_two_cpus(report) and report["job"]["childCpuTime"] > report["job"]["wallTime"]


TRUTHS = {
    "lammps-half": Truth("imbalanceWithinNodes", "PairLJCut::compute", lammps_timers),
    "lammps-dump": Truth("fileIo", "Dump", lammps_timers, output_is_most_of_it),
    "openfoam": Truth("transfer", "", openfoam_timers, places_are_in_the_solver),
    "openfoam-output": Truth("fileIo", "write", openfoam_timers, output_is_most_of_it),
    "gromacs-pme": Truth("imbalanceWithinNodes", "nbnxm_kernel", gromacs_timers),
    "gromacs-threads": Truth("spinning", "tMPI_", gromacs_timers, holds_two_cpus),
    "cp2k": Truth("serialCode", "cp2k|lib", cp2k_timers, names_its_debug_package),
    "hpcc": Truth("polling", "MPI_Testany", hpcc_timers, work_between_polls_computes),
    "h5py": Truth("mpiIo", "MPI_File_write", more=has_bytes_and_no_kernel_time),
    "mpi4py-futures": Truth("imbalanceWithinNodes", more=is_half_balanced),
    "numpy": Truth("", "dgemm", more=holds_two_cpus),
    "multiprocessing": Truth("", more=children_did_the_work),
}
