"""With default settings, no rank that is late, stalled or unmonitored costs a job or its report."""

import shutil

import pytest

from faults import job_program, names_in, saved_files, started, states, wait_until
from harness import CHECKOUT, Install, load_json, run
from mpi_runs import plan_program, printed, run_mixed

pytestmark = pytest.mark.shares_cpus

FLAGS = "--talp --talp-summary=all --talp-output-file=r.json"

# Far below any wait of minutes, and far above what a busy machine needs.
LIMIT_S = 45


def test_an_unmonitored_rank(talp, mpi, tmp_path):
    result = run_mixed(mpi, tmp_path, [talp.preload(FLAGS), []],
                       [plan_program(talp, mpi), "iallreduce"], LIMIT_S)
    assert "not monitored" in result.stderr
    assert states(load_json(tmp_path / "r.json")) == {"finished": "0", "missing": "1"}
    assert names_in(tmp_path) == ["r.json"]


# As if each rank had a node of its own, so that only the folder tells of the others.
APART = {"openmpi": "OMPI_COMM_WORLD_LOCAL_SIZE=1", "mpich": "MPI_LOCALNRANKS=1"}


def test_ranks_wait_for_a_late_one_that_is_known_to_be_monitored(talp, mpi, tmp_path):
    program = job_program(talp, mpi)
    partial = tmp_path / "r.json.partial"
    # Quick snapshots, so that the roll is complete in time on a busy machine too.
    words = [*mpi.launcher(2), *talp.preload(f"{FLAGS} --talp-snapshot=0.1 --quiet"),
             APART[mpi.name]]
    with started([*words, program, "late"], tmp_path, 2) as job:
        (mark,) = wait_until(lambda: list(partial.glob(".complete-*")))
        past_short_wait = mark.stat().st_mtime + 4
        wait_until(lambda: min(f.stat().st_mtime for f in saved_files(partial)) > past_short_wait)
        job.go()
        assert job.finish().stderr == ""
    report = load_json(tmp_path / "r.json")
    assert report["savedStates"] == []
    job.check_phase(report)
    assert names_in(tmp_path) == ["r.json"]


def test_a_late_rank_without_snapshots(talp, mpi, tmp_path):
    program = job_program(talp, mpi)
    words = [*mpi.launcher(2), *talp.preload(f"{FLAGS} --talp-snapshot=0"), APART[mpi.name]]
    with started([*words, program, "late"], tmp_path, 2) as job:
        wait_until(lambda: saved_files(tmp_path / "r.json.partial"))
        job.go()
        job.finish()
    job.check_phase(load_json(tmp_path / "r.json"))
    assert names_in(tmp_path) == ["r.json"]


def test_on_one_node_a_late_rank_needs_no_folder(talp, mpi, tmp_path):
    (tmp_path / "r.json.partial").write_text("in the way")
    result = run_mixed(mpi, tmp_path, [talp.preload(FLAGS)] * 2,
                       [plan_program(talp, mpi), "work=5000,0"], LIMIT_S)
    assert result.stderr == ""
    assert len(load_json(tmp_path / "r.json")["Process"]["Global"]) == 2


def test_a_rank_that_has_saved_and_gone_on_is_waited_for(talp, mpi, tmp_path):
    result = run_mixed(mpi, tmp_path, [talp.preload(FLAGS)] * 2,
                       [plan_program(talp, mpi, api=True), "work=2100", "exec=/missing,-",
                        "barrier", "work=1500,0", "collect=Global"], LIMIT_S)
    assert "so far are saved" in result.stderr
    assert [each["code"] for each in printed(result, "collect")] == [0, 0]
    assert names_in(tmp_path) == ["r.json"]


def test_a_late_rank_that_sees_another_folder(talp, mpi, tmp_path):
    other = talp.preload("--talp --talp-output-file=elsewhere/r.json --talp-finalize-timeout=0.3")
    run_mixed(mpi, tmp_path, [talp.preload(FLAGS), other], [plan_program(talp, mpi), "work=1500,0"],
              LIMIT_S)
    assert states(load_json(tmp_path / "r.json")) == {"finished": "0", "missing": "1"}
    assert states(load_json(tmp_path / "elsewhere" / "r.json")) == {"finished": "1", "missing": "0"}


def library_alone(talp, folder):
    (folder / "lib" / "talp").mkdir(parents=True)
    shutil.copy(talp.library, folder / "lib")
    return Install(folder, folder)


