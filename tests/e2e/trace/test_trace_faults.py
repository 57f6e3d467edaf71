"""Traces that end early, are damaged, or share their folder with others."""

import shutil

import pytest

from harness import MS, run, run_killed
from trace_runs import cases, record, report, timeline, warnings_of

pytestmark = pytest.mark.shares_cpus


@pytest.mark.parametrize("how", ["sigterm", "abort", "exit", "sigkill"])
def test_a_job_that_dies_leaves_a_usable_trace(talp, mpi, how, tmp_path):
    command = [*talp.preload("--talp --talp-trace=trace"), cases(talp, mpi), "pipeline", how]
    result = run_killed(mpi, 2, command, cwd=tmp_path)
    assert result.returncode != 0
    document = report(talp, tmp_path)
    (replay,) = document["replay"]
    assert replay["numMessages"] == 1
    assert replay["idealTime"] > 300 * MS
    assert "mpiTransferEfficiency" in document["Application"]["Global"]
    assert document.get("savedStates") or "is cut short" in warnings_of(document)
    assert sum(event["name"] == 'stage "one"' for event in timeline(talp, tmp_path)) == 2


def test_the_limit_is_kept_and_reported(talp, openmpi, tmp_path):
    result = record(talp, openmpi, tmp_path, [cases(talp, openmpi), "pipeline", "chatter"],
                    flags="--talp-trace-limit=0.1")
    assert result.stderr.count("at its limit of 100 kB") == 1
    assert 90_000 < (tmp_path / "trace/rank-1.trace").stat().st_size <= 100_000
    document = report(talp, tmp_path)
    assert "reached its size limit" in warnings_of(document)
    assert 1000 < document["replay"][0]["numMessages"] < 60_000
    # The first part says nothing of the whole run.
    assert "mpiTransferEfficiency" in document["replay"][0]
    assert "mpiTransferEfficiency" not in document["Application"]["Global"]


def test_a_full_disk_ends_only_the_trace(talp, openmpi, tmp_path):
    result = record(talp, openmpi, tmp_path,
                    [cases(talp, openmpi), "pipeline", "fill_disk", "chatter"])
    assert "the trace ends early: cannot write in" in result.stderr
    document = report(talp, tmp_path)
    assert "is cut short" in warnings_of(document)
    assert document["replay"][0]["numMessages"] > 1000


def test_a_folder_that_cannot_be_made_harms_nothing(talp, openmpi, tmp_path):
    (tmp_path / "trace").write_text("mine")
    result = record(talp, openmpi, tmp_path, [cases(talp, openmpi)])
    assert "cannot write in" in result.stderr and "the trace is in" not in result.stderr
    assert (tmp_path / "trace").read_text() == "mine"


@pytest.fixture(scope="module")
def whole_trace(talp, openmpi, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    record(talp, openmpi, folder, [cases(talp, openmpi), "pipeline", "chatter"], ranks=3)
    return folder / "trace"


def test_an_earlier_run_is_never_mixed_in(talp, openmpi, whole_trace, tmp_path):
    shutil.copytree(whole_trace, tmp_path / "trace")
    record(talp, openmpi, tmp_path, [cases(talp, openmpi), "pipeline"])
    assert len(list((tmp_path / "trace").iterdir())) == 4
    assert report(talp, tmp_path)["replay"][0]["numMessages"] == 1

    shutil.copy(whole_trace / "rank-1.trace", tmp_path / "trace")
    document = report(talp, tmp_path)
    assert "Only 1 of 2 ranks have a trace" in warnings_of(document)
    assert "replay" not in document


def test_a_truncated_file_is_used_as_far_as_it_goes(talp, whole_trace, tmp_path):
    file = shutil.copytree(whole_trace, tmp_path / "trace") / "rank-1.trace"
    file.write_bytes(file.read_bytes()[:100_001])
    document = report(talp, tmp_path)
    assert "the trace of rank 1 is cut short" in warnings_of(document)
    assert 1000 < document["replay"][0]["numMessages"] < 90_000


@pytest.mark.parametrize("offset, cause", [
    (0, "no trace of talp's"), (8, "has version 254"), (20, "the header does not match"),
    (160, "a chunk does not match"), (-100_000, "do not match their checksum")])
def test_a_damaged_file_is_refused(talp, whole_trace, offset, cause, tmp_path):
    file = shutil.copytree(whole_trace, tmp_path / "trace") / "rank-2.trace"
    content = bytearray(file.read_bytes())
    content[offset] ^= 0xFF
    file.write_bytes(content)
    for words in ([], ["timeline", "-o", tmp_path / "out.json"]):
        message = run([talp.talp_report, *words, file.parent], status=2).stderr
        assert str(file) in message and cause in message
    assert not (tmp_path / "out.json").exists()


@pytest.mark.quick
def test_a_program_without_mpi_has_a_timeline(talp, tmp_path):
    program = talp.compile("trace/alone.c", link=True)
    run([*talp.preload("--talp --talp-trace=trace"), "sh", "-c", f"{program}; true"], cwd=tmp_path)
    assert [event["name"] for event in timeline(talp, tmp_path) if event["ph"] == "X"] == [
        "inner", "outer", "inner"]
    assert "replay" not in report(talp, tmp_path)
