"""PAPI: exact arithmetic with a mock that counts what it is told, then the real library."""

import csv
import shutil
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from harness import MS, run

FAULTS = "perf::PAGE-FAULTS"
CLOCK = "perf::TASK-CLOCK"
SOFTWARE = f"--talp-papi-events={FAULTS},{CLOCK}"
MISSES = "--talp-papi-events=PAPI_L1_DCM"
HAS_PMU = any(Path("/sys/bus/event_source/devices").glob("*/events/cpu[-_]cycles"))


def counts(report, event):
    return {row["region"]: row["count"] for row in report["counters"] if row["event"] == event}


def pairs(report):
    return {name: (row["cycles"], row["instructions"])
            for name, row in report["Application"].items()}


def warnings(result):
    return [line for line in result.stderr.splitlines() if line.startswith("talp: warning")]


def assert_unmeasured(report, result, cause):
    (line,) = warnings(result)
    assert cause in line and "; " in line.partition(cause)[2]
    assert "counters" in report["unmeasured"]
    assert set(pairs(report).values()) == {(0, 0)}
    assert report["Application"]["Global"]["ipc"] is None
    assert report["Application"]["Global"]["usefulTime"] > 0
    assert {row["count"] for row in report["counters"]} == {None}


def library_folder(source, folder):
    shutil.copy(source, folder / "libpapi.so")
    return {"LD_LIBRARY_PATH": folder}


@pytest.fixture(scope="module")
def mock(talp, tmp_path_factory):
    library = talp.compile("counters/mock_papi.c", "-shared", "-fPIC")
    return library_folder(library, tmp_path_factory.mktemp("mock"))


def injected(talp, *flags, **options):
    return talp.compile("counters/injected.c", "-rdynamic", "-pthread", *flags, link=True,
                        **options)


@pytest.mark.quick
@pytest.mark.parametrize("variant", [{}, {"MOCK_VERSION": "07020000"}, {"MOCK_NO_PRESETS": 1}])
def test_regions_get_their_own_counts_and_rates(talp, mock, tmp_path, variant):
    report, result = talp.measure([injected(talp), "regions"], tmp_path, flags="--talp-papi",
                                  env={**mock, **variant})
    assert pairs(report) == {"Global": (20000, 30000), "outer": (6000, 14000),
                             "inner": (12000, 24000), "unused": (0, 0)}
    inner = report["Application"]["inner"]
    assert inner["ipc"] == 2 and report["Application"]["Global"]["ipc"] == 1.5
    assert inner["frequencyGHz"] == pytest.approx(12000 / inner["usefulTime"])
    assert [(row["name"], row["cycles"]) for row in report["regionTree"]] == [
        ("outer", 6000), ("inner", 4000), ("inner", 8000)]
    assert not warnings(result) and not report["unmeasured"] and not report["counters"]


def test_a_pause_by_another_thread_divides_a_stretch_by_time(talp, mock, tmp_path):
    report, result = talp.measure([injected(talp), "pause"], tmp_path, flags=MISSES, env=mock)
    region = report["Application"]["region"]
    share = region["elapsedTime"] / (float(result.stdout) * MS)
    assert region["cycles"] / 1e6 == pytest.approx(share, abs=0.2)
    assert region["ipc"] == pytest.approx(2, rel=1e-4)


def test_the_flag_may_come_from_dlb_init(talp, mock, tmp_path):
    report, _ = talp.measure([injected(talp), "init"], tmp_path, env=mock)
    assert pairs(report) == {"Global": (1000, 3000)}


def test_a_forked_child_leaves_its_parents_counters_alone(talp, mock, mpich, tmp_path):
    report, result = talp.measure([injected(talp, "-DWITH_MPI", mpi=mpich), "fork"], tmp_path,
                                  mpich.launcher(1), MISSES, mock)
    assert "before a fork" in report["unmeasured"]["counters"] and "Mock" not in result.stderr
    assert report["Application"]["Global"]["numMpiRanks"] == 1


def test_a_list_as_people_type_it(talp, mock, tmp_path):
    flags = "--talp-papi-events=' nonsense, PAPI_L1_DCM,,PAPI_TOT_INS,PAPI_L1_DCM,'"
    report, result = talp.measure([injected(talp), "regions"], tmp_path, flags=flags, env=mock)
    assert counts(report, "PAPI_L1_DCM") == {"Global": 200, "outer": 60, "inner": 120}
    assert counts(report, "PAPI_TOT_INS")["Global"] == 30000
    assert counts(report, "nonsense")["Global"] is None
    assert report["Application"]["Global"]["ipc"] == 1.5
    (line,) = warnings(result)
    assert "'nonsense' (Event does not exist); papi_avail" in line


