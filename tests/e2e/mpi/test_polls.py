"""Quick polls that fail are timed only now and then. These patterns try to hide from that."""

import pytest

from harness import MS
from mpi_runs import calls_by_function, printed

NO_MESSAGE, MESSAGE_FOLLOWS, MESSAGE_IN_LONG_POLL = range(3)
FORTRAN_BINDING = {"openmpi": "-lmpi_mpifh", "mpich": "-lmpichfort"}


def program_with_tool(talp, mpich, source="mpi/quick_polls.c", link=False):
    tool = talp.compile("mpi/quick_polls.c", "-DAS_TOOL", "-shared", "-fPIC", "-lrt", mpi=mpich)
    return talp.compile(source, "-Wl,--no-as-needed", str(tool), mpi=mpich, link=link)


def launcher_of(mpi):
    # Open MPI's polls are not quick if they yield.
    launcher = ["mpirun.openmpi", "--bind-to", "none", "-n", 1]
    return launcher if mpi.name == "openmpi" else mpi.launcher(1)


def measure(talp, mpi, folder, command):
    report, result = talp.measure(command, folder, launcher_of(mpi))
    assert calls_by_function(report)["MPI_Test"] == printed(result, "polls")[0]["polls"]
    return report


@pytest.mark.parametrize("rounds, quick_polls, work_ms, poll_ms, ending", [
    pytest.param(1, 20000, 300, 0, NO_MESSAGE, id="work once"),
    pytest.param(1, 20000, 0, 300, NO_MESSAGE, id="a long poll once"),
    pytest.param(300, 3000, 0.5, 0, NO_MESSAGE, id="rare work"),
    pytest.param(300, 3000, 0, 0.5, NO_MESSAGE, id="rare long polls"),
    pytest.param(20000, 30, 0.01, 0, NO_MESSAGE, id="work at every 32nd"),
    pytest.param(20000, 30, 0, 0.01, NO_MESSAGE, id="a slow poll at every 32nd"),
    pytest.param(20000, 6, 0.02, 0.002, NO_MESSAGE, id="slow polls among more work"),
    pytest.param(400, 300, 0.5, 0, MESSAGE_FOLLOWS, id="work before other calls"),
    pytest.param(400, 300, 0, 0.5, MESSAGE_FOLLOWS, id="long polls before other calls")])
def test_work_stays_useful_and_polls_stay_mpi_time(talp, mpich, rounds, quick_polls, work_ms,
                                                   poll_ms, ending, tmp_path):
    program = program_with_tool(talp, mpich)
    report = measure(talp, mpich, tmp_path,
                     [program, rounds, quick_polls, work_ms, poll_ms, ending])
    assert report["replay"][0]["numUnmatched"] == 0
    whole = report["Application"]["Global"]
    assert whole["usefulTime"] >= (0.98 * rounds * work_ms + 30) * MS
    # The long polls before the first that is noticed count as work.
    assert whole["mpiTime"] >= 0.85 * rounds * poll_ms * MS


def test_slow_polls_that_find_the_message_are_mpi_time(talp, mpich, tmp_path):
    rounds, work_ms, poll_ms = 6000, 0.06, 0.005
    report = measure(talp, mpich, tmp_path, [program_with_tool(talp, mpich), rounds, 6, work_ms,
                                             poll_ms, MESSAGE_IN_LONG_POLL])
    whole = report["Application"]["Global"]
    assert whole["usefulTime"] >= rounds * work_ms * MS
    # It is estimated from about 190 of them.
    assert whole["mpiTime"] >= 0.6 * rounds * poll_ms * MS


def test_a_stop_within_a_poll_takes_no_mpi_time_away(talp, mpich, tmp_path):
    report = measure(talp, mpich, tmp_path,
                     [program_with_tool(talp, mpich), 1, 1000, 0, -1, MESSAGE_IN_LONG_POLL])
    whole = report["Application"]["Global"]
    assert 0 < whole["mpiTime"] < whole["elapsedTime"]


def test_short_runs_take_neither_the_work_nor_more_than_their_region(talp, mpich, tmp_path):
    program = program_with_tool(talp, mpich, "mpi/short_runs.c", link=True)
    _, result = talp.measure([program], tmp_path, mpich.launcher(1))
    assert float(result.stdout) < 0.25


def test_a_c_call_right_after_the_same_from_fortran_is_counted(talp, mpi, tmp_path):
    program = talp.compile("mpi/both_bindings.c", FORTRAN_BINDING[mpi.name], mpi=mpi)
    report, result = talp.measure([program], tmp_path, launcher_of(mpi))
    calls = calls_by_function(report)
    assert calls["MPI_Waitall"] == printed(result, "waits")[0]["waits"]
    assert calls["MPI_Testall"] == printed(result, "polls")[0]["polls"]


@pytest.mark.parametrize("language", ["c", "f90"])
def test_a_poll_that_ends_a_run_is_replayed(talp, mpi, language, tmp_path):
    program = talp.compile(f"mpi/polled_exchange.{language}", mpi=mpi)
    (replay,) = measure(talp, mpi, tmp_path, [program])["replay"]
    assert (replay["numMessages"], replay["numUnmatched"], replay["replayedShare"]) == (2000, 0, 1)


def test_the_replay_has_all_of_a_fortran_call(talp, mpi, tmp_path):
    binding = FORTRAN_BINDING[mpi.name]
    tool = talp.compile("mpi/slow_binding.c", "-DAS_TOOL", "-shared", "-fPIC", binding, mpi=mpi)
    program = talp.compile("mpi/slow_binding.c", "-Wl,--no-as-needed", str(tool), binding, mpi=mpi)
    report, _ = talp.measure([program], tmp_path, launcher_of(mpi))
    assert report["Application"]["Global"]["mpiTime"] >= 80 * MS
    (replay,) = report["replay"]
    assert (replay["numMessages"], replay["numUnmatched"], replay["replayedShare"]) == (20, 0, 1)
