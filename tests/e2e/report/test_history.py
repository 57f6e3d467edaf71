"""talp-report history, on reports whose figures are known on paper, and in the manual's CI jobs."""

import csv
import io
import json
import os
import random
import re
import shutil
import time
from xml.etree import ElementTree

import pytest
import yaml

from harness import CHECKOUT, MS, run
from pages import check_page
from report_files import Report, amended, barrier, cells, write_job, write_run

pytestmark = pytest.mark.shares_cpus


@pytest.fixture
def report(talp):
    return Report(talp)


def commit_of(number):
    return f"{(number + 1) * 0x9e3779b1 % 16 ** 8:08x}" * 5


def write_commit(folder, number, regions, branch="main", command="./app", name="", **job):
    """Its file's name, and the time of its run, are in another order than the commits."""
    metadata = {"gitCommit": commit_of(number), "gitBranch": branch,
                "gitTimestamp": f"2026-01-{1 + number:02}T12:00:00+02:00"}
    return write_job(folder / f"{commit_of(number)}{name}.json", regions, **job, tables={
        "run": {"command": command, "endTime": 2e9 - number},
        "runMetadata": [{"name": key, "value": value} for key, value in metadata.items()]})


@pytest.fixture
def commits(tmp_path):
    """20 commits with 1% of noise. The machine is slow at the 5th; from the 13th on rank 1 is."""
    noise = random.Random(1)
    for number in range(20):
        scale = noise.gauss(1, 0.01) * (1.6 if number == 4 else 1)
        works = [1000 * scale, (1500 if number >= 12 else 1000) * scale]
        write_commit(tmp_path / "runs", number, {
            "Global": barrier(*(work + 200 for work in works)), "io": barrier(200, 200),
            "solve": [barrier(work)[0] for work in works]})
    return tmp_path / "runs"


@pytest.mark.quick
def test_a_change_is_marked_and_noise_is_not(report, commits):
    (series,) = report.json("history", commits)["series"]
    assert [point["commit"] for point in series["points"]] == list(map(commit_of, range(20)))
    assert series["points"][0]["time"] == "2026-01-01T10:00:00Z"
    (change,) = series["changes"]
    assert (change["commit"], change["confirmed"], change["region"], change["cause"]) == \
        (commit_of(12), True, "solve", "usefulComputeTime")
    assert {step["point"] for step in series["steps"]} == {12}
    steps = {(step["region"], step["metric"]): step for step in series["steps"]}
    assert steps["Global", "elapsedTime"]["after"] == pytest.approx(1700 * MS, rel=0.02)
    assert steps["Global", "mpiLoadBalance"]["after"] == pytest.approx(1450 / 1700, abs=0.005)
    assert not any(region == "io" or "Communication" in metric for region, metric in steps)

    text = report.text("history", commits)
    assert f"(1) At commit {commit_of(12)[:8]}, elapsed time rose from 1.2" in text
    assert cells(text, "MPI load balance") == ["1.00", "0.85", "\u2588" * 12 + "|" + "\u2583" * 8]
    assert "| Parallel efficiency | 1.00 | 0.85 |" in \
        report.text("history", commits, "--format=markdown")
    rows = list(csv.DictReader(io.StringIO(report.text("history", commits, "--format=csv"))))
    assert {(row["commit"], row["step"]) for row in rows if row["step"]} == \
        {(commit_of(12), "confirmed")}
    assert [float(row["median"]) for row in rows
            if (row["region"], row["metric"]) == ("io", "elapsedTime")] == [200 * MS] * 20


@pytest.mark.parametrize("times, changes, words", [
    ([500, 500, 500], [], "3 runs are too few"),
    ([500, 505, 495, 502, 499, 503], [], "No change beyond the noise in 6 runs."),
    ([500, 505, 495, 502, 499, 700], [(5, False)], "only one run so far"),
    ([500, 505, 495, 700, 705, 698, 500, 502], [(3, True), (6, True)], "fell from 700 ms to 501"),
])
def test_runs_without_commits_keep_their_order(report, tmp_path, times, changes, words):
    paths = [write_run(tmp_path / f"{at}.json", barrier(time)) for at, time in enumerate(times)]
    (series,) = report.json("history", *paths)["series"]
    assert [(change["point"], change["confirmed"]) for change in series["changes"]] == changes
    assert words in " ".join(report.text("history", *paths).split())


