"""The verdict by job efficiency, the bill and its findings, for jobs that are known on paper."""

import csv
import io
import random
import re

import pytest

from harness import MS
from report_files import Report, barrier, cells, divided, rank, write_job, write_run

pytestmark = pytest.mark.quick

MIB = 1 << 20


@pytest.fixture
def report(talp):
    return Report(talp)


@pytest.fixture
def diagnose(report, tmp_path):
    def judge(regions, *words, **job):
        return report.json(write_job(tmp_path / "run.json", regions, **job), *words)["diagnosis"]
    return judge


def gains(diagnosis):
    return [(finding["kind"], round(finding["gainTime"] / MS)) for finding in diagnosis["findings"]]


def alone(work, **parts):
    return [divided(rank(work), **parts)]


def file(name, time, calls, written=0, read=0, rank=0, **keys):
    return {"pattern": re.sub(r"\d+", "#", name), "name": name, "time": time * MS,
            "maxTime": time * MS, "maxTimeRank": rank, "numIoCalls": calls, "numFiles": 1,
            "bytesWritten": written, "bytesRead": read, "numMetadataCalls": 0, "metadataTime": 0,
            "syncTime": 0, "backgroundTime": 0, **keys}


@pytest.mark.parametrize("part, kind", [("io", "fileIo"), ("blocked", "blocked"),
                                        ("system", "systemTime"), ("queued", "placement")])
def test_each_part_of_useful_time_has_its_finding(diagnose, part, kind):
    diagnosis = diagnose(alone(2000, **{part: 1500}))
    assert (diagnosis["verdict"], diagnosis["efficiency"]) == ("inefficient", 0.25)
    assert gains(diagnosis) == [(kind, 1500)]


@pytest.mark.parametrize("io_ms, verdict, found", [
    (19, "healthy", False), (20, "healthy", True), (200, "healthy", True),
    (210, "inefficient", True)])
def test_a_healthy_run_lists_findings_from_2_percent(diagnose, io_ms, verdict, found):
    diagnosis = diagnose(alone(1000, io=io_ms))
    assert (diagnosis["verdict"], gains(diagnosis)) == (verdict, [("fileIo", io_ms)] * found)


@pytest.mark.parametrize("estimated, bound", [(0, ""), (900000, "at least ")])
def test_files_that_were_named_by_samples_are_a_lower_bound(diagnose, estimated, bound):
    files = [file("/in/a1", 1500, 1000000, numFiles=500, numMetadataCalls=1000000,
                  metadataTime=1500 * MS, numEstimatedCalls=estimated)]
    (finding,) = diagnose(alone(2000, io=1500), tables={"files": files})["findings"]
    assert f"/in/a1 and {bound}499 more like it" in finding["who"]
    assert f"looking up {bound}500 files" in finding["evidence"]


def test_one_thread_on_16_cpus(diagnose):
    diagnosis = diagnose(alone(1600), allocatedCpus=16, allocatedBy="slurm")
    assert (diagnosis["efficiency"], gains(diagnosis)) == (1 / 16, [("unusedCpus", 1500)])
    (finding,) = diagnosis["findings"]
    assert "15.0 of the job's 16 CPUs on n0" in finding["who"]
    assert finding["advice"].startswith("Ask for 1 CPU,")


def test_unused_cpus_hide_no_other_finding(diagnose):
    diagnosis = diagnose(alone(1280, io=640), allocatedCpus=128, allocatedBy="slurm")
    assert gains(diagnosis) == [("unusedCpus", 1270), ("fileIo", 5)]
    unused, files = diagnosis["findings"]
    assert "as the job runs now, it is 640 ms." in files["evidence"]
    assert "runs now" not in unused["evidence"]


@pytest.mark.parametrize("parts, verdict, found", [
    ({}, "unknown", []), ({"system": 8}, "unknown", []),
    ({"blocked": 8}, "inefficient", [("blocked", 8)])])
