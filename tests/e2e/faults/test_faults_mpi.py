"""The fault matrix: a job's output and exit status stay its own, and its figures are right."""

import os
import time
from signal import SIGINT, SIGKILL, SIGTERM

import pytest

from faults import (LOG_LOADER, calls, job_program, monitored, names_in, saved_files, saved_report,
                    saved_text, started, states, wait_until)
from harness import load_json

pytestmark = pytest.mark.shares_cpus

RANKS = 3
SNAPSHOTS = "--talp-snapshot=0.1"
IMPATIENT = "--talp-finalize-timeout=0.3 --talp-snapshot=0"


@pytest.fixture
def partial(tmp_path):
    return tmp_path / "r.json.partial"


@pytest.fixture
def launch(talp, mpi, tmp_path):
    program = job_program(talp, mpi)

    def start(ending, flags="", ranks=RANKS, variables=()):
        words = [*mpi.launcher(ranks), *monitored(talp, flags), *variables]
        return started([*words, program, ending], tmp_path, ranks)

    return start


def check_output(result, ranks=RANKS):
    printed = sorted(line for line in result.stdout.splitlines() if line.startswith("result"))
    assert printed == [f"result of rank {rank}" for rank in range(ranks)]


def check_status(mpi, result, status):
    """Hydra ors in the status of any rank that it killed, with or without us. Open MPI's
    launcher may hang, and Intel's has a status of its own once a rank was killed."""
    if str(result.returncode) == os.environ.get("TALP_TEST_MPI_FAILURE_STATUS"):
        return
    assert result.returncode in ([status, None] if mpi.name == "openmpi" else
                                 [status, SIGKILL, status | SIGKILL])


def await_snapshots(talp, partial, expected_calls):
    """Until all ranks' snapshots are from after the region, and show these calls."""
    soon = time.time() + 0.2
    wait_until(lambda: sum(file.stat().st_mtime > soon for file in saved_files(partial)) == RANKS)
    wait_until(lambda: calls(saved_report(talp, partial)) == expected_calls)


STUCK = {1: "MPI_Recv", 2: "MPI_Barrier"}


@pytest.mark.parametrize("number", [SIGTERM, SIGINT])
def test_the_scheduler_signals_every_rank(talp, mpi, launch, partial, number):
    with launch("stuck", SNAPSHOTS) as job:
        await_snapshots(talp, partial, STUCK)
        job.signal(number)
        result = job.finish_killed()
    check_output(result)
    check_status(mpi, result, 128 + number if mpi.name == "openmpi" else number)
    assert result.stderr.count("so far are saved in") == 1
    report = saved_report(talp, partial)
    assert (states(report), calls(report)) == ({number.name: "0-2"}, STUCK)
    job.check_phase(report)
    text = saved_text(talp, partial)
    for words in ["Incomplete run", f"Ranks 0-2: ended by {number.name}.", "Rank 0: outside MPI.",
                  "Rank 1: in MPI_Recv for", "Rank 2: in MPI_Barrier for"]:
        assert words in text


def test_the_launcher_is_terminated_twice_over(talp, launch, partial):
    """The second run is the smaller, so mixing in the first would show."""
    for ranks in (RANKS, 2):
        with launch("stuck", ranks=ranks) as job:
            job.process.send_signal(SIGTERM)
            check_output(job.finish_killed(), ranks)
        report = saved_report(talp, partial)
        assert states(report) == {"SIGTERM": f"0-{ranks - 1}"}
        job.check_phase(report)
    assert len(saved_files(partial)) == RANKS + 2


def test_abort(talp, launch, partial):
    with launch("abort") as job:
        job.go()
        result = job.finish_killed()
    check_output(result)
    assert result.returncode in (7, None)
    assert str(partial) in result.stderr
    report = saved_report(talp, partial)
    found = states(report)
    # What the launcher does to the others is its own affair.
    assert found.pop("MPI_Abort") == "0" and set(found) <= {"SIGTERM", "missing"}
    job.check_phase(report, [row["rank"] for row in report["savedProcesses"]])


