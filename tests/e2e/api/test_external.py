"""--talp-external-profiler, seen from another process."""

import json
import os
import stat
import time
import uuid
from pathlib import Path
from signal import SIGCONT, SIGKILL, SIGSTOP

import pytest

from faults import job_program, started
from harness import run

NOSHMEM, NOPROC, NOENT = -5, -6, -11
FOLDER = Path(f"/dev/shm/talp-{os.geteuid()}")


@pytest.fixture
def key():
    return f"--shm-key={uuid.uuid4()}"


@pytest.fixture
def look(talp, key):
    monitor = talp.compile("faults/monitor.c", link=True)

    def seen(region="phase", other=1, flags=f"--talp {key}"):
        result = run([monitor, region, other], env={"DLB_ARGS": flags})
        assert result.stderr == ""
        return json.loads(result.stdout)

    return seen


@pytest.fixture
def serial(talp, key, tmp_path):
    program = talp.compile("faults/serial.c", "-pthread", link=True)
    return lambda flag="--talp-external-profiler": started(
        [*talp.preload(f"--talp {flag} {key}"), program, "default"], tmp_path)


def files_of(pid):
    return list(FOLDER.glob(f"*-{pid}-*"))


def test_ranks_answer_while_they_are_blocked(talp, mpi, key, look, tmp_path):
    program = job_program(talp, mpi)
    command = [*mpi.launcher(2), *talp.preload(f"--talp --talp-external-profiler {key}"), program]
    with started([*command, "stuck"], tmp_path, 2) as job:
        began = time.monotonic()
        before = look()
        time.sleep(0.3)
        after = look()
        passed = time.monotonic() - began
        assert look("global")["processes"] == 2
        assert look("unknown")["query"] == NOENT
        job.go()
        job.finish()

    assert [row["pid"] for row in after["global"]] == sorted(job.pids)
    assert after["lowest"] == min(job.pids)
    for old, new in zip(before["global"], after["global"]):
        growing = "mpi" if new["pid"] == job.pids[1] else "useful"
        assert 0.25 <= new[growing] - old[growing] <= passed
    useful = [row["useful"] for row in after["region"]]
    for row in after["region"]:
        job.check_useful(job.pids.index(row["pid"]), row["useful"])
    assert (after["query"], after["processes"]) == (0, 2)
    assert after["useful"] == pytest.approx(sum(useful), rel=1e-4)
    assert after["balance"] == pytest.approx(sum(useful) / 2 / max(useful), abs=1e-4)
    assert after["other"] == NOPROC
    assert not files_of(job.pids[0]) + files_of(job.pids[1])


@pytest.mark.quick
def test_only_those_that_ask_to_be_seen_are(serial, look):
    with serial("") as job:
        seen = look(other=job.pids[0])
    assert seen == {
        "unattached": NOSHMEM, "attach": 0, "cpus": os.cpu_count(), "lowest": 0, "global": [],
        "other": NOPROC, "region": [], "query": NOENT, "processes": 0, "useful": 0, "balance": 0,
        "detach": 0, "detach_again": NOSHMEM}
    with serial() as job:
        assert look(other=job.pids[0])["other"] == 0
        assert look(other=job.pids[0], flags="--shm-key=another")["other"] == NOPROC
        (file,) = files_of(job.pids[0])
        assert (stat.S_IMODE(FOLDER.stat().st_mode), stat.S_IMODE(file.stat().st_mode)) == (
            0o700, 0o600)


def test_a_dead_process_and_a_reused_pid_are_ignored(serial, look):
    with serial() as job:
        look()
        (file,) = files_of(job.pids[0])
        # As if this living process had got the pid of one that left a file behind.
        reused = file.with_name(file.name.replace(f"-{job.pids[0]}-", f"-{os.getpid()}-"))
        reused.write_bytes(file.read_bytes())
        job.signal(SIGKILL)
        job.finish(-SIGKILL)
    seen = look(other=job.pids[0])
    assert (seen["global"], seen["region"], seen["other"]) == ([], [], NOPROC)
    assert not file.exists() and not reused.exists()


def test_a_stopped_process_does_not_hang_the_reader(serial, look):
    with serial() as job:
        look()
        job.signal(SIGSTOP)
        try:
            after = look()
        finally:
            job.signal(SIGCONT)
    (row,) = after["region"]
    job.check_useful(0, row["useful"])
