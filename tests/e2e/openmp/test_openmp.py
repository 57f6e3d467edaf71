"""OpenMP efficiencies against plans known on paper, on libgomp and on libomp."""

import os
import shutil
import sys
from collections import namedtuple

import pytest

import water_box
from harness import MS, PROGRAMS, load_json, run
from openmp_runs import assert_unmeasured, library_of
from region_checks import assert_within

PARTS = ("usefulTime", "mpiTime", "ompLoadImbalanceTime", "ompSchedulingTime",
         "ompSerializationTime")
UNIT_MS = 60

# Times are in units of work.
Plan = namedtuple("Plan", "cpus elapsed useful imbalance serial lock parallels tasks",
                  defaults=(0, 0, 1, 0))
PLANS = {
    "serial_then_uneven": Plan(2, 4, 5, 2, serial=1),
    "barrier": Plan(2, 6, 8, 4),
    "loop_static": Plan(2, 4, 6, 2),
    "loop_dynamic": Plan(2, 4, 6, 2),
    "loop_of_mostly_empty_chunks": Plan(2, 4, 6, 2),
    "loop_guided": Plan(2, 4, 6, 2),
    "loop_ordered": Plan(2, 4, 4, 4, lock=2),
    "loop_doacross": Plan(2, 4, 4, 4, lock=2),
    "sections": Plan(2, 3, 4, 2),
    "single": Plan(2, 3, 4, 2),
    "critical": Plan(2, 4, 4, 4, lock=2),
    "lock": Plan(2, 4, 4, 4, lock=2),
    "failed_test": Plan(2, 2, 4, 0),
    "reduction": Plan(2, 3, 4, 2),
    "task_reduction": Plan(2, 2, 4, 0, tasks=2),
    "tasks_in_barrier": Plan(2, 4, 6, 2, tasks=3),
    "untied_alone": Plan(2, 6, 6, 0, serial=6, tasks=3),
    "taskwait": Plan(2, 3, 3, 3, tasks=2),
    "taskgroup": Plan(2, 3, 4, 2, tasks=1),
    "taskloop": Plan(2, 4, 6, 2, tasks=3),
    "dependences": Plan(2, 4, 4, 4, tasks=3),
    "nested": Plan(4, 3, 6, 4, serial=2, parallels=3),
    "nested_inactive": Plan(2, 3, 4, 2, parallels=3),
    "changing_teams": Plan(3, 3, 6, 0, serial=3, parallels=6),
    "cancellation": Plan(2, 3, 4, 2),
    "teams": Plan(2, 3, 4, 2, parallels=None),
}
# Either thread may take any of these tasks. If both sit idle in turn, the least of their waits is
# scheduling time by definition, so only the sum of the two is planned.
EITHER_THREAD = {"taskwait", "dependences"}
FORTRAN_CASES = ("barrier", "loop_static", "loop_dynamic", "loop_guided", "loop_ordered",
                 "sections", "single", "critical", "lock", "reduction", "taskgroup", "taskloop")


@pytest.fixture(scope="session")
def libomp():
    return library_of("clang", "libomp.so.5")


@pytest.fixture(params=["gcc", "clang"])
def compiler(request):
    if request.param == "clang":
        request.getfixturevalue("libomp")
    return request.param


def measure(talp, command, folder, flags="", preload=(), launcher=(), env=None):
    report = folder / "report.json"
    libraries = ":".join(str(path) for path in (talp.library, *preload))
    result = run([*launcher, "env", f"LD_PRELOAD={libraries}",
                  f"DLB_ARGS=--talp --talp-summary=all --talp-output-file={report} {flags}",
                  *command], env={"OMP_CANCELLATION": "true", **(env or {})}, cwd=folder)
    return load_json(report), result


def assert_parts_sum(report):
    for name, processes in report["Process"].items():
        for process in processes:
            whole = process["numCpus"] * process["elapsedTime"]
            assert sum(process[part] for part in PARTS) == whole, name


