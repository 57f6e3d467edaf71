"""The monitor never waits for the loader where a constructor may be waiting for it."""

import pytest

from harness import load_json, run

pytestmark = pytest.mark.shares_cpus


@pytest.mark.parametrize("moment", ["start", "end"])
def test_a_constructor_in_another_thread(talp, mpi, moment, tmp_path):
    module = talp.compile("busy_loader.c", "-DAS_MODULE", "-shared", "-fPIC", mpi=mpi, link=True)
    program = talp.compile("busy_loader.c", "-rdynamic", "-Wl,--no-as-needed", "-lgomp", mpi=mpi,
                           link=True)
    run([program, moment, module], env={"DLB_ARGS": "--talp --talp-output-file=r.json"},
        cwd=tmp_path, time_limit_s=30)
    assert load_json(tmp_path / "r.json")["Application"]["work"]["numMeasurements"] == 1


@pytest.mark.parametrize("flags", ["--talp", ""])
def test_a_constructor_joins_a_thread_that_calls_mpi(talp, mpi, flags, tmp_path):
    source = "mpi/joining_constructor.c"
    module = talp.compile(source, "-DAS_MODULE", "-shared", "-fPIC", "-pthread", mpi=mpi)
    run([*mpi.launcher(1), *talp.preload(flags), talp.compile(source, "-ldl", mpi=mpi), module],
        cwd=tmp_path, time_limit_s=30)
