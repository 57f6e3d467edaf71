"""Programs of the other tests, with floating-point errors fatal.

TALP_TEST_TRAPS=1 builds the programs of all tests that way."""

import platform
import signal

import pytest

from harness import Install, run

pytestmark = pytest.mark.skipif(platform.machine() == "aarch64",
                                reason="many AArch64 processors cannot trap")

CONFIGS = ("runtime-report(output=table.txt,profile.mpi),spot(output=spot.cali),"
           "event-trace(output=events.cali),sample-profile(output=samples.json)")
MANAGED = "runtime-report(output=managed.txt),sample-report(output=sampled.txt)"

# The source and its arguments, the compiler's flags, and whether it uses MPI.
PROGRAMS = [
    ("api/scopes.cpp", "", False),
    ("api/dlb_calls.F90", "", False),
    ("api/timers_mpi.c", "", True),
    ("api/dlb_mpi.c collect", "", True),
    ("mpi/imbalance.F90", "-DUSE_MPI_F08", True),
    ("openmp/hybrid.c uneven", "-fopenmp", True),
    (f"caliper/solver.cpp {MANAGED}", "", False),
    (f"sampling/annotated.c {MANAGED}", "-fopenmp", False),
]


@pytest.fixture(scope="module")
def trapping(talp, tmp_path_factory):
    return Install(talp.prefix, tmp_path_factory.mktemp("trapping"), traps=True)


def test_the_traps_are_on(trapping):
    run(["prlimit", "--core=0", trapping.compile("habits/divides.c")], status=-signal.SIGFPE)


@pytest.mark.parametrize("command, flags, uses_mpi", PROGRAMS,
                         ids=[row[0].split()[0] for row in PROGRAMS])
def test_a_program_with_traps_gets_every_output(trapping, openmpi, tmp_path, command, flags,
                                                uses_mpi):
    source, *arguments = command.split()
    program = trapping.compile(source, *flags.split(), mpi=openmpi if uses_mpi else None, link=True)
    report, _ = trapping.measure(
        [program, *arguments], tmp_path, openmpi.launcher(2) if uses_mpi else (),
        "--talp-print-summary --talp-trace=trace --talp-snapshot=0.05", {"CALI_CONFIG": CONFIGS})
    assert report["Application"]["Global"]["usefulTime"] > 0
    written = {path.name for path in tmp_path.iterdir()}
    assert written >= {"table.txt", "spot.cali", "samples.json", "trace"}