def own_times(report, result):
    """Checks the elapsed time of "case" against the program's clock. Returns that time as the
    program read it, and the delays that it saw."""
    inside_ms, outside_ms, delay_ms = map(float, result.stdout.split()[:3])
    assert_within(report["Application"]["case"]["elapsedTime"], (inside_ms, outside_ms))
    return outside_ms, delay_ms


def slack(report, result, cpus, units):
    """A busy machine only delays, and no part can be off by more than the delays that the program
    saw. The 1% is for the difference between its clock and ours."""
    elapsed_ms, delay_ms = own_times(report, result)
    return cpus * (1.01 * elapsed_ms - units * UNIT_MS) + delay_ms


def check_case(talp, program, case, folder, preload=()):
    report, result = measure(talp, [program, case], folder, preload=preload)
    plan, region = PLANS[case], report["Application"]["case"]
    assert "openmp" not in report["unmeasured"]
    assert_parts_sum(report)
    assert region["numCpus"] == plan.cpus
    assert region["numOmpTasks"] == plan.tasks
    assert plan.parallels in (None, region["numOmpParallels"])

    slack_ms = slack(report, result, plan.cpus, plan.elapsed)
    assert region["usefulTime"] / MS >= 0.99 * plan.useful * UNIT_MS
    planned = {"usefulTime": plan.useful, "ompSerializationTime": plan.serial,
               "ompLockTime": plan.lock, "ompLoadImbalanceTime": plan.imbalance,
               "ompSchedulingTime": 0, "mpiTime": 0}
    measured = {key: region[key] / MS for key in planned}
    if case in EITHER_THREAD:
        measured["ompLoadImbalanceTime"] += measured["ompSchedulingTime"]
        measured["ompSchedulingTime"] = 0
    for key, units in planned.items():
        assert measured[key] == pytest.approx(units * UNIT_MS, abs=slack_ms), (key, measured)


def constructs(talp, compiler):
    return talp.compile("openmp/constructs.c", "-fopenmp", compiler=compiler, link=True)


@pytest.mark.quick
@pytest.mark.parametrize("case", PLANS)
def test_construct(talp, compiler, case, tmp_path):
    if (compiler == "gcc" and case in ("task_reduction", "teams")
            and int(run(["gcc", "-dumpversion"]).stdout.split(".")[0]) < 9):
        pytest.skip("this construct takes GCC 9")
    check_case(talp, constructs(talp, compiler), case, tmp_path)


@pytest.mark.parametrize("case", FORTRAN_CASES)
@pytest.mark.parametrize("runtime", ["libgomp", "libomp"])
def test_construct_in_fortran(talp, runtime, case, tmp_path, request):
    preload = [request.getfixturevalue("libomp")] if runtime == "libomp" else []
    program = talp.compile("openmp/constructs.f90", "-fopenmp", link=True)
    check_case(talp, program, case, tmp_path, preload)


@pytest.mark.parametrize("case, units, threads", [("untied", 6, 3), ("league", 4, 2)])
def test_work_that_the_runtime_places_freely(talp, compiler, case, units, threads, tmp_path):
    report, result = measure(talp, [constructs(talp, compiler), case], tmp_path)
    assert_parts_sum(report)
    worked_ms = units * UNIT_MS + own_times(report, result)[1]
    most_units = int(result.stdout.split()[3])
    most_ms = units * UNIT_MS + slack(report, result, threads, most_units)
    assert worked_ms - 2 < report["Application"]["case"]["usefulTime"] / MS < most_ms


@pytest.mark.quick
def test_region_inside_a_team(talp, compiler, tmp_path):
    report, result = measure(talp, [constructs(talp, compiler), "region_inside"], tmp_path)
    inside = report["Application"]["inside"]
    assert_parts_sum(report)
    assert (inside["numCpus"], inside["numMeasurements"]) == (2, 2)
    assert inside["usefulTime"] / MS == pytest.approx(4 * UNIT_MS, abs=slack(report, result, 2, 3))
    assert inside["ompLoadImbalanceTime"] == 2 * inside["elapsedTime"] - inside["usefulTime"]
    assert [(row["name"], row["parent"]) for row in report["regionTree"]] == [
        ("case", -1), ("inside", 0)]


