"""One process that is signalled or cannot write: it behaves as without us, and loses nothing."""

import os
import stat
import time
from signal import SIGINT, SIGKILL, SIGTERM

import pytest

from faults import (LOG_LOADER, monitored, names_in, saved_files, saved_report, saved_text,
                    started, states, wait_until)
from harness import MS, finish, load_json, run, start

# Enough regions for a save to last while the test acts.
MANY = 100_000


@pytest.fixture
def serial(talp):
    return talp.compile("faults/serial.c", "-pthread", link=True)


@pytest.fixture
def partial(tmp_path):
    return tmp_path / "r.json.partial"


def is_writing(partial):
    return any(partial.glob(".*.tmp"))


@pytest.mark.quick
@pytest.mark.parametrize("mode, number", [
    ("default", SIGTERM), ("default", SIGINT), ("restore", SIGTERM), ("other-thread", SIGTERM),
    ("one-shot-restore", SIGTERM)])
def test_a_fatal_signal_saves_and_still_kills(talp, serial, tmp_path, partial, mode, number):
    with started([*monitored(talp), serial, mode], tmp_path) as job:
        job.signal(number)
        result = job.finish(-number)
    assert result.stdout == "result\n"
    assert result.stderr.count("\n") == 1 and str(partial) in result.stderr
    report = saved_report(talp, partial)
    assert states(report) == {number.name: "0"}
    job.check_phase(report)
    text = saved_text(talp, partial)
    assert "Incomplete run" in text and f"ended by {number.name}" in text
    assert saved_text(talp, saved_files(partial)[0]).count("Incomplete run") == 1


@pytest.mark.parametrize("mode, caught", [
    ("handler-first", 15), ("handler-later", 15), ("chain", 15), ("sigwait", 15), ("ignored", 0),
    ("one-shot-chain", 15)])
def test_the_applications_own_handling_stands(talp, serial, tmp_path, partial, mode, caught):
    flags = "--talp-snapshot=1000 --talp-external-profiler"
    with started([*monitored(talp, flags), serial, mode], tmp_path) as job:
        job.signal(SIGTERM)
        job.go()
        assert job.finish().stdout == f"result\ncaught {caught}\n"
    job.check_phase(load_json(tmp_path / "r.json"))
    assert names_in(tmp_path) == ["r.json"]


@pytest.mark.quick
def test_a_signal_inside_a_parallel_region(talp, tmp_path, partial):
    program = talp.compile("faults/team.c", "-fopenmp", link=True)
    with started([*monitored(talp), program], tmp_path) as job:
        time.sleep(0.3)
        job.signal(SIGTERM)
        job.finish(-SIGTERM)
    stuck = saved_report(talp, partial)["Application"]["stuck"]
    parts = ["usefulTime", "ompLoadImbalanceTime", "ompSchedulingTime", "ompSerializationTime"]
    assert stuck["numCpus"] == 2 and stuck["elapsedTime"] >= 300 * MS
    assert sum(stuck[part] for part in parts) == pytest.approx(2 * stuck["elapsedTime"], rel=1e-6)
    # Once both are there, one thread works and the other waits for it at a barrier.
    ((_, getting_there_ms),) = job.limits_ms
    for part in ("usefulTime", "ompLoadImbalanceTime"):
        assert stuck[part] == pytest.approx(stuck["elapsedTime"], abs=getting_there_ms * MS)


def test_a_forked_child_dies_without_saving(talp, serial, tmp_path):
    with started([*monitored(talp), serial, "fork"], tmp_path) as job:
        job.go()
        assert job.finish().stderr == ""
    assert names_in(tmp_path) == ["r.json"]


@pytest.mark.parametrize("mode", ["default", "threads"])
def test_more_signals_do_not_cut_the_save_short(talp, serial, tmp_path, partial, mode):
    with started([*monitored(talp), serial, mode, MANY], tmp_path) as job:
        job.signal(SIGTERM)
        wait_until(partial.exists)
        job.signal(SIGINT)
        job.signal(SIGTERM)
        job.finish(-SIGTERM)
    assert len(names_in(partial)) == 1
    assert "ended by SIGTERM" in saved_text(talp, partial)