def test_events_past_the_limit_are_named(talp, mock, tmp_path):
    flags = "--talp-papi-events=PAPI_L1_DCM," + ",".join(f"e{n}" for n in range(2, 11))
    report, result = talp.measure([injected(talp), "regions"], tmp_path, flags=flags, env=mock)
    assert "takes 8 events, so those from 'e9' on" in result.stderr
    assert counts(report, "PAPI_L1_DCM")["Global"] == 200


@pytest.mark.quick
def test_events_reach_every_format(talp, mock, tmp_path):
    for name in ("r.txt", "r.csv", "r.xml", "r.json"):
        run([talp.talp_run, "-o", name, MISSES, injected(talp), "regions"], mock, tmp_path)
    for text in ((tmp_path / "r.txt").read_text(),
                 run([talp.talp_report, "r.json"], cwd=tmp_path).stdout):
        table = [line.split() for line in text[text.index("Counters in useful"):].splitlines()]
        assert table[0][-1] == "PAPI_L1_DCM"
        assert table[1][:2] + table[1][3:] == ["Global", "1.50", "30000", "200"]
    with open(tmp_path / "r-counters.csv", newline="") as file:
        assert ["inner", "PAPI_L1_DCM", "120"] in list(csv.reader(file))
    found = ElementTree.parse(tmp_path / "r.xml").findall(".//count")
    assert sorted(int(count.text) for count in found) == [60, 120, 200]


@pytest.mark.parametrize("scene, variant, cause", [
    ("failed", {}, "could not start or read them (Mock error)"),
    ("backwards", {}, "impossible counts"),
    ("ipc900", {}, "impossible counts"),
    ("huge", {}, "impossible counts"),
    ("stuck", {}, "stay at zero"),
    ("no-instructions", {}, "stay at zero"),
    ("exit", {}, "counts that only it could read"),
    ("none", {"MOCK_MULTIPLEXED": 1}, "multiplexes"),
    ("none", {"MOCK_VERSION": "08000000"}, "is not PAPI 5, 6 or 7"),
])
def test_what_cannot_be_believed_is_unmeasured(talp, mock, tmp_path, scene, variant, cause):
    report, result = talp.measure([injected(talp), scene], tmp_path, flags=MISSES,
                                  env={**mock, **variant})
    assert_unmeasured(report, result, cause)
    assert result.stdout == ("" if scene == "exit" else "0\n")


def test_without_papi(talp, tmp_path):
    for suffix in ("", ".7.3", ".7.2", ".7.1", ".7.0", ".6.0", ".5.7", ".5"):
        (tmp_path / f"libpapi.so{suffix}").write_text("this hides the installed library" * 9)
    report, result = talp.measure([injected(talp), "none"], tmp_path, flags=MISSES,
                                  env={"LD_LIBRARY_PATH": tmp_path})
    assert_unmeasured(report, result, "libpapi.so could not be loaded")


def test_too_few_descriptors_are_left_to_the_application(talp, mock, tmp_path):
    report, result = talp.measure([injected(talp), "none"], tmp_path, flags=MISSES, env=mock,
                                  launcher=["prlimit", "--nofile=32"])
    assert_unmeasured(report, result, "too few file descriptors")


def test_papi_is_loaded_only_on_request(talp, tmp_path):
    report, result = talp.measure([injected(talp), "none"], tmp_path, env={"LD_DEBUG": "files"})
    assert "libpapi" not in result.stderr and "libtalp" in result.stderr
    assert "not requested" in report["unmeasured"]["counters"]


def test_ranks_count_outside_mpi_and_within_global(talp, mock, mpi, tmp_path):
    program = injected(talp, "-DWITH_MPI", mpi=mpi)
    report, _ = talp.measure([program, "ranks"], tmp_path, mpi.launcher(2), MISSES, mock)
    assert pairs(report) == {"Global": (4000, 6000), "first": (1000, 1000), "second": (1000, 3000)}
    assert counts(report, "PAPI_L1_DCM") == {"Global": 40, "first": 10, "second": 10}


def test_one_failed_rank_leaves_no_partial_sum(talp, mock, mpich, tmp_path):
    program = injected(talp, "-DWITH_MPI", mpi=mpich)
    report, result = talp.measure([program, "second-fails"], tmp_path, mpich.launcher(2), MISSES,
                                  mock)
    assert len(warnings(result)) == 1 and "counters" in report["unmeasured"]
    assert pairs(report)["Global"] == (0, 0) and counts(report, "PAPI_L1_DCM")["Global"] is None


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_threads_count_outside_the_runtime(talp, mock, tmp_path, compiler):
    program = injected(talp, "-fopenmp", compiler=compiler)
    report, _ = talp.measure([program, "threads"], tmp_path, flags="--talp-papi", env=mock)
    assert pairs(report) == {"Global": (9000, 15000), "around": (8000, 14000),
                             "within": (6000, 12000)}