def test_programs_inputs_set_ups_and_branches_are_series_of_their_own(report, tmp_path):
    for number in range(5):
        for repeat in range(3):
            write_commit(tmp_path, number, barrier(500 + repeat), name=f"-{repeat}")
        write_commit(tmp_path, number, barrier(900), name="-big", command="./app big")
        write_commit(tmp_path, number, barrier(250, 250), name="-two")
        write_commit(tmp_path, number, barrier(300), name="-x", command=f"/b/other -o {number}")
        write_commit(tmp_path, number + 9, barrier(700), branch="fix")
    found = report.json("history", tmp_path)["series"]
    assert sorted((each["name"], each["regions"]["Global"]["elapsedTime"][-1]["median"] / MS,
                   len(each["points"]), each["changes"]) for each in found) == [
        ("app big, 1 rank with 1 thread, branch main", 900, 5, []),
        ("app, 1 rank with 1 thread, branch fix", 700, 5, []),
        ("app, 1 rank with 1 thread, branch main", 501, 5, []),
        ("app, 2 ranks with 1 thread each, branch main", 250, 5, []),
        ("other, 1 rank with 1 thread, branch main", 300, 5, [])]
    assert found[-1]["branch"] == "fix"
    assert "their arguments differ" in " ".join(report.text("history", tmp_path).split())
    assert len(report.json("history", tmp_path, "--branch=fix")["series"]) == 1
    assert "no run is of the branch" in report.error("history", tmp_path, "--branch=fax")


def test_runs_that_died_are_left_out_by_name(report, tmp_path):
    for number in range(4):
        write_commit(tmp_path, number, barrier(500))
    failed = write_commit(tmp_path, 4, barrier(5), state="failed")
    cut = amended(write_commit(tmp_path, 5, barrier(5)), run={"worldSize": 2})
    history = report.json("history", tmp_path)
    assert [len(series["points"]) for series in history["series"]] == [4]
    assert {run for caution in history["cautions"] for run in caution["runs"]} == \
        {str(failed), str(cut)}
    assert "no run that finished" in report.error("history", cut)


@pytest.mark.parametrize("key, names", [("metadata", ["gitCommit", "gitBranch", "gitTimestamp"]),
                                        ("git", ["commit", "branch", "timestamp"])])
def test_the_metadata_and_the_folders_of_talp_pages(report, tmp_path, key, names):
    for case in "small", "large":
        for day in 1, 2:
            amended(write_run(tmp_path / case / f"{3 - day}.json", barrier(500)), **{key: dict(zip(
                names, [commit_of(day), "unkown branch", f"2026-03-0{day}T08:00:00"]))})
    found = report.json("history", tmp_path / "small", tmp_path / "large")["series"]
    assert [(os.path.basename(each["variant"]), each["branch"],
             [point["commit"] for point in each["points"]]) for each in found] == \
        [(case, None, [commit_of(1), commit_of(2)]) for case in ("small", "large")]


@pytest.mark.parametrize("timestamp, time", [
    ("2026-03-01T08:00:30.5+02:00", "2026-03-01T06:00:30Z"),
    ("2026-03-01 08:00:30 -0130", "2026-03-01T09:30:30Z"),
    ("2026-03-01T08:00Z", "2026-03-01T08:00:00Z"),
    ("2026-03-01", "2026-03-01T00:00:00Z"),
    ("2026-03-01 08:00:30 CET", None),
    ("Sun Mar 1 08:00:30 2026 +0200", None),
    ("1772352030", None),
])
def test_a_commit_s_time_is_read_or_named(report, tmp_path, timestamp, time):
    path = amended(write_run(tmp_path / "run.json", barrier(500)),
                   git={"commit": commit_of(0), "timestamp": timestamp})
    text = " ".join(report.text("history", path).split())
    assert (f"gitTimestamp '{timestamp}' is not a time in ISO 8601" in text) == (not time)
    if time:
        assert report.json("history", path)["series"][0]["points"][0]["time"] == time


def test_a_file_s_timestamp_is_in_local_time(talp, tmp_path):
    path = write_run(tmp_path / "run.json", barrier(500))
    written = json.loads(path.read_text())
    path.write_text(json.dumps({**written, "timestamp": "2026-03-01T08:00:00"}))
    history = run([talp.talp_report, "history", "--format=json", path], {"TZ": "EET-2"}).stdout
    assert json.loads(history)["series"][0]["points"][0]["time"] == "2026-03-01T06:00:00Z"


@pytest.mark.parametrize("works, shown", [((500, 500), "1.00"), ((500, 0), "0.50"), (None, "n/a")])
def test_the_badge_is_of_the_latest_commit_on_main(report, tmp_path, works, shown):
    write_commit(tmp_path, 0, barrier(400, 500))
    latest = write_commit(tmp_path, 1, barrier(*works or (1, 1)))
    if not works:
        amended(latest, unmeasured={"mpi": "?", "openmp": "?"})
    write_commit(tmp_path, 2, barrier(300, 500), branch="fix")
    report.text("history", tmp_path, "--badge", tmp_path / "site/badge.svg")
    badge = ElementTree.parse(tmp_path / "site/badge.svg").getroot()
    assert [each.text for each in badge.findall(".//{*}text")] == ["parallel efficiency", shown]
    assert "Not a directory" in report.error("history", latest, "--badge", latest / "badge.svg")


@pytest.mark.both_browsers
def test_the_page_marks_the_change_in_the_figures_that_have_it(browser, show, commits):
    show("history", "--region=Global", commits)
    assert dict(browser.each("figure", """[it.querySelector("h3").textContent,
        it.querySelectorAll(".mark").length]""")) == {
            "Elapsed time": 1, "Job efficiency": 1, "Parallel efficiency": 1,
            "MPI parallel efficiency": 1, "Useful CPU time": 1}
    assert browser.each(".reading title")[12].startswith(f"{commit_of(12)[:8]}, 2026-01-13 10:00\n")
    check_page(browser)