@pytest.mark.parametrize("point", [2, 3, 4], ids=["in-first", "between", "in-second"])
def test_a_rank_that_stalls_in_the_meeting(talp, mpi, tmp_path, tmp_path_factory, point):
    stalling = library_alone(talp, tmp_path_factory.mktemp("stalling"))
    plugin = f"talp/mpi-{mpi.abi}.so"
    shutil.copy(talp.compile("mpi/stalling_plugin.c", "-shared", "-fPIC", f"-I{CHECKOUT}"),
                stalling.library.parent / plugin)
    flags = f"{FLAGS} --talp-finalize-timeout=2"
    stall = [*stalling.preload(flags), f"REAL_PLUGIN={talp.library.parent / plugin}",
             f"STALL_AT={point}", "STALL_S=4"]
    result = run_mixed(mpi, tmp_path, [talp.preload(flags), stall, talp.preload(flags)],
                       [plan_program(talp, mpi), "barrier"], LIMIT_S)
    assert "stalled" in result.stdout
    assert len(load_json(tmp_path / "r.json")["Process"]["Global"]) == 3
    assert names_in(tmp_path) == ["r.json"]


def test_waiting_does_not_hold_up_buffered_messages(talp, mpi, tmp_path):
    program = talp.compile("mpi/buffered.c", "-rdynamic", mpi=mpi)
    result = run([*mpi.launcher(2), *talp.preload(FLAGS), program], cwd=tmp_path)
    assert printed(result, "naps") == [{"naps": 0}]
    assert load_json(tmp_path / "r.json")["resources"]["numMpiRanks"] == 2


def test_a_query_that_only_one_rank_makes_at_the_end(talp, mpi, tmp_path):
    result = run_mixed(mpi, tmp_path, [talp.preload(FLAGS)] * 2,
                       [plan_program(talp, mpi, api=True), "collect=Global,-"], LIMIT_S)
    assert printed(result, "collect")[0]["code"] < 0
    assert "not all ranks took part" in result.stderr
    report = load_json(tmp_path / "r.json")
    assert (report["resources"]["numMpiRanks"], report["savedStates"]) == (2, [])


@pytest.mark.parametrize("lacks", ["talp", "plugin"])
def test_a_query_with_a_rank_that_cannot_take_part(talp, mpi, tmp_path, tmp_path_factory, lacks):
    steps = ["collect=Global,-", "barrier", "collect=Global,-"]
    other = [plan_program(talp, mpi), "barrier"]
    if lacks == "plugin":
        alone = library_alone(talp, tmp_path_factory.mktemp("alone"))
        other = [*alone.preload(FLAGS), *other]
    result = run([*mpi.launcher(1), *talp.preload(FLAGS), plan_program(talp, mpi, api=True), *steps,
                  ":", "-n", 1, *other], cwd=tmp_path, time_limit_s=LIMIT_S)
    assert [each["code"] < 0 for each in printed(result, "collect")] == [True, True]
    assert len(load_json(tmp_path / "r.json")["Process"]["Global"]) == (1 if lacks == "talp" else 2)


@pytest.mark.parametrize("flag", ["--talp-snapshot=0", "--talp-partial-output"])
def test_a_query_waits_for_a_late_rank(talp, mpich, tmp_path, flag):
    result = run_mixed(mpich, tmp_path, [talp.preload(f"{FLAGS} {flag}")] * 2,
                       [plan_program(talp, mpich, api=True), "work=4500,0", "collect=Global"])
    assert [(each["code"], each["ranks"]) for each in printed(result, "collect")] == [(0, 2)] * 2


def test_the_program_goes_on_after_a_query_that_timed_out(talp, mpi, tmp_path):
    result = run_mixed(mpi, tmp_path, [talp.preload(f"{FLAGS} --talp-finalize-timeout=1")] * 2,
                       [plan_program(talp, mpi, api=True), "work=6000,0", "collect=Global",
                        "iallreduce"], LIMIT_S)
    assert [each["code"] < 0 for each in printed(result, "collect")] == [True, True]
    assert len(load_json(tmp_path / "r.json")["Process"]["Global"]) == 2


@pytest.mark.parametrize("arguments", [[], ["init"]], ids=["alone", "with-init"])
def test_a_session_that_is_never_closed(talp, mpich, tmp_path, arguments):
    program = talp.compile("mpi/sessions.c", "-DLEAVE_OPEN", mpi=mpich)
    result = run([*mpich.launcher(3), *talp.preload(FLAGS), program, *arguments], cwd=tmp_path,
                 status=None)
    assert "talp" not in result.stderr
    assert states(load_json(tmp_path / "r.json")) == {"finished": "0-2"}
    assert names_in(tmp_path) == ["r.json"]
