"""Caliper's configs over MPI ranks."""

import pytest

from caliper_files import Cali, read_split, read_table
from caliper_runs import SOLVER_TREE, STEPS, script, script_program, solver, warnings_in
from harness import load_json, run

FLUX = (*STEPS, "flux")
EXCHANGE = (*STEPS, "exchange")
CONFIGS = ("runtime-report(profile.mpi,region.count,time.exclusive),hatchet-region-profile,"
           "spot(output=spot.cali),runtime-profile(output=ranks.cali)")


@pytest.mark.parametrize("by_manager", [True, False])
def test_every_config_has_every_rank(talp, mpi, tmp_path, by_manager):
    env = {"DLB_ARGS": "--talp --talp-output-file=t.json",
           "CALI_CONFIG": CONFIGS * (not by_manager)}
    result = run([*mpi.launcher(3), solver(talp, mpi), CONFIGS * by_manager], env, tmp_path)
    headings, rows = read_table(result.stderr)
    assert headings[:4] == ["Min time/rank", "Avg time/rank", "Max time/rank", "Time %"]
    assert result.stderr.count("Path") == 1 and not warnings_in(result)
    expected = list(SOLVER_TREE.items())
    expected.insert(list(SOLVER_TREE).index(EXCHANGE) + 1, ((*EXCHANGE, "MPI_Barrier"), 4))
    assert [(path, row["Calls (total)"] / 3) for path, row in rows.items()] == expected
    assert rows[EXCHANGE]["Avg time/rank"] == pytest.approx(
        rows[EXCHANGE]["Avg time/rank (exc)"] + rows[(*EXCHANGE, "MPI_Barrier")]["Avg time/rank"],
        abs=3e-6)

    # Only the config that asked has MPI calls among its regions.
    split, ranks = read_split(tmp_path / "region_profile.json")
    assert set(ranks) == {(path, rank) for path in [(), *SOLVER_TREE] for rank in range(3)}
    assert [row[0] for row in split["data"][:len(SOLVER_TREE)]] == list(range(len(SOLVER_TREE)))
    assert split["mpi.world.size"] == "3"
    assert {(record["path"], record["mpi.rank"])
            for record in Cali(tmp_path / "ranks.cali").records} == set(ranks)
    report = load_json(tmp_path / "t.json")
    assert len(report["regionTree"]) == len(SOLVER_TREE)
    assert "MPI_Barrier" not in report["Application"]

    flux = [ranks[FLUX, rank]["time"] for rank in range(3)]
    for words in map(str.split, result.stdout.splitlines()):
        assert flux[int(words[1])] >= float(words[-1]) / 1e3 * 0.999
    spot = Cali(tmp_path / "spot.cali").by_path()[FLUX]
    for statistic, seconds in (("min", min(flux)), ("avg", sum(flux) / 3), ("max", max(flux))):
        assert spot[f"{statistic}#inclusive#sum#time.duration"] == pytest.approx(seconds, rel=1e-3)
        assert rows[FLUX][f"{statistic.title()} time/rank"] == pytest.approx(seconds, rel=1e-3)


@pytest.mark.quick
def test_a_region_is_reported_over_the_ranks_that_entered_it(talp, mpi, tmp_path):
    steps = ("begin:early init 0/begin:a 0/write:100 0/end:a 1/begin:b 1/begin:a 1/end:a 1/end:b "
             "barrier begin:c 1/write:11 end:c end:early finalize")
    result = script(talp, tmp_path, steps, "runtime-report(region.count,io.bytes,profile.mpi),"
                    "runtime-profile", mpi=mpi)
    rows = {"/".join(path[1:]): row for path, row in read_table(result.stderr)[1].items()
            if path[0] == "early"}
    calls = {path: (row["Calls/rank (min)"], row["Calls (total)"]) for path, row in rows.items()}
    assert calls == {
        "": (1, 2), "a": (1, 1), "MPI_Barrier": (1, 2), "c": (1, 2), "b": (1, 1), "b/a": (1, 1)}
    assert list(rows) == ["", "a", "MPI_Barrier", "c", "b", "b/a"]
    assert [(rows[path]["Avg written"], rows[path]["Total written"]) for path in "ac"] == [
        (100, 100), (5.5, 11)]
    _, ranks = read_split(tmp_path / "region_profile.json")
    assert (("early", "b"), 1) in ranks and (("early", "b"), 0) not in ranks