def test_teams_of_another_pthread_are_reported_apart(talp, compiler, tmp_path):
    report, _ = measure(talp, [constructs(talp, compiler), "two_pthreads"], tmp_path,
                        flags="--talp-cpus=2")
    assert_parts_sum(report)
    assert report["Application"]["case"]["numOmpParallels"] == 200
    assert report["Application"]["inside"]["numMeasurements"] == 800
    assert report["run"]["numOtherThreads"] == 1


def test_tiny_chunks_are_not_useful_time(talp, compiler, tmp_path):
    report, _ = measure(talp, [constructs(talp, compiler), "tiny_chunks"], tmp_path)
    region = report["Application"]["case"]
    # A thread that loses its CPU in an untimed request has that as useful time, but not computing.
    computing = region["usefulComputeTime"]
    assert computing < 0.8 * (computing + region["ompSchedulingTime"])


@pytest.mark.quick
def test_construct_table_leads_to_the_line(talp, compiler, tmp_path):
    program = constructs(talp, compiler)
    report, _ = measure(talp, [program, "loop_static"], tmp_path)
    worst = max(report["ompConstructs"], key=lambda row: row["elapsedTime"])
    region = report["Application"]["case"]
    assert (worst["module"], worst["numOmpParallels"], worst["maxTeamSize"]) == (str(program), 1, 2)
    assert worst["ompLoadImbalanceTime"] == pytest.approx(region["ompLoadImbalanceTime"], abs=MS)
    place = run(["addr2line", "-e", program, hex(worst["offset"])]).stdout
    line = int(place.split(":")[1].split()[0])
    source = (PROGRAMS / "openmp/constructs.c").read_text().splitlines()
    assert source[line - 1] == "#pragma omp parallel for num_threads(2) schedule(static)"


def hybrid(talp, mpi, case, folder, preload=()):
    program = talp.compile("openmp/hybrid.c", "-fopenmp", mpi=mpi, link=True)
    report, result = measure(talp, [program, case], folder, preload=preload,
                             launcher=mpi.launcher(2))
    assert_parts_sum(report)
    inside, outside, delays, starts = zip(*(map(float, line.split())
                                            for line in result.stdout.splitlines()))
    region = report["Application"]["case"]
    assert_within(region["elapsedTime"], (max(inside), max(outside)))
    return region, max(outside), sum(delays) + max(starts) - min(starts)


@pytest.mark.parametrize("runtime", ["libgomp", "libomp"])
@pytest.mark.parametrize("case, elapsed, planned", [
    ("uneven", 400, {"usefulTime": 900, "mpiTime": 400, "ompLoadImbalanceTime": 200,
                     "ompSerializationTime": 100}),
    ("mpi_inside", 200, {"usefulTime": 600, "mpiTime": 200, "ompLoadImbalanceTime": 0,
                         "ompSerializationTime": 0}),
])
def test_hybrid(talp, mpi, runtime, case, elapsed, planned, tmp_path, request):
    preload = [request.getfixturevalue("libomp")] if runtime == "libomp" else []
    region, elapsed_ms, delay_ms = hybrid(talp, mpi, case, tmp_path, preload)
    assert (region["numCpus"], region["numMpiCalls"]) == (4, 2)
    slack_ms = 4 * (1.01 * elapsed_ms - elapsed) + 2 * delay_ms
    for key, planned_ms in planned.items():
        assert region[key] / MS == pytest.approx(planned_ms, abs=slack_ms), key
    assert region["parallelEfficiency"] == pytest.approx(
        region["mpiParallelEfficiency"] * region["ompParallelEfficiency"])