def test_a_long_history_is_a_small_page_whose_names_stay_text(browser, show, report, tmp_path):
    name = "</title></svg><img src=x onerror=alert(1)>\n%n"
    regions = {"Global": barrier(900, 800), **{f"{name}{at}": barrier(40, 30) for at in range(25)}}
    one = json.loads(write_run(tmp_path / "runs.json", regions).read_text())
    (tmp_path / "runs.json").write_text(json.dumps(
        [{**one, "git": {"commit": f"{name}{at}", "branch": name}} for at in range(250)]))
    assert show("history", tmp_path / "runs.json").stat().st_size < 1e6
    assert browser.each("main img") == [] and "onerror" in browser.each("h2")[0]


@pytest.mark.parametrize("variables, recorded", [
    ({"GITHUB_SHA": "a1", "GITHUB_HEAD_REF": "", "GITHUB_REF_NAME": "main", "GIT_COMMIT": "old"},
     ["a1", "main"]),
    ({"GITHUB_SHA": "a1", "GITHUB_HEAD_REF": "fix", "GITHUB_REF_NAME": "7/merge"}, ["a1", "fix"]),
    ({"CI_COMMIT_SHA": "b2", "CI_COMMIT_BRANCH": "dev", "CI_COMMIT_TIMESTAMP": "2026-01-01T00:00Z"},
     ["b2", "dev", "2026-01-01T00:00Z"]),
    ({"GIT_COMMIT": "c3", "GIT_BRANCH": "origin/a/b"}, ["c3", "a/b"]),
    ({"GIT_COMMIT": "c" * 256, "GIT_BRANCH": "main"}, []),
    ({"GIT_BRANCH": "main"}, []),
])
def test_a_run_records_what_ci_is_testing(talp, tmp_path, variables, recorded):
    run([talp.talp_run, "-o", "run.json", "sleep", "0"], variables, tmp_path)
    rows = json.loads((tmp_path / "run.json").read_text())["runMetadata"]
    assert {row["name"]: row["value"] for row in rows} == \
        dict(zip(["gitCommit", "gitBranch", "gitTimestamp"], recorded))


def github(pipeline, commit, is_request):
    event = "pull_request" if is_request else "push"
    steps = pipeline["jobs"]["performance"]["steps"]
    return [step["run"] for step in steps if "run" in step and event in step.get("if", event)], {
        "GITHUB_SHA": commit, "GITHUB_REF_NAME": "7/merge" if is_request else "main",
        "GITHUB_HEAD_REF": "fix" * is_request, "GITHUB_STEP_SUMMARY": "summary.md"}


def gitlab(pipeline, commit, is_request):
    measure, *rest = pipeline["performance" if is_request else "pages"]["script"]
    return [*measure, *rest], {"CI_COMMIT_SHA": commit,
                               "CI_COMMIT_REF_NAME": "fix" if is_request else "main"}


@pytest.mark.parametrize("service", [github, gitlab])
def test_the_examples_for_ci(talp, mpich, report, tmp_path, service):
    """Only the cache, talp/, outlives a job. The pull request sleeps far longer than load can."""
    pipeline = yaml.safe_load((CHECKOUT / f"doc/examples/ci/{service.__name__}.yml").read_text())
    program = talp.compile("report/sleeper.c", mpi=mpich)
    (tmp_path / "mpirun").write_text('#!/bin/sh\nexec mpirun.mpich "$@"\n')
    (tmp_path / "mpirun").chmod(0o755)
    (tmp_path / "Makefile").write_text(f"app:\n\tcp {program} app\n")
    path = f"{tmp_path}:{talp.talp_run.parent}:{os.environ['PATH']}"
    for number, is_request in enumerate([False, False, True]):
        shutil.rmtree(tmp_path / "new", ignore_errors=True)
        time.sleep(number == 1)  # A report's times are whole seconds, which order the commits.
        commands, variables = service(pipeline, commit_of(number), is_request)
        result = run(["bash", "-e", "-c", "\n".join(commands)], cwd=tmp_path,
                     env={**variables, "PATH": path, "SLEEP_MS": 1500 if is_request else 10},
                     status=int(is_request))
    summary = tmp_path / "summary.md"
    assert "Comparison: FAILED" in (summary.read_text() if service is github else result.stdout)
    series = report.json("history", tmp_path / "talp/runs")["series"][0]
    assert (series["program"], series["branch"]) == ("app", "main")
    assert [(point["commit"], len(point["runs"])) for point in series["points"]] == \
        [(commit_of(0), 3), (commit_of(1), 3)]
    assert "History of app" in (tmp_path / "public/index.html").read_text()
    assert re.search(r"parallel efficiency: \d", (tmp_path / "public/badge.svg").read_text())