@pytest.fixture(scope="module")
def own_papi(talp):
    """A program that counts with the real PAPI; tests that need one are skipped without."""
    if not Path("/usr/include/papi.h").exists():
        pytest.skip("PAPI is not installed")
    program = talp.compile("counters/own_papi.c", link=True)
    if run([program], status=None).returncode != 0:
        pytest.skip("PAPI cannot count software events here")
    return program


@pytest.mark.parametrize("flags, threads", [((), 1), (("-fopenmp",), 3)])
def test_software_events_count_with_or_without_a_pmu(talp, own_papi, tmp_path, flags, threads):
    program = talp.compile("counters/pages.c", *flags, link=True)
    report, result = talp.measure([program], tmp_path, flags=SOFTWARE)
    faults = counts(report, FAULTS)
    assert 0 <= faults["touch"] - 1000 * threads < 200
    assert 0 <= faults["Global"] - faults["touch"] - 6000 < 500
    assert 25 * MS < counts(report, CLOCK)["burn"] < report["Application"]["burn"]["usefulTime"]
    ipc = report["Application"]["burn"]["ipc"]
    if HAS_PMU and run([own_papi, "PAPI_TOT_CYC", "PAPI_TOT_INS"], status=None).returncode == 0:
        assert not warnings(result) and not report["unmeasured"] and 0 < ipc < 10
    else:
        cause = "PAPI cannot count them on this CPU" if HAS_PMU else "this machine has no PMU"
        (line,) = warnings(result)
        assert f"cycles and instructions are not measured: {cause};" in line
        assert report["unmeasured"]["counters"] == cause and ipc is None


@pytest.mark.usefixtures("own_papi")
def test_threads_that_come_and_go_leave_no_memory_behind(talp, tmp_path):
    program = talp.compile("counters/nested_teams.c", "-fopenmp")
    report, result = talp.measure([program], tmp_path, flags=SOFTWARE)
    assert int(result.stdout) < 2000 and counts(report, CLOCK)["Global"] > 0


@pytest.mark.usefixtures("own_papi")
def test_a_job_hears_of_an_unknown_event_once(talp, mpi, tmp_path):
    program = talp.compile("counters/placed.c", "-DWITH_MPI", mpi=mpi)
    report, result = talp.measure([program], tmp_path, mpi.launcher(3), SOFTWARE + ",nonsense")
    assert result.stderr.count("cannot count 'nonsense'") == 1
    assert result.stderr.count("warning: cycles and instructions") <= 1
    assert counts(report, "nonsense") == {"Global": None} and counts(report, CLOCK)["Global"] > 0


@pytest.mark.usefixtures("own_papi")
def test_a_kernel_that_forbids_counting(talp, tmp_path):
    report, result = talp.measure([injected(talp), "none"], tmp_path, flags=SOFTWARE,
                                  launcher=[talp.compile("counters/forbid.c")])
    assert_unmeasured(report, result, "the kernel forbids perf_event_open")
    assert "perf_event_paranoid" in result.stderr


@pytest.mark.parametrize("linked", [True, False])
def test_an_application_that_uses_papi_is_left_alone(talp, own_papi, tmp_path, linked):
    if linked:
        own_papi = talp.compile("counters/own_papi.c", "-Wl,--no-as-needed", "-lpapi", link=True)
    report, result = talp.measure([own_papi], tmp_path, flags=SOFTWARE)
    assert result.stderr.count("the application uses PAPI itself; run it without") == 1
    assert "counters" in report["unmeasured"]
    assert {row["count"] for row in report["counters"]} == {None}


@pytest.mark.usefixtures("own_papi")
def test_counters_do_not_outlive_an_exec(talp):
    listing = "import os; os.system('ls -l /proc/%d/fd' % os.getpid())"
    result = run([*talp.preload(f"--talp {SOFTWARE}"), talp.compile("counters/pages.c", link=True),
                  "env", "-u", "DLB_ARGS", sys.executable, "-c", listing])
    assert "pipe" in result.stdout and "perf_event" not in result.stdout


def test_counters_whose_descriptors_the_application_closed_are_unmeasured(talp, tmp_path):
    program = talp.compile("habits/close_all.c", "-pthread")
    report, result = talp.measure([program], tmp_path, flags=SOFTWARE)
    if "libpapi.so could not" in result.stderr or "forbids" in result.stderr:
        pytest.skip("PAPI cannot count here")
    assert "the application closed their file descriptors" in result.stderr
    assert {row["count"] for row in report["counters"]} == {None}
