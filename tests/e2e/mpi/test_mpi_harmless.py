"""Jobs in which interception or the meeting could hang, crash or report something false."""

import shutil

import pytest

from harness import Install, load_json, run, run_killed
from mpi_runs import (calls_by_function, check_useful, once_each, plan_program, printed, run_mixed)

pytestmark = pytest.mark.shares_cpus

FLAGS = "--talp --talp-summary=all --talp-output-file=report.json"
IMPATIENT = FLAGS + " --talp-finalize-timeout=0.5"
OVER_TCP = ["env", "UCX_TLS=self,tcp", "UCX_NET_DEVICES=lo"]


def merge_saved(talp, folder):
    result = run([talp.talp_report, "--format", "json", folder / "report.json.partial"])
    (folder / "merged.json").write_text(result.stdout)
    return load_json(folder / "merged.json")


@pytest.mark.parametrize("monitored", [(0, 2), (1,)], ids=["with-rank-0", "without-rank-0"])
def test_only_some_ranks_are_monitored(talp, mpi, tmp_path, monitored):
    unmonitored = [talp.preload(""), [], []]
    prefixes = [talp.preload(IMPATIENT) if rank in monitored else unmonitored[rank]
                for rank in range(3)]
    result = run_mixed(mpi, tmp_path, prefixes,
                       [plan_program(talp, mpi), "work=50", "iallreduce", "barrier"])
    assert len(printed(result, "rank")) == 3
    assert "--talp-finalize-timeout" in result.stderr
    report = load_json(tmp_path / "report.json")
    assert [row["rank"] for row in report["Process"]["Global"]] == list(monitored)
    assert report["run"]["worldSize"] == 3


@pytest.mark.parametrize("ranks", [2, 3])
def test_a_slow_rank_disconnects_over_tcp(talp, mpich, tmp_path, ranks):
    slow = talp.compile("mpi/slow_progress.c", "-D_GNU_SOURCE", "-shared", "-fPIC", "-ldl")
    program = plan_program(talp, mpich)
    run([*OVER_TCP, *mpich.launcher(ranks - 1, nodes=ranks), *talp.preload(FLAGS), program, ":",
         "-n", 1, "env", f"LD_PRELOAD={talp.library}:{slow}", f"DLB_ARGS={FLAGS}", program],
        cwd=tmp_path)
    assert len(load_json(tmp_path / "report.json")["Process"]["Global"]) == ranks


def test_a_vote_to_an_unmonitored_rank_over_tcp(talp, mpich, tmp_path):
    program = plan_program(talp, mpich)
    run([*OVER_TCP, *mpich.launcher(1, nodes=2),
         *talp.preload(FLAGS + " --talp-finalize-timeout=0.25"), program, ":", "-n", 1, program],
        cwd=tmp_path)
    assert [row["rank"] for row in load_json(tmp_path / "report.json")["Process"]["Global"]] == [0]


def test_finalize_callbacks_come_before_the_meeting(talp, mpi, tmp_path):
    result = run_mixed(mpi, tmp_path, [talp.preload(IMPATIENT), []],
                       [talp.compile("mpi/callbacks.c", mpi=mpi)])
    assert printed(result, "sum") == [{"sum": 2}] * 2


def test_a_query_with_only_some_ranks_switched_on(talp, mpi, tmp_path):
    result = run_mixed(mpi, tmp_path, [["env", f"DLB_ARGS={IMPATIENT}"], []],
                       [plan_program(talp, mpi, api=True), "collect=Global", "iallreduce"])
    assert [(each["code"] == 0, each["ranks"]) for each in printed(result, "collect")] == [
        (True, 1), (False, 0)]


def test_a_late_rank(talp, mpi, tmp_path):
    result = run([*mpi.launcher(2), *talp.preload(IMPATIENT), plan_program(talp, mpi, timed=True),
                  "work=2000,50"], cwd=tmp_path)
    report = load_json(tmp_path / "report.json")
    check_useful(report, result)


def test_no_communicator_is_left_for_the_merge(talp, mpich, tmp_path):
    report, result = talp.measure([plan_program(talp, mpich), "exhaust=-,yes", "barrier"], tmp_path,
                                  mpich.launcher(2))
    assert result.stderr.count("could not merge") == 1
    assert calls_by_function(report)["MPI_Barrier"] == 2