def test_exit_does_not_overtake_a_signal(talp, serial, tmp_path, partial):
    with started([*monitored(talp), serial, "other-thread", MANY], tmp_path) as job:
        job.signal(SIGTERM)
        wait_until(partial.exists)
        job.go()
        job.finish(-SIGTERM)
    assert "ended by SIGTERM" in saved_text(talp, partial)


@pytest.mark.parametrize("number, words", [(SIGTERM, "ended by SIGTERM"), (SIGKILL, "killed")])
def test_a_signal_during_a_snapshot(talp, serial, tmp_path, partial, number, words):
    with started([*monitored(talp, "--talp-snapshot=0.01"), serial, "default", MANY],
                 tmp_path) as job:
        wait_until(lambda: saved_files(partial) and is_writing(partial))
        job.signal(number)
        job.finish(-number)
    assert len(saved_files(partial)) == 1
    assert words in saved_text(talp, partial)


def test_a_signal_during_the_final_report(talp, serial, tmp_path):
    os.mkfifo(tmp_path / "r.json")
    with started([*monitored(talp), serial, "default", 1000], tmp_path) as job:
        job.go()
        # The report is larger than a pipe, so the process is still writing it.
        with open(tmp_path / "r.json", "rb", buffering=0) as pipe:
            assert pipe.read(1) == b"{"
            job.signal(SIGTERM)
            job.finish(-SIGTERM)
    job.check_phase(saved_report(talp, tmp_path / "talp.partial"))


@pytest.mark.parametrize("variable", [
    "DLB_ARGS=--talp", "DLB_ARGS=--talp --talp-output-file=/dev/stdout",
    "CALI_CONFIG=runtime-report"])
def test_the_default_place_is_named(talp, serial, tmp_path, variable):
    with started(["env", variable, serial, "default"], tmp_path) as job:
        job.signal(SIGTERM)
        assert str(tmp_path / "talp.partial") in job.finish(-SIGTERM).stderr
    job.check_phase(saved_report(talp, tmp_path / "talp.partial"))


@pytest.mark.parametrize("flags", ["", "--talp --talp-summary=none"])
def test_nothing_is_saved_where_nothing_was_asked_for(talp, serial, tmp_path, flags):
    with started([*talp.preload(flags), serial, "default"], tmp_path) as job:
        job.signal(SIGTERM)
        assert job.finish(-SIGTERM).stderr == ""
    assert names_in(tmp_path) == []


def test_snapshots_show_a_running_process_and_go_at_its_end(talp, serial, tmp_path, partial):
    with started([*monitored(talp, "--talp-snapshot=0.05"), serial, "pthread_exit"],
                 tmp_path) as job:
        wait_until(lambda: saved_files(partial))
        assert "Still running" in saved_text(talp, partial)
        first = saved_report(talp, partial)["Application"]["Global"]["elapsedTime"]
        wait_until(
            lambda: saved_report(talp, partial)["Application"]["Global"]["elapsedTime"] > first)
        job.go()
        assert job.finish().stdout == "result\ncaught 0\n"
    report = load_json(tmp_path / "r.json")
    assert (report["run"]["numOtherThreads"], report["resources"]["numCpus"]) == (0, 1)
    assert report["savedStates"] == []
    assert names_in(tmp_path) == ["r.json"]


def test_files_follow_the_umask(talp, serial, tmp_path, partial):
    command = ["sh", "-c", 'umask 027; exec "$@"', "sh", *monitored(talp), serial, "default"]
    with started(command, tmp_path) as job:
        job.signal(SIGTERM)
        job.finish(-SIGTERM)
    assert stat.S_IMODE(partial.stat().st_mode) == 0o750
    assert stat.S_IMODE(saved_files(partial)[0].stat().st_mode) == 0o640