def test_a_few_ticks_of_the_kernel_decide_no_verdict(diagnose, parts, verdict, found):
    diagnosis = diagnose(alone(20, **parts))
    assert (diagnosis["verdict"], gains(diagnosis)) == (verdict, found)


@pytest.mark.parametrize("state", ["failed", "completed"])
def test_a_program_that_failed_gets_a_caution(diagnose, state):
    caveats = diagnose(alone(1000), state=state)["caveats"]
    assert ["exited with an error" in caveat for caveat in caveats] == [True] * (state == "failed")


def test_the_verdict_explains_any_figure_that_differs_from_the_table(diagnose):
    assert "is 0.96 (0.95 with its" in diagnose(alone(1000, io=44), startup=2)["summary"]


def test_the_evidence_has_the_file_calls_of_all_threads(diagnose):
    (finding,) = diagnose(
        alone(1000, io=600, calls=60, written=60 * MIB), allocatedCpus=2, otherIoTime=400 * MS,
        otherComputeTime=600 * MS,
        tables={"files": [file("data", 1000, 100, 100 * MIB, backgroundTime=400 * MS)]})["findings"]
    assert finding["evidence"].startswith("100 file calls take 1.00 s to write 100 MiB")


def test_start_up_counts_from_one_second(diagnose):
    short = diagnose(alone(1000), startup=900)
    assert (short["verdict"], short["findings"]) == ("healthy", [])
    assert "is 1.00 (0.53 with its 900 ms of start-up)" in short["summary"]
    long = diagnose(alone(1000), startup=2500, shutdown=500, startupCpuTime=2400 * MS)
    assert (long["verdict"], gains(long)) == ("inefficient", [("startup", 3000)])
    assert long["elapsedTime"] == 4000 * MS and "set-up once" in long["findings"][0]["advice"]
    assert "call MPI_Init before it" in long["findings"][0]["advice"]


def test_a_main_thread_that_waits_for_working_threads_is_no_loss(diagnose):
    waiting = {"Global": alone(1000, blocked=1000), "step": alone(900, blocked=900)}
    team = {"allocatedCpus": 2, "delegatedTime": 1000 * MS}
    free = diagnose(waiting, **team, otherComputeTime=2000 * MS)
    assert (free["verdict"], free["findings"]) == ("healthy", [])
    region = diagnose(waiting, "--region=step", **team, otherComputeTime=2000 * MS)
    assert (region["verdict"], region["findings"]) == ("unknown", [])
    locked = diagnose(waiting, **team, otherComputeTime=1000 * MS, otherBlockedTime=1000 * MS)
    assert (locked["efficiency"], gains(locked)) == (0.5, [("blocked", 500)])
    assert "Hold locks for less" in locked["findings"][0]["advice"]


def test_spinning_is_a_loss_and_without_samples_no_verdict(diagnose):
    seen = diagnose(alone(1000), allocatedCpus=2, otherComputeTime=100 * MS, otherSpinTime=900 * MS)
    assert (seen["verdict"], gains(seen)) == ("inefficient", [("spinning", 450)])
    unseen = diagnose(alone(1000), allocatedCpus=2, otherComputeTime=1000 * MS, spinTime=None)
    assert unseen["verdict"] == "unknown" and "threads that spin" in unseen["summary"]


@pytest.mark.parametrize("records", [True, False])
def test_the_wait_for_a_rank_that_writes_for_all_is_file_io(report, tmp_path, records):
    # Rank 0 also computes 100 ms more, which stays imbalance.
    ranks = [divided(rank(1000), io=700, written=700 * MIB, calls=700),
             *[divided(rank(200, 800))] * 3]
    path = write_job(tmp_path / "run.json", ranks, tables={
        "files": [file("out7.dat", 700, 700, 700 * MIB, numFiles=10)]})
    if not records:
        report.rewrite(path, without=("Process", "processes"))
    diagnosis = report.json(path)["diagnosis"]
    assert gains(diagnosis) == [("fileIo", 700), ("imbalanceWithinNodes", 75)]
    finding = diagnosis["findings"][0]
    assert (finding["rank"], finding["file"]) == (0, "out7.dat")
    assert finding["who"] == ("Rank 0 spends 70.0% of the time in file calls; the other ranks wait "
                              "for it. All of the time in file calls is on out7.dat and 9 more "
                              "like it.")
    assert "write 700 MiB: 1.00 MiB at a time, at 0.977 GiB/s" in finding["evidence"]
    assert "Let each rank write its own part" in finding["advice"]