def test_one_call_of_a_threaded_library_leaves_one_cpu(talp, openmpi, tmp_path):
    program = talp.compile("openmp/hybrid.c", "-fopenmp", mpi=openmpi, link=True)
    one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    report, _ = measure(talp, [*one_cpu, program, "once"], tmp_path, launcher=openmpi.launcher(1))
    assert_parts_sum(report)
    whole, (team,) = report["Application"]["Global"], report["ompConstructs"]
    assert team["maxTeamSize"] == 2
    # On a machine so busy that starting a thread took 1% of the run, the team rightly counts.
    assert whole["numCpus"] == (1 if team["elapsedTime"] < whole["elapsedTime"] / 100 else 2)


def load_in_python(talp, folder, *modules):
    script = ("import ctypes, os, sys\n"
              "modules = [ctypes.CDLL(path, os.RTLD_GLOBAL if 'global' in path else os.RTLD_LOCAL)"
              " for path in sys.argv[1:]]\n"
              "print([module.run_team() for module in modules])\n")
    report, result = measure(talp, [sys.executable, "-c", script, *modules], folder,
                             flags="--talp-cpus=2")
    assert result.stdout.strip() == str([5050] * len(modules))
    assert "openmp" not in report["unmeasured"]
    assert_parts_sum(report)
    whole = report["Application"]["Global"]
    assert whole["numOmpParallels"] == 2 * len(modules)
    assert whole["ompLoadImbalanceTime"] + whole["ompSchedulingTime"] > 100 * MS * len(modules)


def module(talp, compiler):
    return talp.compile("openmp/module.c", "-fopenmp", "-O2", "-shared", "-fPIC", compiler=compiler)


def test_runtime_loaded_late_by_python(talp, compiler, tmp_path):
    load_in_python(talp, tmp_path, module(talp, compiler))


def test_team_in_a_constructor_without_ompt(talp, libomp, tmp_path):
    script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).run_team())"
    result = run([*talp.preload(""), sys.executable, "-c", script, module(talp, "clang")],
                 env={"OMP_TOOL": "disabled"}, cwd=tmp_path)
    assert result.stdout == "5050\n"


@pytest.mark.parametrize("name", ["local.so", "global.so"])
def test_two_copies_of_libgomp(talp, name, tmp_path):
    def renamed(path):
        return path.read_bytes().replace(b"libgomp.so.1\0", b"libgomp-1.so\0")

    (tmp_path / "libgomp-1.so").write_bytes(renamed(library_of("gcc", "libgomp.so.1")))
    with_copy = talp.compile("openmp/module.c", "-fopenmp", "-O2", "-shared", "-fPIC",
                             "-Wl,-rpath,$ORIGIN")
    (tmp_path / name).write_bytes(renamed(with_copy))
    load_in_python(talp, tmp_path, module(talp, "gcc"), tmp_path / name)


def test_libgomp_and_libomp_side_by_side(talp, libomp, tmp_path):
    load_in_python(talp, tmp_path, module(talp, "gcc"), module(talp, "clang"))


def unannotated(talp, compiler, *flags):
    return talp.compile("openmp/module.c", "-DAS_PROGRAM", "-fopenmp", *flags, compiler=compiler)


@pytest.mark.parametrize("flags", ["--ompt --talp-openmp", "--talp=mpi:openmp", "--talp=omp"])
def test_dlb_flags_measure_it(talp, compiler, flags, tmp_path):
    report, _ = measure(talp, [unannotated(talp, compiler)], tmp_path, flags=flags)
    assert report["Application"]["Global"]["ompLoadBalance"] < 0.9


@pytest.mark.parametrize("flags", ["--talp=mpi", "--no-ompt"])
def test_switched_off_is_unmeasured(talp, compiler, flags, tmp_path):
    report, _ = measure(talp, [unannotated(talp, compiler)], tmp_path, flags=flags)
    assert_unmeasured(report, "switched off")


def run_alone(talp, program, folder, env=None):
    result = run([talp.talp_run, "-o", folder / "report.json", program], env=env)
    assert "n/a" in result.stderr
    return load_json(folder / "report.json"), result


