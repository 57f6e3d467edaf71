"""With the preload set for everything, only the application reports, and no report is replaced."""

import shlex

import pytest

from faults import names_in
from harness import load_json, run

FLAGS = "--talp --talp-print-summary --talp-output-file=r.json"


@pytest.fixture
def everywhere(talp, tmp_path):
    def launch(*command, flags=FLAGS):
        return run([*talp.preload(flags), *command], cwd=tmp_path, time_limit_s=60)

    return launch


@pytest.fixture
def plain(talp):
    return talp.compile("faults/family.c", link=True)


def with_mpi(talp, mpi):
    return talp.compile("faults/family.c", "-DWITH_MPI", mpi=mpi, link=True)


def regions(path):
    return set(load_json(path)["Application"]) - {"Global"}


def line(*words):
    return shlex.join(str(word) for word in words)


def check_only_report(result, folder, region):
    assert f"{region} done" in result.stdout
    assert result.stderr.count("TALP report") == 1
    assert names_in(folder) == ["r.json"]
    assert regions(folder / "r.json") == {region}


def test_shells_launchers_and_helpers_of_ranks(talp, mpi, everywhere, plain, tmp_path):
    job = line(*mpi.launcher(2), with_mpi(talp, mpi), "main", f"ls; {line(plain, 'helper')}")
    result = everywhere("bash", "-c", f"hostname; {job}; true")
    assert result.stdout.count("helper done") == 2
    check_only_report(result, tmp_path, "main")
    assert load_json(tmp_path / "r.json")["resources"]["numMpiRanks"] == 2


@pytest.mark.parametrize("command", ["fork", "helper"])
def test_children_without_mpi(everywhere, plain, tmp_path, command):
    result = everywhere(plain, "main", command if command == "fork" else line(plain, "helper"))
    check_only_report(result, tmp_path, "main")


def test_talp_run_makes_an_application_of_a_child(talp, everywhere, plain, tmp_path):
    everywhere(plain, "main", line(talp.talp_run, "-o", "child.json", plain, "child"))
    assert (regions(tmp_path / "r.json"), regions(tmp_path / "child.json")) == ({"main"}, {"child"})


def python_driver(work):
    return ["/usr/bin/python3", "-c", f"""
import ctypes, subprocess, sys
everything = ctypes.CDLL(None)
{work}
subprocess.run(sys.argv[1:], check=True)
"""]


BUSY = ["/usr/bin/python3", "-c", "import time\nwhile time.process_time() < 0.4: pass"]

USES_OPENMP = """
ctypes.CDLL("libgomp.so.1", ctypes.RTLD_GLOBAL)
body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda data: None)
everything.GOMP_parallel(body, None, 2, 0)
everything.DLB_MonitoringRegionGetGlobal()
"""


def test_a_python_driver_leaves_the_report_to_its_mpi_job(talp, mpi, everywhere, tmp_path):
    result = everywhere(*python_driver(USES_OPENMP), *mpi.launcher(2), with_mpi(talp, mpi), "main")
    check_only_report(result, tmp_path, "main")


def test_a_python_driver_leaves_the_report_to_its_serial_job(everywhere, plain, tmp_path):
    check_only_report(everywhere(*python_driver(USES_OPENMP), plain, "main"), tmp_path, "main")


def test_a_python_driver_adds_no_summary_to_its_jobs(talp, mpi, everywhere):
    result = everywhere(*python_driver(USES_OPENMP), *mpi.launcher(1), with_mpi(talp, mpi), "main",
                        line(*BUSY), flags="--talp")
    assert result.stderr.count("TALP report") == 1 and "1 MPI rank" in result.stderr


def test_a_driver_with_regions_gets_a_file_of_its_own(everywhere, plain, tmp_path):
    result = everywhere(*python_driver('everything.DLB_MonitoringRegionRegister(b"driver")'),
                        plain, "main")
    (own,) = tmp_path.glob("r_driver_*.json")
    assert own.name in result.stderr
    assert (regions(tmp_path / "r.json"), regions(own)) == ({"main"}, {"driver"})


def test_a_script_whose_children_do_not_report_is_the_application(everywhere, plain, tmp_path):
    everywhere(plain, "earlier")
    everywhere(*python_driver('everything.DLB_MonitoringRegionRegister(b"script")'), "true")
    assert names_in(tmp_path) == ["r.json"] and regions(tmp_path / "r.json") == {"script"}


def test_processes_without_mpi_under_one_launcher(mpi, everywhere, plain, tmp_path):
    everywhere(*mpi.launcher(1), plain, "a", ":", "-n", 1, plain, "b", ":", "-n", 1, plain, "c")
    assert {name: regions(tmp_path / name) for name in names_in(tmp_path)} == {
        "r.json": {"a"}, "r_rank1.json": {"b"}, "r_rank2.json": {"c"}}


def test_an_mpi_job_that_a_rank_starts_has_its_own_report(talp, mpich, everywhere, tmp_path):
    program = with_mpi(talp, mpich)
    everywhere(program, "outer", line(*mpich.launcher(2), program, "inner"))
    (inner,) = tmp_path.glob("r_spawned_*.json")
    assert (regions(tmp_path / "r.json"), regions(inner)) == ({"outer"}, {"inner"})
