"""The region API on several ranks."""

import pytest

from caliper_runs import script
from harness import load_json
from region_checks import flat_calls, tree, tree_calls, warnings


def measure(talp, mpi, scenario, folder, ranks=2, nodes=1):
    program = talp.compile("api/dlb_mpi.c", mpi=mpi, link=True)
    return talp.measure([program, scenario], folder, mpi.launcher(ranks, nodes))


@pytest.mark.quick
def test_every_rank_collects_what_the_formulas_give(talp, mpi, tmp_path):
    report, _ = measure(talp, mpi, "collect", tmp_path)
    assert report["Application"]["uneven"]["numMpiCalls"] == 2


def test_nodes_collect_apart(talp, mpich, tmp_path):
    report, _ = measure(talp, mpich, "nodes", tmp_path, ranks=4, nodes=2)
    assert report["resources"]["numNodes"] == 2


def test_each_region_is_reported_over_the_ranks_that_entered_it(talp, mpi, tmp_path):
    report, _ = measure(talp, mpi, "different_regions", tmp_path)
    calls = {"a": 1, "b": 2, "x": 6, "y": 10, "registered by both": 1}
    ranks = {"a": 1, "b": 1, "x": 2, "y": 2, "registered by both": 1}
    assert flat_calls(report) == tree_calls(report) == calls
    assert {name: report["Application"][name]["numMpiRanks"] for name in calls} == ranks
    assert {name: row["numMpiRanks"] for (name,), row in tree(report).items()} == ranks


def test_regions_may_begin_before_mpi_and_outlast_it(talp, mpi, tmp_path):
    report, result = measure(talp, mpi, "around_mpi", tmp_path)
    assert flat_calls(report) == {"early": 2, "left open": 2}
    assert report["Application"]["early"]["elapsedTime"] > 19e6
    assert report["Application"]["left open"]["elapsedTime"] > 9e6
    (warning,) = warnings(result)
    assert "'left open'" in warning


def test_dlb_finalize_leaves_the_report_to_mpi_finalize(talp, mpi, tmp_path):
    report, _ = measure(talp, mpi, "finalized_first", tmp_path)
    assert flat_calls(report) == {"before": 2}


def test_pauses_by_pcontrol_and_by_our_calls_count_nowhere(talp, mpi, tmp_path):
    report, _ = measure(talp, mpi, "paused", tmp_path)
    assert flat_calls(report) == {"all but the pauses": 2, "while paused": 0}
    calls = {row["function"]: row["numMpiCalls"] for row in report["mpiFunctions"]}
    assert calls["MPI_Barrier"] == 2


@pytest.mark.parametrize("step, warning, output", [
    ("0/flush", "rank 0 reports its own", "Inclusive time"),
    ("1/flush", "rank 1 reports its own", "Inclusive time"),
    ("0/timers:/dev/stderr", "Every rank must call talp_timers_print", "timer"),
    ("0/collect", "Every rank must make that call", "-1")])
def test_a_collective_call_that_one_rank_makes_alone_ends(talp, mpich, tmp_path, step, warning,
                                                          output):
    result = script(talp, tmp_path, f"init add:runtime-report start begin:a end:a {step} finalize",
                    env={"DLB_ARGS": "--talp --talp-output-file=r.json"}, mpi=mpich)
    assert any(warning in line for line in warnings(result))
    assert any(output in line for line in (result.stdout + result.stderr).splitlines()
               if not line.startswith("talp:"))
    assert flat_calls(load_json(tmp_path / "r.json"))["a"] == 2
