"""The harness leaves no process behind, and does not depend on a launcher's ending."""

import subprocess

import pytest

import harness
from faults import wait_until

pytestmark = pytest.mark.shares_cpus

DEAF = "trap '' TERM; echo $$ > {0}.new; mv {0}.new {0}; exec sleep 600"


def pids_in(folder, *names):
    wait_until(lambda: all((folder / name).exists() for name in names))
    return [int((folder / name).read_text()) for name in names]


def test_a_command_that_times_out_leaves_no_process(tmp_path):
    script = '(setsid sh -c "$1" &); setsid sh -c "$2" > /dev/null 2>&1 & wait'
    process = harness.start(["sh", "-c", script, "sh", DEAF.format("daemon"), DEAF.format("rank")],
                            cwd=tmp_path)
    pids = pids_in(tmp_path, "daemon", "rank")
    assert all(map(harness.is_running, pids))
    with pytest.raises(subprocess.TimeoutExpired):
        harness.finish(process, time_limit_s=0.1)
    assert not any(map(harness.is_running, [process.pid, *pids]))


@pytest.mark.parametrize("ending, status", [("exit 3", 3), ("exec sleep 600", None)])
def test_a_job_is_over_when_its_ranks_are(ending, status, tmp_path):
    script = f"echo result; sleep 0.1 & echo $! > new; mv new rank; wait; {ending}"
    process = harness.start(["sh", "-c", script], cwd=tmp_path)
    result = harness.finish_killed(process, pids_in(tmp_path, "rank"))
    assert (result.returncode, result.stdout) == (status, "result\n")
    assert not harness.is_running(process.pid)


def test_a_rank_that_lives_on_is_a_failure(tmp_path):
    process = harness.start(["sh", "-c", 'setsid sh -c "$0" > /dev/null 2>&1 &',
                             DEAF.format("rank")], cwd=tmp_path)
    (pid,) = pids_in(tmp_path, "rank")
    with pytest.raises(AssertionError, match="did not end"):
        harness.finish_killed(process, [pid], time_limit_s=0.1)
    assert not harness.is_running(pid)
