"""Site mode changes nothing for the job, and tells the site no more than it has asked for."""

import ctypes
import os
import select
import shutil
import signal
import stat
import sys
import time
from pathlib import Path

import pytest
from harness import finish, load_json, run, start
from spool import Spool

SECRET = "patient-4711"
NOBODY = 65534
AS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


@pytest.fixture
def spool(talp, tmp_path):
    return Spool(talp, tmp_path)


@pytest.fixture(scope="module")
def serial(talp):
    return talp.compile("job/usage.c", "-pthread")


@pytest.fixture(scope="module")
def parallel(talp, openmpi):
    return talp.compile("job/usage.c", "-pthread", "-DWITH_MPI", mpi=openmpi)


@pytest.fixture
def was_opened(spool):
    """Whether anything in the spool has been opened or made."""
    libc = ctypes.CDLL(None)
    watcher = libc.inotify_init()
    in_open, in_create = 0x20, 0x100
    assert libc.inotify_add_watch(watcher, bytes(spool.path), in_open | in_create) >= 0
    yield lambda: bool(select.select([watcher], [], [], 0)[0])
    os.close(watcher)


@pytest.mark.quick
def test_short_commands_get_no_thread_and_leave_the_spool_alone(spool, serial, was_opened):
    script = "/bin/true; sleep 0.01; cd /proc/$$/task; echo *"
    assert len(run([*spool.words, "bash", "-c", script]).stdout.split()) == 1
    assert run([*spool.words, "ls", "/proc/self/fd"]).stdout == run(["ls", "/proc/self/fd"]).stdout
    run([*spool.words, serial, "brief", 2])
    assert not was_opened()
    run([*spool.words, serial, "compute", 100])
    assert was_opened()


def test_a_sleep_until_a_deadline_gets_a_thread_only_if_it_is_long(talp, spool):
    program = talp.compile("site/deadline.c")
    for ms, threads in [(-5000, 1), (2, 1), (5000, 2)]:
        # On a busy machine the command may not be short.
        assert any(int(run([*spool.words, program, ms]).stdout) == threads for _ in range(5)), ms


def test_a_scripts_command_is_not_watched_for_a_short_wait(spool):
    """Watching catches the signals that end a process."""
    caught = "grep SigCgt /proc/$$/status; :"
    for _ in range(5):  # on a busy machine it may not be short
        shown = run([*spool.words, "dash", "-c", f"dash -c '/bin/true; {caught}'; {caught}"]).stdout
        masks = [int(word, 16) for word in shown.split()[1::2]]
        if [mask >> (signal.SIGTERM - 1) & 1 for mask in masks] == [0, 1]:
            return
    pytest.fail(shown)


def test_a_script_can_use_descriptors_with_round_numbers(spool):
    numbers = [100, 200, 300, 400, 500, 501, 502, 512]
    script = "; ".join(f"/bin/true; exec {at}>>log; echo {at} >&{at}" for at in numbers)
    assert run([*spool.words, "bash", "-c", script], cwd=spool.work).stderr == ""
    assert (spool.work / "log").read_text().split() == list(map(str, numbers))


def test_watching_begins_only_where_the_heap_is_free(talp, spool):
    program = talp.compile("site/busy_heap.c", "-ldl")
    for _ in range(5):
        result = run([*spool.words, program], time_limit_s=30)
        assert (result.stdout, result.stderr) == ("done\n", "")
    assert len(spool.records()) == 5


def test_python_does_not_warn_of_our_thread_when_it_forks(spool):
    pythons = sorted(Path.home().glob(".pyenv/versions/3.1[2-9]*/bin/python3"))
    if sys.version_info < (3, 12) and not pythons:
        pytest.skip("only Python 3.12 and later warn")
    code = "import os, time; time.sleep(1.1); time.sleep(0.01); os.fork() and os.wait()"
    assert run([*spool.words, (pythons or [sys.executable])[0], "-c", code]).stderr == ""
    assert len(spool.records()) == 1


@pytest.mark.parametrize("fault", ["full", "read-only", "hung", "missing", "file"])
@pytest.mark.parametrize("with_mpi", [False, True])
@pytest.mark.shares_cpus
def test_a_bad_spool_changes_nothing(talp, spool, serial, parallel, openmpi, fault, with_mpi):
    mock = [talp.compile("site/bad_spool.c"), fault]
    if fault in ("missing", "file"):
        mock = []
        shutil.rmtree(spool.path)
    if fault == "file":
        spool.path.write_text("")
    command = [*spool.words, serial, "compute", 100, "exit", 3]
    if with_mpi:
        command = [*openmpi.launcher(2), *spool.words, parallel, "init", 0, "finalize", 0]
    result = run([*mock, *command], cwd=spool.work, status=0 if with_mpi else 3, time_limit_s=40)
    assert result.stderr == "" and len(result.stdout.splitlines()) == 1 + with_mpi
    assert not list(spool.work.iterdir()) and not list(spool.path.glob("*/*.json"))
    assert spool.path.exists() == (fault != "missing")
    assert fault == "hung" or not spool.files()


