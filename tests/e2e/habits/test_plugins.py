"""Programs that load and unload plug-ins, also with RTLD_DEEPBIND."""

import pytest

from harness import run
from openmp_runs import assert_unmeasured, library_of

pytestmark = pytest.mark.shares_cpus


def plugin(talp, *flags, rounds=2, **how):
    return talp.compile("plugins/plugin.c", "-shared", "-fPIC", f"-DROUNDS={rounds}", *flags, **how)


def openmp_host(talp, compiler):
    """It holds the runtime, which cannot be unloaded beneath its threads."""
    runtime = library_of(compiler, {"gcc": "libgomp.so.1", "clang": "libomp.so.5"}[compiler])
    return talp.compile("plugins/host.c", "-ldl", "-Wl,--no-as-needed", str(runtime))


def take_turns(talp, host, first, second, folder, launcher=()):
    report, result = talp.measure([host, first, "close", second, "close", first, "close", second,
                                   "close", first], folder, launcher)
    addresses = result.stdout.split()
    assert set(addresses[::2]) & set(addresses[1::2]), "the plug-ins never shared an address"
    return report


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_plugins_at_one_address_have_their_own_constructs(talp, compiler, tmp_path):
    host = openmp_host(talp, compiler)
    first, second = (plugin(talp, "-fopenmp", rounds=rounds, compiler=compiler)
                     for rounds in (2, 5))
    report = take_turns(talp, host, first, second, tmp_path)
    assert "openmp" not in report["unmeasured"]
    assert {row["module"]: row["numOmpParallels"] for row in report["ompConstructs"]} == {
        str(first): 6, str(second): 10}


@pytest.mark.quick
def test_plugins_at_one_address_reach_their_own_runtimes(talp, tmp_path):
    """A critical section that is entered in one copy of libgomp and left in another hangs."""
    original = plugin(talp, "-fopenmp", "-DNO_TEAM", "-Wl,-rpath,$ORIGIN")
    for source, name in (library_of("gcc", "libgomp.so.1"), "libgomp-1.so"), (original, "copy.so"):
        renamed = source.read_bytes().replace(b"libgomp.so.1\0", b"libgomp-1.so\0")
        (tmp_path / name).write_bytes(renamed)
    result = run([*talp.preload(""), talp.compile("plugins/host.c", "-ldl"), original, "close",
                  tmp_path / "copy.so"], time_limit_s=20)
    first, second = result.stdout.split()
    assert first == second


def test_plugins_at_one_address_have_their_own_call_sites(talp, mpi, tmp_path):
    host = talp.compile("plugins/host.c", "-DWITH_MPI", "-ldl", mpi=mpi)
    first, second = (plugin(talp, "-DWITH_MPI", rounds=rounds, mpi=mpi) for rounds in (2, 5))
    report = take_turns(talp, host, first, second, tmp_path, mpi.launcher(1))
    assert "mpi" not in report["unmeasured"]
    assert {row["module"]: row["numMpiCalls"] for row in report["mpiCallSites"]
            if row["function"] == "MPI_Barrier"} == {str(first): 6, str(second): 10}


@pytest.mark.parametrize("flags, end", [((), []), ((), ["close"]), (("-fno-plt",), [])])
def test_deep_binding_to_libgomp_is_unmeasured(talp, flags, end, tmp_path):
    command = [openmp_host(talp, "gcc"), plugin(talp, "-fopenmp", rounds=5), "deep",
               plugin(talp, "-fopenmp", *flags), *end]
    assert_unmeasured(talp.measure(command, tmp_path)[0], "RTLD_DEEPBIND")


def test_deep_binding_to_libomp_is_unmeasured(talp, tmp_path):
    library_of("clang", "libomp.so.5")
    command = [talp.talp_run, "-o", "report.json", talp.compile("plugins/host.c", "-ldl"), "deep",
               plugin(talp, "-fopenmp", compiler="clang")]
    assert_unmeasured(talp.measure(command, tmp_path)[0], "RTLD_DEEPBIND")


@pytest.mark.parametrize("end", [[], ["close"]], ids=["kept", "closed"])
def test_deep_binding_to_mpi_is_unmeasured(talp, mpi, end, tmp_path):
    command = [talp.compile("plugins/host.c", "-DWITH_MPI", "-ldl", mpi=mpi), "deep",
               plugin(talp, "-DWITH_MPI", mpi=mpi), *end]
    report, _ = talp.measure(command, tmp_path, mpi.launcher(2))
    assert "RTLD_DEEPBIND" in report["unmeasured"]["mpi"]
    assert report["Application"]["Global"]["parallelEfficiency"] is None