@pytest.mark.parametrize("calls, written, read, keys, cure", [
    (10**6, 40 * MIB, 0, {}, "Gather these small writes"),
    (10**6, 0, 40 * MIB, {}, "Gather these small reads"),
    (10, 10 * MIB, 0, {}, "The file system is slow"),
    (1000, 1000 * MIB, 0, {}, "The volume is the cost"),
    (1000, MIB, 0, {"syncTime": 700 * MS}, "Call fsync only"),
    (9000, MIB, 0, {"metadataTime": 700 * MS, "numFiles": 3000}, "fewer files"),
    (9000, MIB, 0, {"metadataTime": 700 * MS}, "Keep the files open"),
])
def test_the_cure_for_file_io_follows_from_the_evidence(diagnose, calls, written, read, keys, cure):
    (finding,) = diagnose(
        alone(1000, io=800, calls=calls, written=written, read=read),
        tables={"files": [file("data", 800, calls, written, read, **keys)]})["findings"]
    assert cure in finding["advice"]


def test_a_job_that_oversubscribes_itself_blames_nobody_else(diagnose):
    ranks = [divided(rank(1000), queued=500)] * 2
    queue = {"disturbances": [{"cause": "runQueue", "cpuTime": 1000 * MS,
                               "maxTimePerCpu": 500 * MS, "maxTimePerCpuRank": 0}]}
    own = diagnose(ranks, tables=queue, otherComputeTime=1000 * MS, otherRunQueueTime=1000 * MS,
                   readyTime=4000 * MS)
    assert (own["verdict"], gains(own), own["caveats"]) == ("inefficient", [("placement", 500)], [])
    assert "oversubscribes itself: on average, 4.0 of its threads" in own["findings"][0]["who"]
    shared = diagnose(ranks, tables=queue)
    assert gains(shared) == [("placement", 500)]
    assert "other processes" in shared["findings"][0]["evidence"]


def test_a_rank_that_is_slow_for_lack_of_a_cpu_is_no_imbalance(diagnose):
    assert gains(diagnose([divided(rank(1000), queued=600), divided(rank(400, 600))])) == \
        [("placement", 600)]


def test_a_rank_without_a_cpu_inside_mpi_does_not_communicate(diagnose):
    queue = {"disturbances": [{"cause": "runQueue", "cpuTime": 1200 * MS,
                               "maxTimePerCpu": 600 * MS, "maxTimePerCpuRank": 0}]}
    assert gains(diagnose(barrier(200, 200, after=800), tables=queue)) == \
        [("placement", 600), ("communication", 200)]


def test_a_region_is_judged_by_its_own_parts(diagnose):
    regions = {"Global": alone(1000, io=150), "solve": alone(800), "save": alone(200, io=150)}
    assert diagnose(regions)["findings"][0]["region"] == "save"
    solve, save = (diagnose(regions, "--region", name, allocatedCpus=8, startup=5000)
                   for name in ("solve", "save"))
    assert (solve["verdict"], solve["findings"]) == ("healthy", [])
    assert (save["verdict"], save["efficiency"], gains(save)) == \
        ("inefficient", 0.25, [("fileIo", 150)])


def test_an_older_report_is_never_healthy_and_says_why(report, tmp_path):
    diagnosis = report.json(write_run(tmp_path / "r.json", barrier(900, 1000)))["diagnosis"]
    assert (diagnosis["verdict"], gains(diagnosis)) == ("unknown", [("imbalanceWithinNodes", 50)])
    assert "cannot tell computing from file I/O" in diagnosis["summary"]