def test_the_first_ranks_flags_decide(talp, mpi, tmp_path):
    others = "--talp --talp-summary=pop-metrics --talp-output-file=other.csv"
    run_mixed(mpi, tmp_path, [talp.preload(FLAGS), talp.preload(others)],
              [plan_program(talp, mpi), "barrier"])
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]
    assert len(load_json(tmp_path / "report.json")["Process"]["Global"]) == 2


def test_partial_output_needs_no_meeting(talp, mpi, tmp_path):
    run_mixed(mpi, tmp_path, [talp.preload(FLAGS + " --talp-partial-output"), []],
              [plan_program(talp, mpi), "barrier"])
    (path,) = tmp_path.iterdir()
    assert calls_by_function(load_json(path))["MPI_Barrier"] == 1


def test_abort_saves_and_keeps_the_status(talp, mpi, tmp_path):
    result = run_killed(mpi, 1, [*talp.preload(FLAGS), plan_program(talp, mpi), "work=100",
                                 "abort=7"], cwd=tmp_path)
    assert result.returncode in (7, None)
    report = merge_saved(talp, tmp_path)
    assert calls_by_function(report)["MPI_Abort"] == 1, result.stderr
    assert report["Application"]["Global"]["usefulTime"] >= 99e6


@pytest.mark.parametrize("arguments", [[], ["destructor"]], ids=["atexit", "destructor"])
def test_finalize_after_main(talp, mpi, tmp_path, arguments):
    program = talp.compile("mpi/late_finalize.c", mpi=mpi)
    report, _ = talp.measure([program, *arguments], tmp_path, mpi.launcher(2))
    assert calls_by_function(report) == once_each("Init Barrier Finalize")
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]


def test_a_local_module_that_finalizes_in_its_destructor(talp, mpi, tmp_path):
    """Beside it lies a serial stand-in for MPI, and neither may be constructed twice."""
    shared = ["-shared", "-fPIC"]
    modules = [talp.compile("mpi/module.c", *shared, "-DSTAND_IN"),
               talp.compile("mpi/module.c", *shared, mpi=mpi)]
    report, result = talp.measure([talp.compile("mpi/host.c", "-ldl"), *modules], tmp_path,
                                  mpi.launcher(2))
    assert len(printed(result, "constructed")) == 2 * 2
    assert calls_by_function(report) == once_each("Init Barrier Finalize")


@pytest.mark.parametrize("hash_style", ["gnu", "sysv"])
def test_a_serial_stand_in_is_no_mpi(talp, tmp_path, hash_style):
    module = talp.compile("mpi/module.c", "-shared", "-fPIC", f"-Wl,--hash-style={hash_style}",
                          "-DSTAND_IN")
    result = run([*talp.preload(FLAGS), talp.compile("mpi/host.c", "-ldl"), module], cwd=tmp_path)
    assert len(printed(result, "constructed")) == 1
    assert len(printed(result, "stand_in")) == 3
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("tool_first", [True, False], ids=["tool-first", "talp-first"])
@pytest.mark.parametrize("style", ["-DBY_PMPI", "-DBY_DLSYM"])
def test_another_pmpi_tool(talp, mpi, tmp_path, tool_first, style):
    tool = talp.compile("mpi/tool.c", "-shared", "-fPIC", style, mpi=mpi)
    both = f"{tool} {talp.library}" if tool_first else f"{talp.library} {tool}"
    result = run([*mpi.launcher(2), "env", f"LD_PRELOAD={both}", f"DLB_ARGS={FLAGS}",
                  plan_program(talp, mpi, timed=True), "work=50,150", "barrier"], cwd=tmp_path)
    assert printed(result, "tool") == [{"tool": 1, "others": 0}] * 2
    report = load_json(tmp_path / "report.json")
    last = "" if tool_first and style == "-DBY_DLSYM" else "Finalize"
    assert calls_by_function(report) == once_each(f"Init Comm_rank Comm_size Barrier {last}")
    # If talp's wrapper is bypassed, the measurement ends inside MPI_Finalize.
    check_useful(report, result, most=[rank["outside"] + (0 if last else rank["finalizing"])
                                       for rank in printed(result, "stopwatch")])
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]