def test_links_under_our_names_are_not_followed(talp, serial, tmp_path, partial):
    kept = tmp_path / "kept"
    kept.write_text("precious")
    with started([*monitored(talp), serial, "default"], tmp_path) as job:
        (file,) = wait_until(lambda: saved_files(partial))
        file.unlink()
        file.symlink_to(kept)
        (partial / f".{file.name}.tmp").symlink_to(kept)
        job.signal(SIGINT)
        job.finish(-SIGINT)
    assert kept.read_text() == "precious"
    job.check_phase(saved_report(talp, partial))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a link away")
def test_another_users_link_is_no_folder_of_ours(talp, serial, tmp_path, partial):
    (tmp_path / "elsewhere").mkdir()
    partial.symlink_to("elsewhere")
    os.lchown(partial, 65534, 65534)
    with started([*monitored(talp), serial, "default"], tmp_path) as job:
        job.signal(SIGTERM)
        assert "another user's link" in job.finish(-SIGTERM).stderr
    assert names_in(tmp_path / "elsewhere") == []


def obstacle(kind, folder):
    """The words before a command that keep it from writing out/, and the cause to be named."""
    (folder / "out").mkdir()
    if kind == "full":
        return ["prlimit", "--fsize=200"], "the disk is full"
    (folder / "out").chmod(0o555)
    as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    return as_user if os.geteuid() == 0 else [], "not permitted"


@pytest.mark.parametrize("kind", ["full", "read-only"])
def test_a_disk_that_takes_nothing(talp, serial, tmp_path, kind):
    words, cause = obstacle(kind, tmp_path)
    flags = "--talp --talp-output-file=out/r.json"
    with started([*words, *talp.preload(flags), serial, "default"], tmp_path) as job:
        job.signal(SIGTERM)
        assert cause in job.finish(-SIGTERM).stderr

    with started([*words, *talp.preload(f"{flags} --talp-snapshot=0.01"), serial, "default"],
                 tmp_path) as job:
        assert cause in job.process.stderr.readline()
        job.go()
        result = job.finish()
    assert result.stdout == "result\ncaught 0\n"
    assert "cannot write" in result.stderr and "TALP report" in result.stderr
    assert "snapshot" not in result.stderr
    assert names_in(tmp_path / "out") == []


@pytest.mark.quick
def test_a_damaged_file_is_named(talp, serial, tmp_path, partial):
    with started([*monitored(talp), serial, "default"], tmp_path) as job:
        job.signal(SIGTERM)
        job.finish(-SIGTERM)
    (file,) = saved_files(partial)
    file.write_bytes(file.read_bytes()[:-9])
    error = run([talp.talp_report, partial], status=2).stderr
    assert file.name in error and "cut short" in error


def test_nothing_is_loaded_after_the_destructors(talp, serial, tmp_path):
    command = [*monitored(talp, "--talp-papi"), *LOG_LOADER, serial, "default"]
    with started(command, tmp_path) as job:
        job.go()
        job.finish()
    job.check_no_late_loading()
    job.check_phase(load_json(tmp_path / "r.json"))


PYTHON_JOB = """
import ctypes, signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)
talp = ctypes.CDLL(None)
talp.DLB_MonitoringRegionRegister.restype = ctypes.c_void_p
region = ctypes.c_void_p(talp.DLB_MonitoringRegionRegister(b"phase"))
talp.DLB_MonitoringRegionStart(region)
talp.DLB_MonitoringRegionStop(region)
try:
    print("ready", flush=True)
    while True:
        time.sleep(0.01)
finally:
    print("cleaned up")
"""


def test_pythons_keyboard_interrupt(talp, tmp_path):
    process = start([*monitored(talp), "/usr/bin/python3", "-c", PYTHON_JOB], cwd=tmp_path)
    assert process.stdout.readline() == "ready\n"
    process.send_signal(SIGINT)
    result = finish(process, -SIGINT)
    assert result.stdout == "cleaned up\n" and "KeyboardInterrupt" in result.stderr
    assert load_json(tmp_path / "r.json")["Application"]["phase"]["numMeasurements"] == 1