def test_gains_and_computing_add_up_to_the_wall_time(diagnose):
    chance = random.Random(14)
    for _ in range(20):
        works = [chance.randint(2000, 4000) for _ in range(3)]
        parts = [{name: chance.randint(0, 900) for name in ("io", "queued")} for _ in works]
        cpus, startup = chance.randint(3, 5), chance.randint(1100, 2000)
        ranks = [divided(record, **own) for record, own in zip(barrier(*works), parts)]
        diagnosis = diagnose(ranks, allocatedCpus=cpus, startup=startup)
        wall = max(works) + startup
        lost = wall - (sum(works) - sum(sum(own.values()) for own in parts)) / cpus
        listed = sum(finding["gainTime"] for finding in diagnosis["findings"]) / MS
        assert lost - (5 - len(diagnosis["findings"])) * 0.02 * wall - 0.01 <= listed <= lost + 0.01


def test_the_bill_adds_up_to_the_allocation(report, tmp_path):
    ranks = [divided(rank(1000), io=300, system=3, blocked=4), divided(rank(600, 400))]
    text = report.text(write_job(tmp_path / "run.json", ranks, allocatedCpus=4, startup=250,
                                 peakMemory=300 * MIB, peakMemoryRank=1, peakNodeMemory=500 * MIB,
                                 bytesWritten=3 * MIB))
    assert text.index("Job efficiency") < text.index("Parallel efficiency")
    assert cells(text, "Job efficiency")[0] == "0.26"
    table, usage = text.split("Where the CPU time went")[1].split("\n\n")[:2]
    assert [re.split(r"  +", line.strip())[:2] for line in table.splitlines()[1:]] == [
        ["Computing", "1.293"], ["CPUs that nothing used", "2.000"],
        ["Start-up and shutdown", "1.000"],
        ["Uneven work between ranks (slowest: rank 0)", "0.400"], ["File I/O", "0.300"],
        ["Smaller losses", "0.007"], ["In all: 4 CPUs for 1.25 s", "5.000"]]
    assert usage.splitlines() == ["Peak memory: 300 MiB on rank 1, 500 MiB on the node",
                                  "Files: 3.00 MiB written, 0 B read"]


@pytest.mark.parametrize("base, new, cause, effect", [
    (alone(50), alone(200, io=150), "ioTime", 150),
    (alone(200, blocked=150), alone(60), "blockedTime", -150),
    (alone(100, io=50), alone(200, io=60), "usefulComputeTime", 90),
    ([divided(rank(100))] * 16, [divided(rank(400), io=300), *[divided(rank(100, 300))] * 15],
     "ioTime", 300),
])
def test_the_part_that_explains_a_change(report, tmp_path, base, new, cause, effect):
    paths = write_job(tmp_path / "base.json", base), write_job(tmp_path / "new.json", new)
    change = report.json("compare", *paths)["regions"]["Global"]
    assert (change["cause"], change[cause]["effect"]) == (cause, pytest.approx(effect * MS, 0.1))
    effects = [row["effect"] for row in change.values() if isinstance(row, dict) and row["effect"]]
    assert sum(effects) == pytest.approx(change["elapsedTime"]["change"], abs=10)
    rows = csv.DictReader(io.StringIO(report.text("compare", *paths, "--format=csv")))
    assert [row["metric"] for row in rows if row["isCause"] == "1"] == [cause]


def test_a_part_that_only_one_side_has_counts_as_far_as_it_must_have_changed(report, tmp_path):
    old = write_run(tmp_path / "old.json", barrier(50))
    new = write_job(tmp_path / "new.json", alone(200, io=150))
    for paths, sign in ((old, new), 1), ((new, old), -1):
        change = report.json("compare", *paths)["regions"]["Global"]
        assert (change["cause"], change["ioTime"]["effect"], change["usefulTime"]["effect"]) == \
            ("ioTime", sign * 100 * MS, sign * 50 * MS)
    assert "Main cause: file I/O" in report.text("compare", old, new)


