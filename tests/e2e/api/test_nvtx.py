"""An unchanged program with NVTX ranges, built with NVTX's own headers."""

import os
from pathlib import Path

import pytest

from harness import load_json, run
from region_checks import assert_within, bounds, flat_calls, tree, tree_calls, warnings


@pytest.fixture
def program(talp):
    for prefix in (os.environ.get("CUDA_HOME", "/usr/local/cuda"), "/usr"):
        if Path(prefix, "include/nvtx3/nvToolsExt.h").exists():
            return talp.compile("api/nvtx.c", f"-I{prefix}/include", "-pthread", "-ldl")
    pytest.skip("NVTX's headers are not installed")


@pytest.fixture
def measure(talp, program, tmp_path):
    def measured(scenario):
        result = run([talp.talp_run, "-o", "r.json", program, scenario], cwd=tmp_path)
        return load_json(tmp_path / "r.json"), result

    return measured


@pytest.mark.quick
def test_pushed_ranges_nest(measure):
    report, result = measure("nested")
    assert tree_calls(report) == {
        "outer": 1, "outer/größe 世 😀": 1, "outer/outer": 1, "outer/(unnamed)": 1}
    assert_within(report["Application"]["outer"]["elapsedTime"], bounds(result)["outer"])


def test_started_ranges_may_overlap(measure):
    report, result = measure("overlapping")
    assert tree_calls(report) == {
        "a": 1, "a/pushed": 1, "a/pushed/b": 1, "a/b": 0, "b": 0, "b/c": 1}
    assert warnings(result) == []


def test_each_domain_has_its_own_names_and_stack(measure):
    report, result = measure("domains")
    assert tree_calls(report) == {
        "io:write": 1, "io:write/net:write": 1, "net:write": 1, "net:write/default": 1}
    assert warnings(result) == []


def test_a_range_that_ends_on_another_thread_shows_no_wrong_time(measure):
    report, result = measure("across_threads")
    assert flat_calls(report) == {"on a thread": 2, "later": 2}
    assert tree_calls(report) == {"request": 0, "on a thread": 2, "later": 2}
    assert tree(report)["request", ]["inclusiveTime"] == 0
    (warning,) = warnings(result)
    assert "'request'" in warning


def test_dropped_ranges_keep_the_others_paired(measure):
    report, _ = measure("limits")
    assert flat_calls(report) == {"outer": 1, "deep": 1, "inner": 1}
    assert ("outer", "inner") in tree(report)
    assert report["run"]["numDropped"] == 1 + 2001 - 1024


def test_switched_off_it_does_not_attach(talp, program):
    assert run([program, "unattached"], env={"NVTX_INJECTION64_PATH": talp.library}).stderr == ""
