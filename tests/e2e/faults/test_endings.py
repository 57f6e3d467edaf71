"""Endings that are in good order but unusual, and the default snapshots."""

from signal import SIGKILL

import pytest

from faults import monitored, names_in, saved_files, saved_report, started, states, wait_until
from harness import MS, load_json, run

pytestmark = pytest.mark.shares_cpus


def check_phase(path, ranks=0):
    report = load_json(path)
    assert report["Application"]["phase"]["elapsedTime"] >= 20 * MS
    assert report["resources"]["numMpiRanks"] == ranks


@pytest.fixture
def serial(talp):
    return talp.compile("faults/endings.c", link=True)


@pytest.fixture
def parallel(talp, mpi):
    return talp.compile("faults/endings.c", "-DWITH_MPI", mpi=mpi, link=True)


@pytest.mark.parametrize("ending", ["handler-exit", "handler", "_exit"])
def test_a_report_without_the_heap(talp, serial, tmp_path, ending):
    assert run([*monitored(talp), serial, ending], cwd=tmp_path, status=5).stderr == ""
    check_phase(tmp_path / "r.json")
    assert load_json(tmp_path / "r.json")["savedStates"] == []
    assert names_in(tmp_path) == ["r.json"]


def test_a_program_that_becomes_a_daemon(talp, serial, tmp_path):
    run([*monitored(talp), serial, "daemon"], cwd=tmp_path)
    check_phase(tmp_path / "r.json")


def test_no_thread_copies_large_thread_local_data(talp, tmp_path):
    program = talp.compile("faults/large_thread_locals.c")
    result = run([talp.talp_run, "-o", "r.json", program], cwd=tmp_path)
    assert result.stdout == "threads: 1\n" and "no snapshots are taken" in result.stderr
    asked = run([talp.talp_run, "--talp-snapshot=9", program], cwd=tmp_path)
    assert asked.stdout == "threads: 2\n"


@pytest.mark.parametrize("flags", ["", "--talp"])
def test_forks_while_another_thread_probes_for_a_library(talp, tmp_path, flags):
    run([*talp.preload(flags), talp.compile("faults/probing.c", "-pthread", "-ldl")], cwd=tmp_path)


def test_a_summary_without_the_heap(talp, serial, tmp_path):
    result = run([*talp.preload(), serial, "handler-exit"], cwd=tmp_path, status=5)
    assert "TALP report" in result.stderr and "phase" in result.stderr
    assert names_in(tmp_path) == []


def test_calipers_figures_are_saved_without_the_heap(talp, serial, tmp_path):
    result = run([serial, "handler-exit"], {"CALI_CONFIG": "runtime-report"}, tmp_path, status=5)
    assert "talp.partial" in result.stderr
    assert "phase" in saved_report(talp, tmp_path / "talp.partial")["Application"]


@pytest.mark.parametrize("ending", ["handler", "handlers"])
def test_finalize_in_a_signal_handler(talp, mpi, parallel, tmp_path, ending):
    run([*mpi.launcher(2), *monitored(talp), parallel, ending], cwd=tmp_path)
    check_phase(tmp_path / "r.json", 2)
    assert names_in(tmp_path) == ["r.json"]


def test_init_in_a_forked_child(talp, mpi, parallel, tmp_path):
    run([*mpi.launcher(2), talp.talp_run, "-o", "r.json", parallel, "fork-init"], cwd=tmp_path)
    check_phase(tmp_path / "r.json", 2)
    assert names_in(tmp_path) == ["r.json"]


def test_init_in_the_child_of_a_measured_process(talp, mpi, parallel, tmp_path):
    run([*mpi.launcher(1), *monitored(talp), parallel, "measure-fork-init"], cwd=tmp_path)
    check_phase(tmp_path / "r.json", 1)
    (parents,) = tmp_path.glob("r_*.json")
    assert set(load_json(parents)["Application"]) == {"Global", "before"}


@pytest.mark.quick
def test_an_exec_that_drops_the_monitor_saves(talp, serial, tmp_path):
    program = ["env", "DLB_ARGS=--talp --talp-output-file=r.json", serial]
    assert "r.json.partial" in run([*program, "exec", "/bin/true"], cwd=tmp_path).stderr
    report = saved_report(talp, tmp_path / "r.json.partial")
    assert "phase" in report["Application"] and states(report) == {"exec": "0"}


def test_an_exec_that_fails_changes_nothing(talp, serial, tmp_path):
    assert run([*monitored(talp), serial, "exec", "/missing"], cwd=tmp_path).stderr == ""
    check_phase(tmp_path / "r.json")
    assert names_in(tmp_path) == ["r.json"]


def test_a_report_that_cannot_be_written_stays_saved(talp, serial, tmp_path):
    (tmp_path / "r.json").mkdir()
    result = run([*monitored(talp), serial, "clean"], cwd=tmp_path)
    assert "cannot write" in result.stderr and f"stay in {tmp_path}/r.json.partial" in result.stderr
    assert "phase" in saved_report(talp, tmp_path / "r.json.partial")["Application"]


def test_every_rank_keeps_what_the_first_cannot_write(talp, mpi, parallel, tmp_path):
    (tmp_path / "r.json").mkdir()
    result = run([*mpi.launcher(3), *monitored(talp), parallel, "clean"], cwd=tmp_path)
    assert result.stderr.count("stay in") == 1
    assert states(saved_report(talp, tmp_path / "r.json.partial")) == {"finished": "0-2"}


def test_snapshots_need_no_flag(talp, tmp_path):
    program = talp.compile("faults/serial.c", "-pthread", link=True)
    (tmp_path / "off").mkdir()
    with started([*monitored(talp, "--talp-snapshot=0"), program, "default"],
                 tmp_path / "off") as without:
        with started([*monitored(talp), program, "default"], tmp_path) as job:
            wait_until(lambda: saved_files(tmp_path / "r.json.partial"))
            job.signal(SIGKILL)
            assert job.finish(-SIGKILL).stderr == ""
        assert names_in(tmp_path / "off") == []
        without.go()
        without.finish()
    report = saved_report(talp, tmp_path / "r.json.partial")
    assert states(report) == {"killed": "0"}
    job.check_phase(report)