@pytest.mark.shares_cpus
def test_a_script_tries_a_hung_spool_only_once(talp, spool, serial):
    """Each try leaves its temporary file."""
    script = f"for i in 1 2; do x=$({serial} compute 250 sleep 750); done; :"
    run([talp.compile("site/bad_spool.c"), "hung", *spool.words, "dash", "-c", script])
    assert sum(b"usage" in path.read_bytes() for path in spool.files()) == 1


@pytest.mark.parametrize("flags", [
    [], ["--talp-summary=none"], ["--talp-region-select=exclude:all"], ["--talp-partial-output"],
    ["--talp-file-names=no"]])
def test_the_users_flags_do_not_reach_the_record(talp, spool, parallel, openmpi, flags):
    run([*spool.words, *openmpi.launcher(2), talp.talp_run, *flags, "-o", "own.json", parallel,
         *"init 0 write 2 compute 100 finalize 0".split()], cwd=spool.work)
    (report,) = spool.records()
    assert report["Application"]["Global"]["numMpiRanks"] == 2
    assert report["job"]["bytesWritten"] >= 4 << 20 and report["job"]["efficiency"] > 0
    if not flags:
        own = load_json(spool.work / "own.json")
        assert "write 2" in own["run"]["command"]
        assert any(row["name"].endswith("/data") for row in own["files"])


def test_flags_without_talp_ask_for_nothing(spool, parallel, openmpi):
    result = run([*openmpi.launcher(1), *spool.words, parallel, "init", 0, "finalize", 0],
                 {"DLB_ARGS": "--talp-trace=trace --no-talp-sample --typo --talp=none"}, spool.work)
    assert result.stderr == "" and not list(spool.work.iterdir())
    assert list(spool.records()[0]["unmeasured"]) == ["counters"]


def test_a_pause_is_in_the_record(spool, parallel, openmpi):
    run([*openmpi.launcher(1), *spool.words, parallel,
         *"init 0 pcontrol 0 compute 200 pcontrol 1 finalize 0".split()])
    job = spool.jobs()["usage"]
    assert job["bill"]["paused"] >= 0.95 * 2e8
    assert job["cpuUserTime"] + job["cpuSystemTime"] >= 2e8


def test_the_users_variables_apply_to_the_programs_that_they_did_before(spool, serial, parallel,
                                                                        openmpi):
    env = {"DLB_ARGS": "--talp --talp-output-file=%x.json",
           "CALI_CONFIG": "runtime-report(output=table.txt,profile.mpi)"}
    assert run([*spool.words, serial, "compute", 100], env, spool.work).stderr == ""
    assert len(spool.records()) == 1 and not list(spool.work.iterdir())
    run([*openmpi.launcher(1), *spool.words, parallel, *"init 0 aside 10 finalize 0".split()], env,
        spool.work)
    assert len(spool.records()) == 2
    assert sorted(path.name for path in spool.work.iterdir()) == ["table.txt", "usage.json"]


def test_the_real_dlb_and_caliper_keep_their_calls_and_variables(talp, spool):
    library = talp.compile("site/real_library.c", "-shared", "-fPIC", "-DLIBRARY")
    program = talp.compile("site/real_library.c", "-fopenmp", library)
    env = {"DLB_ARGS": "--talp --lewi --talp-output-file=dlb.json", "CALI_CONFIG": "spot"}
    result = run([*spool.words, program], env, spool.work)
    assert (result.stdout, result.stderr) == (run([program], env).stdout, "")
    (report,) = spool.records()
    assert report["Application"]["Global"]["numOmpParallels"] == 1
    assert not list(spool.work.iterdir())


def test_a_users_own_copy_of_talp_takes_over(talp, spool, parallel, openmpi, tmp_path):
    own = shutil.copytree(talp.prefix, tmp_path / "own", symlinks=True)
    run([*spool.words, *openmpi.launcher(2), own / "bin/talp-run", "-o", "own.json", parallel,
         *"init 0 compute 100 finalize 0".split()], cwd=spool.work)
    (record,) = spool.records()
    for report in (record, load_json(spool.work / "own.json")):
        assert report["Application"]["Global"]["numMpiRanks"] == 2
        assert list(report["unmeasured"]) == ["counters"]
    assert len(list(spool.work.iterdir())) == 1


def test_disabled_it_does_nothing(talp, spool, parallel, openmpi, was_opened):
    env = {"TALP_DISABLE": "1", "CALI_CONFIG": "runtime-report"}
    result = run([*spool.words, *openmpi.launcher(2), talp.talp_run, "-o", "own.json", parallel,
                  *"init 0 compute 100 finalize 0".split()], env, spool.work)
    assert result.stderr == "" and not was_opened() and not list(spool.work.iterdir())