@pytest.mark.parametrize("tool_first", [True, False], ids=["tool-first", "talp-first"])
def test_a_tool_that_forwards_a_wait_by_dlsym(talp, mpi, tmp_path, tool_first):
    tool = talp.compile("mpi/tool.c", "-shared", "-fPIC", "-DBARRIER_BY_DLSYM", mpi=mpi)
    both = f"{tool} {talp.library}" if tool_first else f"{talp.library} {tool}"
    run([*mpi.launcher(2), "env", f"LD_PRELOAD={both}", f"DLB_ARGS={FLAGS}",
         plan_program(talp, mpi), "barrier"], cwd=tmp_path)
    report = load_json(tmp_path / "report.json")
    if tool_first:
        assert "dlsym" in report["unmeasured"]["mpi"]
        assert report["Application"]["Global"]["parallelEfficiency"] is None
    else:
        assert "mpi" not in report["unmeasured"] and calls_by_function(report)["MPI_Barrier"] == 2


def test_a_tool_with_an_indirect_function(talp, mpich, tmp_path):
    tool = talp.compile("mpi/indirect_tool.c", "-DAS_TOOL", "-shared", "-fPIC", mpi=mpich)
    program = talp.compile("mpi/indirect_tool.c", "-Wl,--no-as-needed", str(tool), mpi=mpich)
    report, result = talp.measure([program], tmp_path, mpich.launcher(1))
    assert int(result.stdout) == calls_by_function(report)["MPI_Barrier"] == 1


def test_a_spawned_job_has_its_own_report(talp, openmpi, tmp_path):
    # Open MPI 5 gives a spawned job the launcher's environment, but not what -x adds.
    run([*talp.preload(FLAGS), *openmpi.launcher(1), talp.compile("mpi/spawn.c", mpi=openmpi)],
        cwd=tmp_path)
    assert calls_by_function(load_json(tmp_path / "report.json"))["MPI_Comm_spawn"] == 1
    (spawned,) = set(tmp_path.iterdir()) - {tmp_path / "report.json"}
    assert calls_by_function(load_json(spawned))["MPI_Bcast"] == 2


@pytest.mark.parametrize("with_init", [False, True], ids=["alone", "before-init"])
def test_sessions(talp, mpich, tmp_path, with_init):
    program = talp.compile("mpi/sessions.c", mpi=mpich)
    run([*mpich.launcher(2), *talp.preload(FLAGS), program, *["init"] * with_init], cwd=tmp_path)
    report = load_json(tmp_path / "report.json")
    calls = calls_by_function(report)
    assert (calls["MPI_Session_init"], calls["MPI_Barrier"]) == (2, 2)


def test_without_a_plugin_ranks_merge_through_files(talp, mpi, tmp_path):
    (tmp_path / "lib").mkdir()
    shutil.copy(talp.library, tmp_path / "lib")
    report, result = Install(tmp_path, tmp_path).measure(
        [plan_program(talp, mpi, timed=True), "work=50,150", "barrier"], tmp_path, mpi.launcher(2))
    assert result.stderr.count("no plugin for this MPI") == 1
    assert ("-Dmpicc" in result.stderr) == (mpi.abi != "standard")
    check_useful(report, result)


def test_the_build_folder_has_its_plugins(talp, mpi, build_dir, tmp_path):
    result = run([*mpi.launcher(2), "env", f"LD_PRELOAD={build_dir / 'libtalp.so'}",
                  f"DLB_ARGS={FLAGS}", plan_program(talp, mpi)], cwd=tmp_path)
    assert "plugin" not in result.stderr
    assert load_json(tmp_path / "report.json")["run"]["numMpiRanks"] == 2