def test_the_gate_checks_job_efficiency_but_not_a_short_start_up(report, tmp_path):
    base = write_job(tmp_path / "base.json", alone(1000))
    for new, status in ({"startup": 900}, 0), ({"allocatedCpus": 2}, 1):
        path = write_job(tmp_path / "new.json", alone(1000), **new)
        change = report.json("compare", base, path, "--max-drop=0.1", status=status)
        assert change["regions"]["Global"]["jobEfficiency"]["failed"] == bool(status)


@pytest.mark.parametrize("work, scaling", [(25, "strong"), (100, "weak")])
def test_a_study_names_what_stops_the_scaling(report, tmp_path, work, scaling):
    paths = [write_job(tmp_path / "1.json", alone(100)),
             write_job(tmp_path / "4.json", [divided(rank(work + 20), io=20)] * 4)]
    study = report.json("scaling", *paths)
    assert (study["scaling"], study["causes"]["Global"]) == (scaling, {
        "lostTime": 20 * MS, "cause": "ioTime", "function": None, "effect": 20 * MS})
    text = report.text("scaling", *paths)
    assert cells(text, "File I/O") == "0 s 80.0 ms".split()
    assert "20.0 ms longer than with perfect scaling. Main cause: file I/O" in \
        " ".join(text.split())
    rows = csv.DictReader(io.StringIO(report.text("scaling", *paths, "--format=csv")))
    assert [(row["numCpus"], row["metric"]) for row in rows if row["isCause"] == "1"] == \
        [("4", "ioTime")]


def with_workers(path, elapsed, workers, **keys):
    """A main thread that waits while its workers compute for 1200 ms in all."""
    return write_job(path, alone(elapsed, blocked=elapsed), **{
        "allocatedCpus": workers, "delegatedTime": elapsed * MS, "otherComputeTime": 1200 * MS,
        "otherBlockedTime": (workers * elapsed - 1200) * MS, **keys})


@pytest.mark.parametrize("allocation", [{}, {"allocatedCpus": 16}])
def test_threads_outside_openmp_are_cpus_of_a_study(report, tmp_path, allocation):
    paths = [write_job(tmp_path / "1.json", alone(1200), **allocation),
             with_workers(tmp_path / "2.json", 600, 2, **allocation),
             with_workers(tmp_path / "4.json", 400, 4, **allocation)]
    text = report.text("scaling", *paths)
    assert (cells(text, "CPUs"), cells(text, "Speed-up")) == \
        (["1", "2", "4"], ["1.00", "2.00", "3.00"])
    assert report.json("scaling", *paths)["causes"]["Global"] == {
        "lostTime": 100 * MS, "cause": "blockedTime", "function": None, "effect": 100 * MS}
    change = report.json("compare", *paths[:2])["regions"]["Global"]
    assert (change["cause"], change["usefulComputeTime"]["change"]) == ("numCpus", 0)


def test_repeats_in_a_comparison_may_differ_in_busy_threads(report, tmp_path):
    (tmp_path / "new").mkdir()
    for workers in 2, 3:
        with_workers(tmp_path / f"new/{workers}.json", 600, workers)
    base = write_job(tmp_path / "base.json", alone(1200))
    assert "600 ms faster" in report.text("compare", base, tmp_path / "new")


def test_a_comparison_tells_of_a_longer_start_up(report, tmp_path):
    base = write_job(tmp_path / "base.json", alone(1000))
    for startup, told in (900, False), (3000, True):
        new = write_job(tmp_path / "new.json", alone(990), startup=startup)
        assert ("not in the elapsed time, takes" in report.text("compare", base, new)) == told


def test_a_suspension_is_named_and_charged_to_nobody(report, tmp_path):
    path = write_job(tmp_path / "run.json", alone(2000), wallTime=10000 * MS,
                     tables={"run": {"suspendedTime": 8000 * MS}})
    assert report.json(path)["diagnosis"]["efficiency"] == 1
    assert "Suspended: 8.00 s" in report.text(path)
