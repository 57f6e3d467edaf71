"""Plain timers and their table."""

import re

import pytest

from harness import run
from region_checks import assert_within, bounds, flat_calls, tree_calls, warnings

ROW = re.compile(r"^(.+?) +(\d+) +(\d+|n/a)" + r" +([\d.]+|n/a)" * 3 + "$", re.MULTILINE)


def table(text):
    """Name → ranks, calls, max, avg, min."""
    return {name: [None if cell == "n/a" else float(cell) for cell in cells]
            for name, *cells in ROW.findall(text)}


@pytest.fixture
def timers(talp):
    return talp.compile("api/timers.c", "-pthread", link=True)


@pytest.mark.quick
def test_timers_work_with_no_flags_and_write_no_report(timers, tmp_path):
    result = run([timers, "basics"], cwd=tmp_path)
    rows = table(result.stdout)
    assert [(name, row[:2]) for name, row in rows.items()] == [
        ("total", [1, 1]), ("solve", [1, 2]), ("cleared", [1, 0])]
    for name, limits in bounds(result).items():
        assert len(set(rows[name][2:])) == 1
        assert_within(rows[name][2] * 1e9, limits)
    lines = result.stdout.splitlines()
    assert lines[:4] == [
        "before", "Timers of 1 process", f"Total (total): {rows['total'][2]:.6f} s", "cells: 4096"]
    assert lines[-3] == "after"
    assert (result.stderr, list(tmp_path.iterdir())) == ("", [])


@pytest.mark.quick
def test_timers_are_the_regions_of_the_report(talp, timers, tmp_path):
    report, result = talp.measure([timers, "basics"], tmp_path)
    assert flat_calls(report) == {"total": 1, "solve": 2, "cleared": 0}
    assert tree_calls(report) == {"total": 1, "total/solve": 2, "total/cleared": 2}
    assert_within(report["Application"]["solve"]["elapsedTime"], bounds(result)["solve"])
    assert flat_calls(talp.measure([timers, "as_regions"], tmp_path)[0]) == {"both": 1, "other": 0}


def test_a_sub_phase_has_its_own_times_and_the_report_has_all(talp, timers, tmp_path):
    report, result = talp.measure([timers, "sub_phase"], tmp_path)
    calls = {phase: [(name, row[1])
                     for name, row in table((tmp_path / f"{phase}.txt").read_text()).items()]
             for phase in ("inner", "outer")}
    assert calls == {"inner": [("solve", 1), ("total", 2)],
                     "outer": [("total", 1), ("solve", 2), ("outer only", 0)]}
    assert flat_calls(report) == {"total": 1, "solve": 4, "inner only": 1, "outer only": 1}
    assert_within(report["Application"]["solve"]["elapsedTime"], bounds(result)["solve"])
    assert warnings(result) == []


def test_threads_that_share_a_timer_do_not_add_up(timers):
    result = run([timers, "threads"])
    _, calls, longest, *_ = table(result.stdout)["shared"]
    assert calls == 2
    assert_within(longest * 1e9, bounds(result)["shared"])


def test_a_deselected_timer_shows_no_time(timers, tmp_path):
    run([timers, "print", "t.txt", "a", "b"], cwd=tmp_path,
        env={"DLB_ARGS": "--talp --talp-region-select=exclude:a"})
    text = (tmp_path / "t.txt").read_text()
    assert table(text)["a"] == [1, None, None, None, None] and table(text)["b"][1] == 1
    assert "Total (a): n/a\n" in text


def test_names_stay_whole_and_harmless_on_one_aligned_line(timers, tmp_path):
    run([timers, "print", "new/t.txt", "\x1b[2J%n\n", "n" * 400, "größe", "all"], cwd=tmp_path)
    text = (tmp_path / "new/t.txt").read_text(encoding="utf-8")
    assert list(table(text)) == [r"\x1b[2J%n\n", "n" * 400, "größe", "all"]
    assert len({len(line) for line in text.split("\n\n")[1].splitlines()}) == 1


def test_without_timers_there_is_only_the_heading(timers):
    assert run([timers, "print", "/dev/stdout"]).stdout == "Timers of 1 process\n"


def test_a_file_that_cannot_be_written_loses_nothing(timers):
    result = run([timers, "print", "/dev/full", "a"], status=1)
    assert list(table(result.stderr)) == ["a"] and result.stdout == ""
    (warning,) = warnings(result)
    assert "/dev/full" in warning and "No space left" in warning


@pytest.mark.parametrize("flags, early", [
    ("", False), ("", True), ("--talp --talp-summary=none", False)])
def test_ranks_may_have_different_timers(talp, mpi, tmp_path, flags, early):
    program = talp.compile("api/timers_mpi.c", mpi=mpi, link=True)
    result = run([*mpi.launcher(3), program, *["early"] * early], cwd=tmp_path,
                 env={"DLB_ARGS": flags} if flags else None)
    own = {}
    for name, seconds in re.findall(r"rank \d (\w+) ([\d.]+)", result.stdout):
        own.setdefault(name, []).append(float(seconds))
    text = (tmp_path / "timers.txt").read_text()
    assert list(table(text)) == ["main", "y", "x", "output"]
    for name, times in own.items():
        expected = [len(times), 1, max(times), sum(times) / len(times), min(times)]
        assert table(text)[name] == pytest.approx(expected, rel=0.01)
    assert text.startswith(
        f"Timers of 3 ranks\nTotal (main): {table(text)['main'][2]:.6f} s\nrank: 0\n")
    assert table((tmp_path / "early.txt").read_text())["main"][0] == 2 + early
    assert (tmp_path / "late.txt").read_text().startswith("Timers of 1 of 3 ranks\n")
    assert result.stderr == ""