@pytest.mark.parametrize("ranks", [1, 2])
def test_linked_after_mpi_is_unmeasured(talp, mpi, tmp_path, ranks):
    mpi_library = {"openmpi": "-lmpi", "mpich": "-lmpich"}[mpi.name]
    program = talp.compile("mpi/plan.c", "-Wl,--no-as-needed", mpi_library, talp.library,
                           f"-Wl,-rpath,{talp.library.parent}", mpi=mpi)
    result = run([*mpi.launcher(ranks), "env", f"DLB_ARGS={FLAGS}", program, "barrier"],
                 cwd=tmp_path)
    assert result.stderr.count("loaded after the MPI library") == 1
    report = load_json(tmp_path / "report.json")
    assert "link it before" in report["unmeasured"]["mpi"]
    assert report["Application"]["Global"]["parallelEfficiency"] is None


def test_mpi_left_out_of_the_flags_is_unmeasured(talp, mpi, tmp_path):
    run([*mpi.launcher(2), *talp.preload("--talp=openmp --talp-output-file=report.json"),
         plan_program(talp, mpi), "barrier"], cwd=tmp_path)
    report = load_json(tmp_path / "report.json")
    assert "not requested" in report["unmeasured"]["mpi"]
    assert report["Application"]["Global"]["mpiLoadBalance"] is None
    assert report["Application"]["Global"]["numMpiRanks"] == 2


@pytest.mark.quick
def test_switched_off_it_does_nothing(talp, mpi, tmp_path):
    result = run([*mpi.launcher(2), *talp.preload("--talp-output-file=report.json"),
                  plan_program(talp, mpi), "iallreduce", "pcontrol=0"], cwd=tmp_path)
    assert len(printed(result, "rank")) == 2
    assert "TALP" not in result.stderr.upper() and not list(tmp_path.iterdir())


@pytest.mark.parametrize("flags", ["", FLAGS], ids=["off", "on"])
@pytest.mark.parametrize("binding", ["-Wl,-z,now", "-Wl,-z,norelro"])
def test_a_program_finds_no_stub_through_a_weak_symbol(talp, flags, binding, tmp_path):
    program = talp.compile("launch/weak.c", "-fPIE", "-pie", binding)
    assert run([*talp.preload(flags), program], cwd=tmp_path).stdout == "0 0 0 1\n"


def test_a_weak_symbol_stays_where_mpi_is_loaded(talp, mpi, tmp_path):
    library = {"openmpi": "-lmpi", "mpich": "-lmpich"}[mpi.name]
    program = talp.compile("launch/weak.c", "-Wl,--no-as-needed", library, "-lgomp", mpi=mpi)
    assert run([*talp.preload(""), program], cwd=tmp_path).stdout.split()[::2] == ["1", "1"]


def newer_calls(talp, mpi, *flags):
    return talp.compile("mpi/newer_calls.c", "-shared", "-fPIC", "-Wl,-z,now", *flags, mpi=mpi)


def test_libraries_find_only_the_functions_that_their_mpi_has(talp, mpi, tmp_path):
    """One is linked. Of two that come late, the second calls only what has been called before,
    and does so while the loader is held."""
    modules = [newer_calls(talp, mpi, *flags)
               for flags in ([], ["-DASKS"], ["-DWAITS", "-pthread"])]
    command = [talp.compile("plugins/host.c", "-DWITH_MPI", "-ldl", "-Wl,--no-as-needed",
                            modules[0], mpi=mpi), *modules]
    bare, off, on = (printed(run([*mpi.launcher(1), *words, *command], cwd=tmp_path), "found")
                     for words in ([], talp.preload(""), talp.preload(FLAGS)))
    assert len(bare) == 3 and 0 in bare[0]["found"]
    assert off == on == bare


def test_a_call_to_what_mpi_lacks_does_not_fail_in_silence(talp, mpich, tmp_path):
    host = talp.compile("plugins/host.c", "-DWITH_MPI", "-ldl", mpi=mpich)
    _, result = talp.measure([host, newer_calls(talp, mpich, "-DCALLS")], tmp_path,
                             mpich.launcher(1))
    assert printed(result, "failed") == [{"failed": 1}]
    assert "called mpi_barrier_, which this MPI lacks" in result.stderr


def test_a_library_without_mpi_is_told_so(talp, tmp_path):
    module = talp.compile("mpi/without_mpi.c", "-shared", "-fPIC")
    result = run([*talp.preload(FLAGS), talp.compile("mpi/host.c", "-ldl"), module], cwd=tmp_path)
    assert result.stderr == "" and not list(tmp_path.iterdir())