def test_abort_with_snapshots_keeps_every_rank(talp, launch, partial):
    with launch("abort", SNAPSHOTS) as job:
        await_snapshots(talp, partial, STUCK)
        job.go()
        check_output(job.finish_killed())
    report = saved_report(talp, partial)
    assert calls(report) == STUCK
    job.check_phase(report)


@pytest.mark.quick
def test_exit_without_finalize(talp, mpi, launch, partial):
    with launch("exit", "--talp-papi", variables=LOG_LOADER) as job:
        job.go()
        result = job.finish_killed()
    check_output(result)
    check_status(mpi, result, 3)
    job.check_no_late_loading()
    report = saved_report(talp, partial)
    assert states(report) == {"exit": "0-2"}
    job.check_phase(report)


def test_a_killed_rank_loses_one_interval(talp, mpi, launch, partial):
    with launch("stuck", SNAPSHOTS) as job:
        await_snapshots(talp, partial, STUCK)
        assert states(saved_report(talp, partial)) == {"running": "0-2"}
        assert "Still running" in saved_text(talp, partial)
        os.kill(job.pids[1], SIGKILL)
        result = job.finish_killed()
    check_output(result)
    check_status(mpi, result, 128 + SIGKILL)
    report = saved_report(talp, partial)
    assert report["savedProcesses"][1]["state"] == "killed" and calls(report) == STUCK
    job.check_phase(report)

    next(partial.glob("*rank1-*.talp")).unlink()
    assert "Rank 1: missing" in saved_text(talp, partial)
    job.check_phase(saved_report(talp, partial), [0, 2])


def test_a_clean_end_removes_the_snapshots(talp, launch, partial, tmp_path):
    with launch("late", SNAPSHOTS) as job:
        await_snapshots(talp, partial, {1: "MPI_Finalize", 2: "MPI_Finalize"})
        job.go()
        check_output(job.finish())
    report = load_json(tmp_path / "r.json")
    job.check_phase(report)
    assert (report["savedStates"], report["openMpiCalls"]) == ([], [])
    assert names_in(tmp_path) == ["r.json"]


def test_a_first_rank_that_misses_the_meeting(launch, partial, tmp_path):
    with launch("late", IMPATIENT) as job:
        wait_until(lambda: len(saved_files(partial)) == RANKS - 1)
        job.go()
        check_output(job.finish())
    job.check_phase(load_json(tmp_path / "r.json"))
    assert names_in(tmp_path) == ["r.json"]


def test_the_time_limit_comes_while_ranks_wait_for_a_late_one(talp, launch, partial):
    with launch("late", IMPATIENT) as job:
        wait_until(lambda: len(saved_files(partial)) == RANKS - 1)
        job.signal(SIGTERM)
        result = job.finish_killed()
    check_output(result)
    assert result.stderr.count("so far are saved in") == 1
    report = saved_report(talp, partial)
    assert states(report) == {"SIGTERM": "0", "finished": "1-2"}
    job.check_phase(report)


def test_a_first_rank_that_is_not_monitored(talp, mpi, tmp_path):
    program = job_program(talp, mpi)
    others = ["-n", 2, *monitored(talp, "--talp-finalize-timeout=0.3"), program, "clean"]
    with started([*mpi.launcher(1), program, "clean", ":", *others], tmp_path, RANKS) as job:
        result = job.finish()
    check_output(result)
    assert names_in(tmp_path) == ["r.json"]
    report = load_json(tmp_path / "r.json")
    assert states(report) == {"finished": "1-2", "missing": "0"}
    job.check_phase(report, [1, 2])


def test_ranks_that_can_neither_meet_nor_save(talp, mpi, partial, tmp_path):
    partial.write_text("in the way")
    program = job_program(talp, mpi)
    first = [*monitored(talp, "--talp-finalize-timeout=0.3"), program, "clean"]
    with started([*mpi.launcher(1), *first, ":", "-n", 1, program, "clean"], tmp_path, 2) as job:
        result = job.finish()
    check_output(result, 2)
    assert "cannot save" in result.stderr
    report = load_json(tmp_path / "r.json")
    assert (report["run"]["numMpiRanks"], report["run"]["worldSize"]) == (1, 2)
    job.check_phase(report, [0])
