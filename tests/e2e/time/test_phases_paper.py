"""Phases, and parts of a run, from intervals that are known on paper."""

import json
import random

import pytest

from harness import MS
from report_files import Report, amended, barrier, cells, write_course, write_job

EVEN, UNEVEN, OTHER_SIDE, WRITING = (1, 1, 0), (1, 0.2, 0), (0.2, 1, 0), (0, 0, 1)


def noisy(intervals, seed, spread=0.15):
    chance = random.Random(seed)
    return [(first * (1 - spread * chance.random()), second * (1 - spread * chance.random()), io)
            for first, second, io in intervals]


def judged(talp, tmp_path, intervals, *options):
    return Report(talp).json(write_course(tmp_path / "run.json", intervals), *options)


def findings(report):
    return {each["kind"]: each for each in report["diagnosis"]["findings"]}


def noise(kind, chance):
    def level():
        return chance.uniform(0.3, 1)

    intervals = []
    while len(intervals) < 150:
        if kind == "white":
            intervals.append((level(), level(), 0))
        elif kind == "steps":
            intervals += [(level(), level(), 0)] * chance.randint(1, 4)
        elif kind == "spikes":
            intervals.append(WRITING if chance.random() < 0.08 else (1, chance.uniform(0.9, 1), 0))
        else:
            intervals.append((1, chance.uniform(0.4, 0.6), 0))
    return intervals


@pytest.mark.parametrize("kind", ["white", "steps", "spikes", "uneven"])
def test_noise_is_one_phase(talp, tmp_path, kind):
    for seed in range(25):
        write_course(tmp_path / f"{seed}.json", noise(kind, random.Random(seed)))
    for report in Report(talp).json(tmp_path):
        assert (len(report["phases"]), report["periodic"]) == (1, None)
        assert {each["when"] for each in report["diagnosis"]["findings"]} == {None}
    assert "Phases" not in Report(talp).text(tmp_path)


@pytest.mark.quick
@pytest.mark.parametrize("intervals, ends, kind, when", [
    ([UNEVEN] * 30 + [EVEN] * 120, [30, 150], "imbalanceWithinNodes", "in the first 3.00 s"),
    ([EVEN] * 90 + [UNEVEN] * 60, [90, 150], "imbalanceWithinNodes", "from 9.00 s on"),
    ([EVEN] * 50 + [WRITING] * 20 + [EVEN] * 80, [50, 70, 150], "fileIo", "from 5.00 s to 7.00 s"),
    ([EVEN] * 140 + [WRITING] * 10, [140, 150], "fileIo", "in the last 1.00 s"),
    (([EVEN] * 17 + [WRITING] * 3) * 8, [160], "fileIo", "every 2.00 s"),
    (([EVEN] * 28 + [WRITING] * 12) * 4, [160], "fileIo", "every 4.00 s"),
])
def test_a_loss_is_dated(talp, tmp_path, intervals, ends, kind, when):
    report = judged(talp, tmp_path, noisy(intervals, 1, 0.05))
    assert [phase["end"] for phase in report["phases"]] == [end * 100 * MS for end in ends]
    assert findings(report)[kind]["when"] == when and when in findings(report)[kind]["who"]


def test_no_loss_is_dated_where_children_may_have_most_of_it(talp, tmp_path):
    path = write_course(tmp_path / "run.json", [WRITING] * 20 + [EVEN] * 130)
    assert findings(Report(talp).json(path))["fileIo"]["when"] == "in the first 2.00 s"
    job = {**json.loads(path.read_text())["job"], "allocatedCpus": 4, "childCpuTime": 20000 * MS,
           "otherComputeTime": 20000 * MS}
    assert findings(Report(talp).json(amended(path, job=job)))["fileIo"]["when"] is None


def test_a_set_up_before_periodic_output(talp, tmp_path):
    report = judged(talp, tmp_path, noisy([UNEVEN] * 40 + ([EVEN] * 17 + [WRITING] * 3) * 6, 2))
    assert [(phase["end"], phase["loss"]) for phase in report["phases"]] == [
        (4000 * MS, "mpiLoadImbalance"), (16000 * MS, "fileIo")]
    assert report["periodic"] == {"loss": "fileIo", "begin": 5700 * MS, "period": 2000 * MS,
                                  "count": 6}


def test_output_at_uneven_distances(talp, tmp_path):
    steps = [[EVEN] * gap + [UNEVEN] * 4 for gap in (14, 13, 14, 13, 19, 14, 16, 15)]
    report = judged(talp, tmp_path, noisy(sum(steps, []), 3))
    assert (len(report["phases"]), report["periodic"]["count"]) == (1, 8)


def test_brief_events_do_not_hide_long_phases(talp, tmp_path):
    talking = (0.35, 0.35, 0)
    intervals = [talking] * 31 + [EVEN] * 7 + [talking] * 30 + [EVEN] * 22 + [(0.01, 0.01, 0)] * 6
    report = judged(talp, tmp_path, noisy(intervals + [EVEN] * 11, 4))
    assert 6800 * MS in [phase["end"] for phase in report["phases"]]