def test_static_libgomp_is_unmeasured(talp, tmp_path):
    program = unannotated(talp, "gcc", str(library_of("gcc", "libgomp.a")), "-Wl,--as-needed")
    assert_unmeasured(run_alone(talp, program, tmp_path)[0], "linked into the program")


def test_libgomp_ahead_of_us_is_unmeasured(talp, tmp_path):
    report = tmp_path / "report.json"
    run([constructs(talp, "gcc"), "barrier"],
        env={"LD_PRELOAD": library_of("gcc", "libgomp.so.1"),
             "DLB_ARGS": f"--talp --talp-output-file={report}"})
    assert_unmeasured(load_json(report), "ahead of libtalp")


def test_disabled_ompt_is_unmeasured(talp, libomp, tmp_path):
    report, _ = run_alone(talp, unannotated(talp, "clang"), tmp_path, {"OMP_TOOL": "disabled"})
    assert_unmeasured(report, "OMP_TOOL")


@pytest.mark.parametrize("variable", ["LD_PRELOAD", "OMP_TOOL_LIBRARIES"])
def test_another_ompt_tool_keeps_working(talp, libomp, variable, tmp_path):
    tool = talp.compile("openmp/other_tool.c", "-shared", "-fPIC")
    report, result = run_alone(talp, unannotated(talp, "clang"), tmp_path, {variable: tool})
    assert "other tool attached" in result.stdout
    assert_unmeasured(report, "another OMPT tool")


@pytest.mark.parametrize("order, scope, seen", [
    ("talp first", "RTLD_GLOBAL", True), ("talp first", "RTLD_LOCAL", False),
    ("runtime first", "RTLD_GLOBAL", False)])
def test_libtalp_loaded_late(talp, compiler, order, scope, seen, tmp_path):
    loads = [f"talp = ctypes.CDLL(sys.argv[1], ctypes.{scope})",
             "module = ctypes.CDLL(sys.argv[2])"]
    script = ["import ctypes, sys", *(loads if order == "talp first" else reversed(loads)),
              "talp.talp_region_begin(b'a')", "module.run_team()", "talp.talp_region_end(b'a')"]
    run([sys.executable, "-c", "\n".join(script), talp.library, module(talp, compiler)],
        env={"DLB_ARGS": "--talp --talp-output-file=report.json"}, cwd=tmp_path)
    report = load_json(tmp_path / "report.json")
    if seen:
        assert "openmp" not in report["unmeasured"]
        assert report["Application"]["a"]["numOmpParallels"] == 1
    else:
        assert_unmeasured(report, "loaded too late")


def awkward(talp, compiler, case, folder):
    program = talp.compile("openmp/awkward.c", "-fopenmp", compiler=compiler, link=True)
    return measure(talp, [program, case], folder)[0]


def test_every_team_of_a_deep_recursion_ends(talp, compiler, tmp_path):
    (construct,) = awkward(talp, compiler, "deep_recursion", tmp_path)["ompConstructs"]
    assert construct["numOmpParallels"] == 100


def test_teams_of_a_pthread_that_the_main_thread_waits_for_count(talp, compiler, tmp_path):
    whole = awkward(talp, compiler, "all_in_a_pthread", tmp_path)["Application"]["Global"]
    assert (whole["numCpus"], whole["numOmpParallels"]) == (2, 1)
    assert whole["usefulTime"] >= 399 * MS and whole["ompLoadImbalanceTime"] > 100 * MS


def test_teams_beside_a_busy_main_thread_are_unmeasured(talp, compiler, tmp_path):
    assert_unmeasured(awkward(talp, compiler, "beside_a_busy_main_thread", tmp_path), "main thread")


def test_threads_that_come_and_go_are_no_further_cpus(talp, compiler, tmp_path):
    report = awkward(talp, compiler, "thread_churn", tmp_path)
    assert_parts_sum(report)
    inside = report["Application"]["inside"]
    assert (inside["numCpus"], inside["numMeasurements"]) == (8, 8 * 200)


