"""Awkward uses of regions in one process, in the flat table and in the tree."""

import pytest

from harness import load_json, run
from region_checks import assert_within, bounds, flat_calls, tree, tree_calls, warnings


@pytest.fixture
def measure(talp, tmp_path):
    program = talp.compile("api/regions.c", "-pthread", link=True)
    return lambda scenario, flags="": talp.measure([program, scenario], tmp_path, flags=flags)


@pytest.mark.quick
def test_overlapping_regions_keep_their_times_and_later_ones_their_place(measure):
    report, result = measure("overlap")
    limits, paths = bounds(result), tree(report)
    assert_within(report["Application"]["a"]["elapsedTime"], limits["a"])
    assert_within(report["Application"]["b"]["elapsedTime"], limits["b"])
    assert_within(paths["a", "b"]["inclusiveTime"], limits["b in a"])
    assert_within(paths["b",]["inclusiveTime"], limits["b alone"])
    assert tree_calls(report) == {"a": 1, "a/b": 1, "b": 0, "b/in b": 1, "later": 1}
    assert warnings(result) == []


def test_regions_open_at_the_end_are_closed_and_named_once(measure):
    report, result = measure("left_open")
    assert tree_calls(report) == {"outer": 1, "outer/inner": 1}
    assert all(row["elapsedTime"] > 19e6 for row in report["Application"].values())
    assert all(row["inclusiveTime"] > 19e6 for row in report["regionTree"])
    (warning,) = warnings(result)
    assert "'outer', 'inner'" in warning


def test_the_handle_of_an_entry_is_current_once_it_is_left(measure):
    assert flat_calls(measure("entered")[0]) == {"entered": 3}


@pytest.mark.quick
def test_misplaced_calls_disturb_nothing(measure):
    report, result = measure("misuse")
    assert tree_calls(report) == {"outer": 1, "outer/inner": 1, "outer/inner/innermost": 1}
    assert flat_calls(report) == {"outer": 1, "inner": 1, "innermost": 1, "never started": 0}
    assert warnings(result) == []


@pytest.mark.quick
def test_recursion_nests_in_the_tree_and_counts_once_in_the_table(measure):
    report, result = measure("recursion")
    assert flat_calls(report) == {"descend": 1}
    assert list(tree(report)) == [("descend",) * depth for depth in (1, 2, 3)]
    limits = bounds(result)["descend"]
    assert_within(report["Application"]["descend"]["elapsedTime"], limits)
    assert_within(sum(row["exclusiveTime"] for row in report["regionTree"]), limits)


def test_long_names_stay_whole_and_apart_in_a_reused_buffer(measure):
    report, _ = measure("long_names")
    assert flat_calls(report) == tree_calls(report) == {
        "n" * 399 + "a": 1, "n" * 399 + "b": 2, "n" * 4095 + "c": 1}


def assert_dropped(report, result, count, limit):
    assert report["run"]["numDropped"] == count
    (warning,) = warnings(result)
    assert limit in warning


def test_names_past_the_limit_are_dropped(measure):
    report, result = measure("too_long")
    assert tree_calls(report) == {"outer": 1, "outer/inner": 1}
    assert_dropped(report, result, 2, "4,096")


def test_entries_past_the_depth_limit_are_dropped(measure):
    report, result = measure("too_deep")
    assert [len(path) for path in tree(report)] == [*range(1, 1025), 1]
    assert_dropped(report, result, 6, "1,024")


def test_regions_past_the_limit_are_dropped(measure):
    # Selecting keeps the report small; the others still count towards the limit.
    report, result = measure("too_many", "--talp-region-select=first,'step 999999','one more'")
    assert flat_calls(report) == {"first": 2, "step 999999": 1}
    assert_dropped(report, result, 11, "1,000,000")


def test_a_region_called_global_cannot_cut_the_whole_run(measure):
    report, result = measure("named_global")
    assert list(report["Application"]) == ["Global"]
    assert_within(report["Application"]["Global"]["elapsedTime"], bounds(result)["Global"])
    assert tree_calls(report) == {"Global": 1}


@pytest.mark.quick
def test_other_threads_have_their_own_stacks_and_enter_no_efficiency(measure):
    report, result = measure("threads")
    assert tree_calls(report) == {
        "main": 1, "shared": 8000, "shared/task": 8000, "until the thread ends": 8}
    ending = report["Application"]["until the thread ends"]
    assert ending["otherThreadTime"] > 9e6
    assert (ending["usefulTime"], ending["parallelEfficiency"]) == (0, None)
    assert report["Application"]["Global"]["numCpus"] == 1
    assert warnings(result) == []


def test_a_handle_that_threads_share_is_current_once_they_wait_or_end(measure):
    assert flat_calls(measure("one_handle")[0]) == {"shared": 300001}


@pytest.mark.parametrize("choice, codes, regions, paths", [
    ("all", "0 0", "Global inner middle outer", ["outer", "outer/middle", "outer/middle/inner"]),
    ("outer,inner", "0 2", "inner outer", ["outer", "outer/inner"]),
    ("include:GLOBAL,middle", "2 0", "Global middle", ["middle"]),
    ("exclude:outer", "2 0", "Global inner middle", ["middle", "middle/inner"]),
    ("exclude:all", "2 2", "", []),
])
def test_region_select(measure, choice, codes, regions, paths):
    report, result = measure("selection", f"--talp-region-select={choice}")
    assert result.stdout.strip() == codes
    assert list(report["Application"]) == regions.split()
    assert list(tree_calls(report)) == paths
    assert report["resources"]["numCpus"] == 1
    assert warnings(result) == []


def test_a_selected_region_that_does_not_exist_is_named(measure):
    _, result = measure("selection", "--talp-region-select=global,outer,innr")
    (warning,) = warnings(result)
    assert "'innr'" in warning


def test_metadata_keeps_its_last_value_and_its_type(measure):
    report, _ = measure("metadata")
    assert {row["name"]: (row["value"], row["type"]) for row in report["runMetadata"]} == {
        "case": ('a "quoted"\nline', "string"), "cells": (str(2**63 - 1), "int"),
        "step": ("0.1", "double")}


def test_a_program_built_with_address_sanitizer_is_measured(talp, tmp_path):
    program = talp.compile("api/regions.c", "-pthread", "-fsanitize=address", link=True)
    run([program, "recursion"], cwd=tmp_path,
        env={"DLB_ARGS": "--talp --talp-output-file=r.json", "ASAN_OPTIONS": "detect_leaks=0"})
    assert flat_calls(load_json(tmp_path / "r.json")) == {"descend": 1}