def test_imbalance_that_changes_sides_is_no_communication(talp, tmp_path):
    report = judged(talp, tmp_path, [UNEVEN] * 50 + [OTHER_SIDE] * 50)
    (finding,) = report["diagnosis"]["findings"]
    assert finding["title"] == "Load imbalance between ranks, in 2 phases"
    assert finding["gainTime"] == pytest.approx(4000 * MS)
    assert "rank 0 in the first 5.00 s, then rank 1 from 5.00 s on" in finding["who"]
    assert cells(Report(talp).text(tmp_path / "run.json"), "5.00 s") == (
        "10.0 s 0.60 load imbalance, 40% 1".split())
    for markup in ("markdown", "html"):
        assert "load imbalance, 40%" in Report(talp).text(tmp_path / "run.json", "--format", markup)


@pytest.mark.parametrize("options", [("--from", "6"), ("--from=60%", "--to=100%"),
                                     ("--from", "0.1m", "--to", "1h"), ("--from", "5s960ms")])
def test_a_part_is_judged_by_itself(talp, tmp_path, options):
    report = judged(talp, tmp_path, [EVEN] * 60 + [OTHER_SIDE] * 40, *options)
    part = report["Application"]["Global"]
    assert (part["elapsedTime"], part["mpiLoadBalance"]) == (4000 * MS, pytest.approx(0.6))
    assert report["job"]["bill"]["mpiLoadImbalance"] == 3200 * MS
    assert report["diagnosis"]["verdict"] == "inefficient"
    assert findings(report)["imbalanceWithinNodes"]["rank"] == 1
    assert "from 6.00 s to 10.0 s, of 10.0 s: intervals 61 to 100 of 100" in str(report["warnings"])


def test_a_part_has_its_own_wait_for_a_shared_cpu(talp, tmp_path):
    path = write_course(tmp_path / "run.json", [EVEN] * 100)
    report = json.loads(path.read_text())
    for row in report["overTime"][50:]:
        row.update(runQueueTime=60 * MS, usefulComputeTime=140 * MS)
    report["placement"] = [{"problem": "oversubscribed", "hostname": "n0", "ranks": "0-1",
                            "cpuset": "0", "numThreads": 2, "numPlaces": 1, "numNodes": 1}]
    path.write_text(json.dumps(report))
    assert not findings(Report(talp).json(path, "--to=5"))
    (finding,) = Report(talp).json(path, "--from=5")["diagnosis"]["findings"]
    assert finding["gainTime"] == pytest.approx(50 * 60 / 2 * MS)
    assert "take turns on 1 CPU" in finding["who"] and "no CPU for 3.00 s" in finding["evidence"]


def test_a_part_may_be_healthy_and_can_be_compared(talp, tmp_path):
    base = write_course(tmp_path / "base.json", [EVEN] * 40 + [UNEVEN] * 60)
    new = write_course(tmp_path / "new.json", [EVEN] * 100)
    assert Report(talp).json(base)["diagnosis"]["verdict"] == "inefficient"
    assert Report(talp).json(base, "--to", "4")["diagnosis"]["verdict"] == "healthy"
    compared = Report(talp).text("compare", new, base, "--to=4", "--max-drop=0.05")
    assert "the start to 4.00 s" in compared
    Report(talp).text("compare", new, base, "--from=4", "--max-drop=0.05", status=1)


@pytest.mark.parametrize("options, message", [
    *((("--from", text), "--from takes seconds, a duration or a share")
      for text in ("", "-1", "2x", "101%", "%", "nan", "1e3", "1m30", "0x10", "1.2.3%")),
    (("--from", "10"), "--from 10 leaves nothing: the run ends at 10.0 s"),
    (("--from", "5", "--to", "40%"), "--to 40% is not after --from 5"),
    (("--to", "0"), "--to 0 is not after the start"),
    (("--from", "1", "--to", "1.02"), "intervals of 100 ms"),
    (("--from", "1", "--region", "solve"), "regions are kept for the whole run only"),
])
def test_bad_ranges(talp, tmp_path, options, message):
    path = write_course(tmp_path / "run.json", [EVEN] * 100)
    assert message in Report(talp).error(path, *options)


def test_reports_without_a_series_of_intervals(talp, tmp_path):
    old = write_job(tmp_path / "old.json", barrier(100, 50))
    assert "it has no overTime" in Report(talp).error(old, "--from=1%")
    report = json.loads(write_course(tmp_path / "gap.json", [EVEN] * 20).read_text())
    del report["overTime"][7]
    (tmp_path / "gap.json").write_text(json.dumps(report))
    assert "not a series of intervals" in Report(talp).error(tmp_path / "gap.json", "--from=1")
    assert [each["phases"] for each in Report(talp).json(tmp_path)] == [[], []]