def test_exit_inside_a_team_keeps_its_construct(talp, compiler, tmp_path):
    report = awkward(talp, compiler, "exit_inside", tmp_path)
    assert_parts_sum(report)
    (construct,) = report["ompConstructs"]
    assert (construct["numOmpParallels"], construct["maxTeamSize"]) == (1, 2)
    assert construct["elapsedTime"] > 99 * MS


def test_mpi_initialised_by_a_worker(talp, mpi, tmp_path):
    program = talp.compile("openmp/init_in_team.c", "-fopenmp", mpi=mpi)
    report, _ = measure(talp, [program], tmp_path, flags="--talp-cpus=2", launcher=mpi.launcher(1))
    assert_parts_sum(report)
    assert report["Application"]["Global"]["usefulTime"] > 99 * MS
    assert report["run"]["numOtherThreads"] == 0


@pytest.mark.parametrize("flags", ["", "--talp --talp-output-file=report.json"], ids=["off", "on"])
def test_a_malloc_that_uses_critical(talp, flags, tmp_path):
    program = talp.compile("openmp/own_malloc.c", "-fopenmp", "-fno-builtin")
    assert run([*talp.preload(flags), program], cwd=tmp_path, time_limit_s=30).stdout == "200\n"
    if flags:
        assert load_json(tmp_path / "report.json")["Application"]["Global"]["numOmpParallels"] == 1


def test_target_nowait_on_the_host_is_useful(talp, tmp_path):
    program = talp.compile("openmp/target.c", "-fopenmp", "-foffload=disable")
    report, result = measure(talp, [program], tmp_path)
    (construct,) = report["ompConstructs"]
    assert construct["numOmpTasks"] == 2
    assert construct["usefulTime"] / MS > float(result.stdout) - 1 > 199


def test_target_regions_reach_a_plugins_libgomp_beside_libomp(talp, libomp, tmp_path):
    plugin = talp.compile("openmp/target.c", "-fopenmp", "-foffload=disable", "-shared", "-fPIC",
                          "-Dmain=play", "-Dnowait=")
    _, result = measure(talp, [talp.compile("plugins/host.c", "-ldl"), plugin], tmp_path,
                        preload=[libomp])
    assert float(result.stdout.split()[1]) >= 200


def test_a_tool_ahead_of_us_that_forwards_by_dlsym_is_unmeasured(talp, tmp_path):
    tool = talp.compile("openmp/gomp_tool.c", "-shared", "-fPIC")
    run([constructs(talp, "gcc"), "barrier"], cwd=tmp_path,
        env={"LD_PRELOAD": tool, "DLB_ARGS": "--talp --talp-output-file=report.json"})
    assert_unmeasured(load_json(tmp_path / "report.json"), "dlsym")


def test_switched_off_it_changes_nothing(talp, compiler, tmp_path):
    result = run([constructs(talp, compiler), "task_reduction"], cwd=tmp_path)
    assert result.stderr == "" and not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("gmx_mpi"), reason="GROMACS is not installed")
def test_gromacs(talp, openmpi, libomp, tmp_path):
    mdrun = [*water_box.prepare(tmp_path, steps=100), "-ntomp", 2, "-reprod"]
    run([*openmpi.launcher(1), *mdrun], cwd=tmp_path)
    bare = water_box.energies(tmp_path)
    on_libgomp, _ = measure(talp, mdrun, tmp_path, launcher=openmpi.launcher(1))
    assert water_box.energies(tmp_path) == bare and len(bare) >= 3
    on_libomp, _ = measure(talp, mdrun, tmp_path, launcher=openmpi.launcher(1), preload=[libomp])

    teams = []
    for report in (on_libgomp, on_libomp):
        assert_parts_sum(report)
        whole = report["Application"]["Global"]
        assert whole["numCpus"] == 2 and 0 < whole["ompParallelEfficiency"] < 0.99
        assert all("gromacs" in row["module"] for row in report["ompConstructs"])
        teams.append(whole["numOmpParallels"])
    assert teams[0] == teams[1] > 1000
