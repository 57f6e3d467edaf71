"""Quick polls that fail are timed only now and then. These patterns try to hide from that."""

import pytest

from harness import MS
from mpi_runs import calls_by_function, printed


def measure(talp, mpi, folder, command):
    # Open MPI's polls are not quick if they yield.
    launcher = ["mpirun.openmpi", "--bind-to", "none", "-n", 1]
    report, result = talp.measure(command, folder,
                                  launcher if mpi.name == "openmpi" else mpi.launcher(1))
    assert calls_by_function(report)["MPI_Test"] == printed(result, "polls")[0]["polls"]
    assert report["replay"][0]["numUnmatched"] == 0
    return report


@pytest.mark.parametrize("rounds, quick_polls, work_ms, poll_ms, message", [
    pytest.param(1, 20000, 300, 0, 0, id="work once"),
    pytest.param(1, 20000, 0, 300, 0, id="a long poll once"),
    pytest.param(300, 3000, 0.5, 0, 0, id="rare work"),
    pytest.param(300, 3000, 0, 0.5, 0, id="rare long polls"),
    pytest.param(20000, 30, 0.01, 0, 0, id="work at every 32nd"),
    pytest.param(20000, 30, 0, 0.01, 0, id="a slow poll at every 32nd"),
    pytest.param(20000, 6, 0.02, 0.002, 0, id="slow polls among more work"),
    pytest.param(400, 300, 0.5, 0, 1, id="work before other calls"),
    pytest.param(400, 300, 0, 0.5, 1, id="long polls before other calls")])
def test_work_stays_useful_and_polls_stay_mpi_time(talp, mpich, rounds, quick_polls, work_ms,
                                                   poll_ms, message, tmp_path):
    tool = talp.compile("mpi/quick_polls.c", "-DAS_TOOL", "-shared", "-fPIC", mpi=mpich)
    program = talp.compile("mpi/quick_polls.c", "-Wl,--no-as-needed", str(tool), mpi=mpich)
    report = measure(talp, mpich, tmp_path,
                     [program, rounds, quick_polls, work_ms, poll_ms, message])
    whole = report["Application"]["Global"]
    assert whole["usefulTime"] >= (0.98 * rounds * work_ms + 30) * MS
    # The long polls before the first that is noticed count as work.
    assert whole["mpiTime"] >= 0.85 * rounds * poll_ms * MS


@pytest.mark.parametrize("language", ["c", "f90"])
def test_a_poll_that_ends_a_run_is_replayed(talp, mpi, language, tmp_path):
    program = talp.compile(f"mpi/polled_exchange.{language}", mpi=mpi)
    (replay,) = measure(talp, mpi, tmp_path, [program])["replay"]
    assert (replay["numMessages"], replay["replayedShare"]) == (2000, 1)
