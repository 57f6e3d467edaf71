"""With the preload set for everything, who reports, and that no report is replaced."""

import os
import pwd
import shlex
import shutil
import struct

import pytest

from faults import names_in, saved_files, saved_report, started, states, wait_until
from harness import finish, load_json, run, start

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


USES_OPENMP = """
ctypes.CDLL("libgomp.so.1", ctypes.RTLD_GLOBAL)
body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda data: None)
everything.GOMP_parallel(body, None, 2, 0)
everything.DLB_MonitoringRegionGetGlobal()
"""


def check_driver_beside_job(result, folder, driver_regions):
    (own,) = folder.glob("r_[0-9]*.json")
    assert own.name in result.stderr and len(names_in(folder)) == 2
    assert (regions(folder / "r.json"), regions(own)) == ({"main"}, driver_regions)


def test_a_python_driver_leaves_the_name_to_its_mpi_job(talp, mpi, everywhere, tmp_path):
    result = everywhere(*python_driver(USES_OPENMP), *mpi.launcher(2), with_mpi(talp, mpi), "main")
    check_driver_beside_job(result, tmp_path, set())


def test_a_python_driver_leaves_the_name_to_its_serial_job(everywhere, plain, tmp_path):
    result = everywhere(*python_driver('everything.DLB_MonitoringRegionRegister(b"driver")'),
                        plain, "main")
    check_driver_beside_job(result, tmp_path, {"driver"})


POOL = "import multiprocessing as m; print(sum(m.Pool(2).map(abs, range(5))))"


@pytest.mark.parametrize("command", [
    ["/usr/bin/python3", "-c", "import os; os.system('true')"], ["/usr/bin/python3", "-c", POOL],
    ["sh", "-c", "/bin/true; /bin/true; exit 0"], ["env", "A=1", "ls"]],
    ids=["system", "pool", "shell", "exec"])
def test_what_talp_run_starts_reports(talp, tmp_path, command):
    assert "warning" not in run([talp.talp_run, "-o", "r.json", *command], cwd=tmp_path).stderr
    assert names_in(tmp_path) == ["r.json"] and regions(tmp_path / "r.json") == set()
    assert run([talp.talp_run, *command], cwd=tmp_path).stderr.count("TALP report") == 1


def test_what_talp_run_starts_says_why_it_cannot_report(talp, tmp_path):
    result = run([talp.talp_run, "-o", "r.json", "env", "-i", "/bin/true"], cwd=tmp_path)
    assert result.stderr.count("\n") == 1 and "/bin/true is started without" in result.stderr


def test_a_static_program_behind_a_wrapper_is_named(talp, tmp_path):
    program = talp.compile("launch/plain.c", "-static")
    result = run([talp.talp_run, "env", "A=1", program], cwd=tmp_path, status=None)
    assert result.stderr.count("\n") == 1 and "is linked statically" in result.stderr


def test_a_script_whose_programs_are_not_measured_gets_no_verdict(talp, tmp_path):
    run([talp.talp_run, "-o", "r.json", "bash", "-c", "env -i sleep 0.3; exit 0"], cwd=tmp_path)
    assert load_json(tmp_path / "r.json")["Application"]["Global"]["parallelEfficiency"] is None
    verdict = run([talp.talp_report, tmp_path / "r.json"]).stdout
    assert "Healthy" not in verdict and "mostly ran other" in " ".join(verdict.split())


def test_the_programs_of_one_script_are_one_job(talp, plain, tmp_path):
    script = f"{line(plain, 'first')}; sleep 0.1; {line(plain, 'second')}; exit 0"
    run([talp.talp_run, "-o", "r.json", "bash", "-c", script], cwd=tmp_path)
    assert [regions(tmp_path / name) for name in names_in(tmp_path)] == [{"first"}, {"second"}]


def test_a_start_directory_that_was_removed_stays_away(talp, tmp_path):
    (tmp_path / "start").mkdir()
    run([talp.talp_run, "--talp-snapshot=0.5", "sh", "-c", "cd ..; rm -r start; sleep 1.2; exit 0"],
        cwd=tmp_path / "start")
    assert names_in(tmp_path) == []


def test_what_talp_run_starts_has_snapshots_from_the_start(talp, tmp_path):
    process = start([talp.talp_run, "-o", "r.json", "sleep", "100"], cwd=tmp_path)
    wait_until(lambda: saved_files(tmp_path / "r.json.partial"))
    process.kill()
    finish(process, -9)
    report = saved_report(talp, tmp_path / "r.json.partial")
    assert states(report) == {"killed": "0"} and "counters" in report["unmeasured"]
    assert report["Application"]["Global"]["elapsedTime"] > 1e9


