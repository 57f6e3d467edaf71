"""Quick polls that fail are timed only now and then. These patterns try to hide from that."""

import pytest

from harness import MS
from mpi_runs import calls_by_function, printed

# Quick polls, and then long work or a long poll: rounds, polls in each, milliseconds.
ONCE, RARELY, PERIODICALLY, OFTEN = (1, 20000, 300), (300, 3000, 0.5), (10000, 30, 0.01), (
    400, 300, 0.5)


def measure(talp, mpi, folder, how, pattern):
    tool = talp.compile("mpi/quick_polls.c", "-DAS_TOOL", "-shared", "-fPIC", mpi=mpi)
    program = talp.compile("mpi/quick_polls.c", "-Wl,--no-as-needed", str(tool), mpi=mpi)
    report, result = talp.measure([program, how, *pattern], folder, mpi.launcher(1))
    (own,) = printed(result, "polls")
    assert calls_by_function(report)["MPI_Test"] == own["polls"]
    assert report["replay"][0]["numUnmatched"] == 0
    return report["Application"]["Global"], own


PATTERNS = pytest.mark.parametrize("then, pattern", [
    ("", ONCE), ("", RARELY), ("", PERIODICALLY), (" message", OFTEN)])


@PATTERNS
def test_work_between_quick_polls_stays_useful(talp, openmpi, then, pattern, tmp_path):
    whole, own = measure(talp, openmpi, tmp_path, f"work{then}", pattern)
    assert whole["usefulTime"] >= 0.97 * own["worked"] * MS


@PATTERNS
def test_long_polls_among_quick_ones_stay_mpi_time(talp, openmpi, then, pattern, tmp_path):
    whole, own = measure(talp, openmpi, tmp_path, f"progress{then}", pattern)
    # Those before the first that is noticed count as work.
    assert whole["mpiTime"] >= 0.85 * own["inLongPolls"] * MS > 0
    assert whole["usefulTime"] >= 0.97 * own["worked"] * MS


@pytest.mark.parametrize("binding", ["C", "Fortran"])
def test_a_poll_that_ends_a_run_is_replayed(talp, mpi, binding, tmp_path):
    source = "mpi/polled_exchange.c" if binding == "C" else "mpi/polled_exchange.f90"
    report, result = talp.measure([talp.compile(source, mpi=mpi)], tmp_path, mpi.launcher(1))
    (own,) = printed(result, "polls")
    assert calls_by_function(report)["MPI_Test"] == own["polls"]
    (replay,) = report["replay"]
    assert (replay["numMessages"], replay["numUnmatched"], replay["replayedShare"]) == (2000, 0, 1)
    assert all(row["computeTime"] >= 0 for row in report["mpiCallSites"])