def test_ranks_that_write_alone_do_not_replace_each_others_files(talp, openmpi, tmp_path):
    config = ("aggregate_across_ranks=false,runtime-report(output=all.txt),runtime-profile,"
              "spot(output=spot-of-%mpi.rank%.cali),event-trace(output=t.cali,trace.mpi)")
    script(talp, tmp_path, "init begin:a barrier end:a finalize", config, mpi=openmpi)
    assert (tmp_path / "all.txt").read_text().count("Inclusive time") == 2
    for rank in range(2):
        assert read_split(tmp_path / f"region_profile-{rank}.json")[0]["mpi.rank"] == str(rank)
        assert ("a",) in Cali(tmp_path / f"spot-of-{rank}.cali").by_path()
        trace = Cali(tmp_path / f"t-{rank}.cali")
        assert trace.events() == [("begin#region", "a"), ("begin#mpi.function", "MPI_Barrier"),
                                  ("end#mpi.function", "MPI_Barrier"), ("end#region", "a")]
        assert trace.records[2]["path"] == ("a", "MPI_Barrier")
        assert {record["mpi.rank"] for record in trace.records} == {rank}


def run_unlike_ranks(talp, mpi, folder, settings, steps):
    command = mpi.launcher(1)[:-2]
    for variables in settings:
        command += ["-n", "1", "env", *variables, script_program(talp, mpi), *steps.split(), ":"]
    return run(command[:-1], cwd=folder)


def test_the_first_ranks_config_decides(talp, mpi, tmp_path):
    settings = [["CALI_CONFIG=runtime-profile,runtime-report(region.count,io.bytes)"],
                ["CALI_CONFIG=spot,spot"], ["DLB_ARGS=--talp"]]
    result = run_unlike_ranks(talp, mpi, tmp_path, settings, "init begin:a end:a finalize")
    row = read_table(result.stderr)[1]["a",]
    assert row["Calls (total)"] == 3 and row["Total read"] is None
    assert [path.name for path in tmp_path.iterdir()] == ["region_profile.json"]
    assert len(read_split(tmp_path / "region_profile.json")[1]) == 6


def test_a_rank_without_any_config_cannot_hang_the_job(talp, openmpi, tmp_path):
    first = ["CALI_CONFIG=runtime-report(region.count)", "DLB_ARGS=--talp-finalize-timeout=1"]
    settings = [first, []]
    result = run_unlike_ranks(talp, openmpi, tmp_path, settings, "init begin:a end:a finalize")
    assert read_table(result.stderr)[1]["a",]["Calls (total)"] == 1
    assert "not all ranks met" in result.stderr


def test_a_manager_may_start_on_some_ranks_and_flush_too_late(talp, openmpi, tmp_path):
    steps = ("init add:runtime-report(region.count,output=r.txt) 1/start begin:a end:a flush "
             "0/start begin:b end:b finalize flush")
    result = script(talp, tmp_path, steps, mpi=openmpi)
    text = (tmp_path / "r.txt").read_text()
    assert read_table(text)[1]["a",]["Calls (total)"] == 1 and text.count("Inclusive time") == 2
    (warning,) = warnings_in(result)
    assert "after MPI_Finalize" in warning


def test_a_mistake_is_named_once_for_the_job(talp, openmpi, tmp_path):
    result = script(talp, tmp_path, "init finalize", "spot(regoin.count)", mpi=openmpi, ranks=3)
    (line,) = result.stderr.splitlines()
    assert "'regoin.count'" in line and "'region.count'" in line