@pytest.mark.parametrize("disabled", [0, 1])
@pytest.mark.shares_cpus
def test_a_job_ends_if_only_one_rank_is_disabled(spool, parallel, openmpi, disabled):
    script = f'[ $OMPI_COMM_WORLD_RANK = {disabled} ] && export TALP_DISABLE=1; exec "$@"'
    result = run([*openmpi.launcher(2), "sh", "-c", script, "-", *spool.words, parallel, "init", 0,
                  "finalize", 0], cwd=spool.work, time_limit_s=40)
    assert result.stderr == "" and not list(spool.work.iterdir())
    (report,) = spool.records()
    assert (report["run"]["numMpiRanks"], report["run"]["worldSize"]) == (1, 2)


@pytest.mark.parametrize("keeps", [False, True])
@pytest.mark.shares_cpus
def test_arguments_and_file_names_stay_out_unless_the_site_asks(talp, spool, keeps):
    spool.configure(f"least_run_time = 0\nkeep_arguments = {keeps}")
    code = ("import sys, talp, time\nfile = open(sys.argv[1] + '.dat', 'wb', 0)\n"
            "for _ in range(100000): file.write(b'x')\n"
            "talp.set_metadata('input', sys.argv[1] + '.meta')\ntime.sleep(60)")
    process = start([*spool.words, talp.talp_run, "-o", f"{SECRET}-%q.json", sys.executable, "-c",
                     code, SECRET], cwd=spool.work)
    (snapshot,) = (path.read_bytes() for path in spool.await_saved().glob("*.talp"))
    process.terminate()
    assert SECRET in finish(process, -signal.SIGTERM).stderr
    (record,) = (path.read_bytes() for path in spool.files())
    for kept in (snapshot, record):
        assert (SECRET.encode() in kept) == keeps
        assert all((f"{SECRET}.{end}".encode() in kept) == keeps for end in ("dat", "meta"))


@pytest.mark.parametrize("words, program", [
    (["bash", "-s", SECRET], "bash"), (["bash", "-euvc", f"exec 2>&-; . ./job {SECRET}"], "bash"),
    (["bash", "-eo", "pipefail", "job", SECRET], "job"),
    (["perl", "-wlae", f"BEGIN {{ 1 while (times)[0] < 0.1; exit }} # {SECRET}"], "perl"),
    ([sys.executable, "-ucwhile __import__('time').process_time() < 0.1: pass", SECRET],
     Path(sys.executable).name)])
def test_code_and_arguments_are_not_taken_for_a_scripts_name(spool, serial, words, program):
    (spool.work / "job").write_text(f"{serial} compute 100; :")
    run(["sh", "-c", 'exec "$@" < job', "-", *spool.words, *words], cwd=spool.work)
    assert list(spool.jobs()) == [program] and SECRET not in spool.files()[0].read_text()


@pytest.mark.parametrize("umask", ["000", "077"])
@pytest.mark.shares_cpus
def test_modes_do_not_follow_the_umask(spool, serial, umask):
    process = start(["sh", "-c", f'umask {umask}; exec "$@"', "-", *spool.words, serial, "sleep",
                     60000], {"PBS_JOBID": "../7[2].head"})
    folder = spool.await_saved()
    modes = [stat.S_IMODE(path.stat().st_mode) & 0o777 for path in (folder, *folder.glob("*.talp"))]
    process.terminate()
    finish(process, -signal.SIGTERM)
    (record,) = spool.files()
    assert [*modes, stat.S_IMODE(record.stat().st_mode)] == [0o750, 0o640, 0o640]
    assert record.name.startswith("___7_2__head.") and record.stem == folder.stem


@AS_ROOT
def test_another_users_names_are_passed_over(spool, serial, tmp_path):
    """The name of a run's record can be told from that of its folder."""
    process = start([*spool.words, serial, "sleep", 60000])
    planted = spool.await_saved().with_suffix(".json")
    planted.symlink_to(tmp_path / "target")
    os.lchown(planted, NOBODY, NOBODY)
    process.terminate()
    finish(process, -signal.SIGTERM)
    (record,) = spool.files()
    assert planted.is_symlink() and not planted.exists() and record != planted


@AS_ROOT
@pytest.mark.parametrize("is_link", [False, True])
def test_a_day_folder_of_another_users_is_not_used(spool, serial, is_link):
    (spool.path / "undated").mkdir()
    for offset_s in (0, 120):
        day = spool.path / time.strftime("%Y-%m-%d", time.gmtime(time.time() + offset_s))
        if not day.exists():
            day.symlink_to(spool.work) if is_link else day.mkdir()
            os.lchown(day, NOBODY, NOBODY)
    run([*spool.words, serial, "compute", 100])
    assert [path.parent.name for path in spool.files()] == ["undated"]
    assert not list(spool.work.iterdir())