@pytest.mark.quick
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_wrapper_script_leaves_the_report_to_its_program(talp, mpi, tmp_path, shell):
    wrapper = [shell, "-c", f"{line(with_mpi(talp, mpi), 'main')}; exit 0"]
    result = run([*mpi.launcher(2), talp.talp_run, *FLAGS.split(), *wrapper], cwd=tmp_path)
    check_only_report(result, tmp_path, "main")


def test_a_post_processor_that_a_rank_leaves_in_the_background(talp, mpi, plain, tmp_path):
    """It begins once it is an orphan, and ends before the job does."""
    orphan = f"sh -c {shlex.quote(f'sleep 0.2; {plain} post; : > posted')} &"
    command = f"sh -c {shlex.quote(orphan)}; until rm posted 2>/dev/null; do sleep 0.05; done"
    result = run([*mpi.launcher(1), *talp.preload(FLAGS), with_mpi(talp, mpi), "main", command],
                 cwd=tmp_path)
    assert "post done" in result.stdout
    check_only_report(result, tmp_path, "main")


def test_runs_at_the_same_time_keep_each_others_reports(talp, tmp_path):
    program = talp.compile("faults/serial.c", "-pthread", link=True)
    command = [*talp.preload("--talp --talp-output-file=r.json"), program, "default"]
    (tmp_path / "r.json").write_text("an earlier run's")
    os.utime(tmp_path / "r.json", (0, 0))
    with started(command, tmp_path) as first, started(command, tmp_path) as second:
        first.go()
        finish(first.process)
        second.finish()
    assert [regions(tmp_path / name) for name in names_in(tmp_path)] == [{"phase"}] * 2


@pytest.mark.parametrize("extension", ["json", "xml", "txt"])
def test_the_steps_of_a_batch_job(talp, plain, tmp_path, extension):
    def step(job, number, region):
        for name in names_in(tmp_path):
            os.utime(tmp_path / name, (0, 0))
        run([*talp.preload(f"--talp --talp-output-file=r.{extension}"), plain, region],
            {"SLURM_JOB_ID": job, "SLURM_STEP_ID": number}, tmp_path)
        return [next(region for region in ("one", "two", "three")
                     if f"region-{region}" in (tmp_path / name).read_text())
                for name in names_in(tmp_path)]

    assert step(7, 0, "region-one") == ["one"]
    assert step(7, 0, "region-one") == ["one"]
    assert step(7, 1, "region-one") == ["one", "one"]
    assert sorted(step(7, 0, "region-two")) == ["one", "one", "two"]
    assert step(8, 0, "region-three")[0] == "three" and len(names_in(tmp_path)) == 3


def test_placeholders(talp, plain, tmp_path):
    variables = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 2, "USER": "ada"}
    days = [run(["date", "+%F"]).stdout.strip()]
    result = run([*talp.preload("--talp --talp-output-file=%J-%u-%x-%d-%q.json"), plain, "main"],
                 variables, tmp_path)
    days.append(run(["date", "+%F"]).stdout.strip())
    assert names_in(tmp_path) in [[f"7.2-ada-family-{day}-%q.json"] for day in days]
    assert "'%q' is kept as typed" in result.stderr


def test_the_home_comes_from_the_password_database(talp, plain, tmp_path):
    home = os.path.realpath(pwd.getpwuid(os.getuid()).pw_dir)
    flags = f"--talp --talp-output-file=~/{os.path.relpath(tmp_path.resolve(), home)}/r.json"
    run(["env", "-u", "HOME", *talp.preload(flags), plain, "main"], cwd=tmp_path)
    assert names_in(tmp_path) == ["r.json"]


def test_the_size_of_a_pals_job_comes_from_its_file(talp, mpich, tmp_path):
    """Without a plugin, the launcher is all that knows it."""
    (tmp_path / "apinfo").write_bytes(struct.pack("iN" + "NNi" * 3, 5, 0, *[0] * 8, 6) + bytes(64))
    shutil.copy(talp.library, tmp_path)
    run(["env", f"LD_PRELOAD={tmp_path / 'libtalp.so'}", f"DLB_ARGS={FLAGS}",
         talp.compile("mpi/plan.c", mpi=mpich)],
        {"PALS_APINFO": tmp_path / "apinfo", "PALS_RANKID": 0}, tmp_path)
    assert load_json(tmp_path / "r.json")["run"]["worldSize"] == 6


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
