"""File I/O: its time, bytes and calls, and the table of files."""

import os
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import load_json, run
from mpi_runs import printed
from old_glibc import OldInstall

MIB = 1 << 20


def scenes(talp, mpi=None, flags=()):
    return talp.compile("io/scenes.c", "-pthread", "-fopenmp", "-lutil", *flags,
                        *(["-DWITH_MPI"] if mpi else []), mpi=mpi)


def play(talp, folder, *words, mpi=None, **how):
    launcher = mpi.launcher(2) if mpi else ()
    return talp.measure([scenes(talp, mpi), *words], folder, launcher, **how)


def under_talp_run(talp, folder, *command):
    run([talp.talp_run, "-o", "report.json", *command], cwd=folder)
    return load_json(folder / "report.json")


def traffic(row):
    return row["bytesRead"], row["bytesWritten"]


def files_in(report, folder):
    return {os.path.relpath(row["name"], folder): row for row in report["files"]
            if row["name"].startswith(f"{folder}/")}


def traffic_by_file(report, folder):
    return {name: traffic(row) for name, row in files_in(report, folder).items()
            if any(traffic(row))}


def assert_is_writing(ns, *records):
    """On a loaded machine, the program also waits for a CPU between its calls."""
    assert 0.95 * sum(each["cpu"] for each in records) <= ns
    assert ns <= 1.001 * sum(each["wall"] for each in records)


@pytest.mark.quick
def test_a_job_that_writes_for_three_quarters_of_its_time(talp, mpi, tmp_path):
    report, result = play(talp, tmp_path, "steps", mpi=mpi)
    writing = printed(result, "rank")
    whole, output, compute = map(report["Application"].get, ("Global", "output", "compute"))
    assert_is_writing(output["ioTime"], *writing)
    by_rank = [row["ioTime"] for row in report["Process"]["Global"]]
    for row, record in zip(report["Process"]["output"], writing, strict=True):
        assert_is_writing(row["ioTime"], record)
    assert output["ioTime"] < whole["ioTime"] <= whole["usefulTime"] - compute["usefulTime"]
    assert output["bytesWritten"] == output["numIoCalls"] * 4 * MIB > 0
    assert (compute["ioTime"], compute["numIoCalls"], *traffic(compute)) == (0, 0, 0, 0)
    assert whole["systemTime"] + whole["blockedTime"] < 0.05 * whole["usefulTime"]

    first = report["files"][0]
    assert first["name"] == f"{tmp_path}/out.0" and first["pattern"].endswith("/out.#")
    assert (first["numFiles"], first["numProcesses"]) == (2, 2)
    assert first["bytesWritten"] == output["bytesWritten"]
    assert first["time"] == pytest.approx(whole["ioTime"], 0.001)
    assert [first["minTime"], first["maxTime"]] == pytest.approx(sorted(by_rank), 0.001)
    assert first["backgroundTime"] == 0


# Calls, bytes read and bytes written.
POSIX = {"write": (1, 0, 1000), "pwrite": (1, 0, 200), "writev": (2, 0, 60), "dprintf": (1, 0, 8),
         "read": (1, 100, 0), "pread": (1, 200, 0), "readv": (2, 60, 0),
         "sendfile": (1, 300, 300), "copy_file_range": (1, 400, 400), "truncate": (2, 0, 0),
         "sync": (2, 0, 0), "stat": (3, 0, 0), "close": (2, 0, 0), "missing": (1, 0, 0),
         "names": (5, 0, 0)}


def check_posix(report):
    regions = report["Application"]
    assert {name: (regions[name]["numIoCalls"], *traffic(regions[name])) for name in POSIX} == POSIX
    assert all(0 < regions[name]["ioTime"] <= regions[name]["usefulTime"] for name in POSIX)


@pytest.mark.parametrize("flags", [(), ("-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")])
def test_posix_calls(talp, tmp_path, flags):
    report, _ = talp.measure([scenes(talp, flags=flags), "posix"], tmp_path)
    check_posix(report)
    assert traffic_by_file(report, tmp_path) == {"data": (1060, 1268), "copy": (0, 700)}
    data = files_in(report, tmp_path)["data"]
    assert (data["numFiles"], data["numMetadataCalls"]) == (1, 6)
    assert data["syncTime"] == pytest.approx(report["Application"]["sync"]["ioTime"], 0.001)


def check_streams(talp, program, folder):
    words = ["sh", "-c", 'exec "$@" > redirected', "sh"]
    report, _ = talp.measure([program, "streams"], folder, words)
    size = 110000 + MIB
    planned = {"fputc": (0, 100000), "fprintf": (0, 10000), "fwrite": (0, MIB), "getc": (size, 0),
               "fread": (MIB, 0), "freopen": (0, 5), "wide": (0, 3), "tmpfile": (0, 4),
               "memory": (0, 0), "stdout": (0, 8)}
    assert {name: traffic(report["Application"][name]) for name in planned} == planned
    assert traffic_by_file(report, folder) == {"text": (size + MIB, size), "again": (0, 5),
                                               "wide": (0, 3), "redirected": (0, 8)}


@pytest.mark.quick
def test_streams(talp, tmp_path):
    check_streams(talp, scenes(talp), tmp_path)


def test_on_the_oldest_glibc(build_dir, tmp_path):
    talp = OldInstall(build_dir, tmp_path)
    program = talp.compile("io/scenes.c", "-pthread", "-lutil")
    check_posix(talp.measure([program, "posix"], tmp_path)[0])
    check_streams(talp, program, tmp_path)


def test_fortran_units(talp, tmp_path):
    report = under_talp_run(talp, tmp_path, talp.compile("io/units.f90"))
    # A record's length goes on both sides of it, and first as a placeholder.
    assert traffic_by_file(report, tmp_path) == {
        "formatted": (0, 10000), "records": (0, 800000 + 3 * 4), "stream": (800000, 800000)}
    assert traffic(report["Application"]["Global"]) == (800000, 1610012)


def test_cxx_streams(talp, tmp_path):
    report = under_talp_run(talp, tmp_path, talp.compile("io/streams.cpp"))
    assert traffic_by_file(report, tmp_path) == {"formatted": (10000, 10000), "stream": (0, 800000)}


def test_python(talp, tmp_path):
    script = ("from pathlib import Path; file = Path('text'); file.write_text('x' * 5000000);"
              "file.read_bytes()")
    report = under_talp_run(talp, tmp_path, sys.executable, "-c", script)
    assert traffic_by_file(report, tmp_path) == {"text": (5000000, 5000000)}


def test_hdf5(talp, tmp_path):
    if run([sys.executable, "-c", "import h5py"], status=None).returncode:
        pytest.skip("h5py is not installed")
    script = ("import h5py, numpy\nwith h5py.File('field.h5', 'w') as file:\n"
              "    file['x'] = numpy.ones(8 << 20)")
    report = under_talp_run(talp, tmp_path, sys.executable, "-c", script)
    row = files_in(report, tmp_path)["field.h5"]
    assert 64 * MIB <= row["bytesWritten"] <= (tmp_path / "field.h5").stat().st_size + 4096


def test_pipes_sockets_terminals_and_devices_are_no_files(talp, tmp_path):
    report, _ = play(talp, tmp_path, "not_files")
    for name in "pipe socket terminal device fifo link memfd proc popen".split():
        row = report["Application"][name]
        assert (row["ioTime"], row["numIoCalls"], *traffic(row)) == (0, 0, 0, 0), name


def test_descriptors_that_change_behind_our_back(talp, tmp_path):
    report, _ = play(talp, tmp_path, "reuse")
    found = traffic_by_file(report, tmp_path)
    # On a loaded machine the pipe may be ready, and a short call is taken at its word.
    assert found.pop("busy") in ((0, 4000), (1, 4000))
    assert found == {"first": (0, 1), "raw": (0, 40), "replacing": (0, 600)}
    assert report["Application"]["wait"]["ioTime"] < 1.1e6


def test_a_path_that_is_used_over_and_over_follows_its_file(talp, tmp_path):
    report, _ = play(talp, tmp_path, "same_path")
    assert traffic_by_file(report, tmp_path) == {
        "log": (0, 500 * (1 + 4)), "inner/log": (0, 500 * (2 + 16)), "beside": (0, 500 * 8)}
    assert {"inner/absent", "missing"} <= set(files_in(report, tmp_path))
    beside = files_in(report, tmp_path)["beside"]
    assert (beside["numIoCalls"], beside["numMetadataCalls"]) == (4 * 500, 3 * 500)
    assert beside["backgroundTime"] == beside["time"] > beside["metadataTime"] > 0


BURST = 600


def test_pipes_and_devices_amid_a_burst_of_files_move_no_bytes(talp, tmp_path):
    report, _ = play(talp, tmp_path, "disguised")
    assert traffic_by_file(report, tmp_path) == {
        "file0": (0, 10 * BURST), "source": ((10 + 1 + 1) * BURST // 5, 100)}
    assert report["Application"]["Global"]["bytesWritten"] == 10 * BURST + 100


def test_an_open_that_waits_for_a_pipe_amid_a_burst_is_no_file_io(talp, tmp_path):
    report, result = play(talp, tmp_path, "slow_fifo")
    (opens,) = printed(result, "slow")
    booked = [row for row in report["files"] if row["pattern"].endswith("/fifo#")]
    # Where this thread was late, the open did not wait, and passes for a look at the name.
    assert sum(row["time"] for row in booked) < 100e3 * (50 - opens["slow"]) + 1e6


def test_new_names_in_a_burst_go_to_their_folders(talp, tmp_path):
    report, _ = play(talp, tmp_path, "folders")
    sizes = {"a/n0": 1, "n0": 2, "b/n0": 3, "c/n0": 8, "d/n0": 5, "e/n0": 6, "f/n0": 7, "f/m0": 7,
             "g/n0": 8}
    assert traffic_by_file(report, tmp_path) == {
        name: (0, size * BURST) for name, size in sizes.items()}
    assert {files_in(report, tmp_path)[name]["numFiles"] for name in sizes} == {BURST}


def test_the_kernel_is_not_asked_about_each_of_many_files(talp, tmp_path):
    count = 3000
    tool = talp.compile("io/other_tool.c", "-shared", "-fPIC", "-ldl", "-DCOUNTS_QUESTIONS")
    report, result = with_preloads(talp, tmp_path, talp.library, tool, scene=["small_files", count])
    row = files_in(report, tmp_path)["small0"]
    assert (row["numFiles"], row["numIoCalls"], *traffic(row)) == (
        count, 9 * count, 10 * count, 10 * count)
    # A period of 4 ms has a dozen at most, and 64 periods are saved up. A slow call may be checked.
    periods = 64 + report["job"]["wallTime"] / 4e6
    assert 0 < int(result.stderr.split("questions: ")[1].split()[0]) < 12 * periods + count / 10


def clock_is_cycle_counter() -> bool:
    source = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
    return source.exists() and source.read_text().strip() in ("tsc", "arch_sys_counter")


@pytest.mark.parametrize("thread", ["main", "other"])
def test_a_long_burst_is_counted_whole_and_shared_out_by_samples(talp, tmp_path, thread):
    report, result = play(talp, tmp_path, "storm", thread)
    (record,) = printed(result, "steps")
    steps = record["steps"]
    rows, made = files_in(report, tmp_path), steps // 100
    calls = {"large": 3 * steps + 3, "small0": 9 * steps + 300, "missing": steps, "made0": 3 * made}
    assert sum(row["numIoCalls"] for row in report["files"]) == sum(calls.values())
    assert (report["job"]["bytesRead"], report["job"]["bytesWritten"]) == (
        20030 * steps, 21000 + made)
    assert (rows["made0"]["numFiles"], rows["made0"]["bytesWritten"]) == (made, made)
    assert rows["small0"]["numFiles"] == 100
    for name, expected in calls.items():
        # Five standard errors of the fewest samples that a second gives a row.
        named = rows[name]["numIoCalls"] - rows[name]["numEstimatedCalls"]
        assert named <= expected
        assert rows[name]["numIoCalls"] == pytest.approx(expected, abs=0.2 * sum(calls.values()))
    assert rows["large"]["bytesRead"] > 10 * rows["small0"]["bytesRead"]
    assert traffic(rows["missing"]) == (0, 0)
    assert rows["made0"]["numEstimatedCalls"] == 0
    # A thread may always name 10 paths in a millisecond, and 50,000 more.
    beyond = 5 * steps - 10 * record["wall"] / 1e6 - 50000
    estimated = sum(row["numEstimatedCalls"] for row in report["files"])
    assert estimated > beyond / 2 - 10000 if clock_is_cycle_counter() else estimated == 0


def test_there_is_no_sampling_while_devices_are_among_the_files(talp, tmp_path):
    report, result = play(talp, tmp_path, "storm", "main", "device")
    steps = printed(result, "steps")[0]["steps"]
    assert report["Application"]["Global"]["numIoCalls"] == 13 * steps + 303 + 3 * steps // 100
    assert not any(row["numEstimatedCalls"] for row in report["files"])


def test_mpi_keeps_its_own_io_and_the_start_is_in_the_table_alone(talp, mpi, tmp_path):
    report, _ = play(talp, tmp_path, "inside_mpi", mpi=mpi, env={"EARLY_FILE": "early"})
    whole = report["Application"]["Global"]
    assert (whole["ioTime"], whole["numIoCalls"], *traffic(whole)) == (0, 0, 0, 0)
    assert traffic_by_file(report, tmp_path) == {"early": (0, 2 * 777)}
    early = files_in(report, tmp_path)["early"]
    assert (early["numFiles"], early["numProcesses"]) == (1, 2)
    assert early["backgroundTime"] == early["time"] > 0


def mpi_io_bytes(report, table):
    return {row["function"].removeprefix("MPI_File_"): row["bytes"] for row in report[table]
            if row["category"] == "I/O" and row["bytes"] != 0}


def test_bytes_of_mpi_io(talp, mpi, tmp_path):
    report, _ = play(talp, tmp_path, "inside_mpi", mpi=mpi)
    planned = {"write_at_all": 16000, "read_at": 4000, "iwrite": 240, "read_all_begin": 14}
    assert mpi_io_bytes(report, "mpiFunctions") == mpi_io_bytes(report, "mpiCallSites") == planned


def test_bytes_of_mpi_io_from_fortran(talp, mpi, tmp_path):
    report, _ = talp.measure([talp.compile("io/parallel.f90", mpi=mpi)], tmp_path, mpi.launcher(2))
    planned = {"write_at_all": 16000, "read": 8000}
    assert mpi_io_bytes(report, "mpiFunctions") == mpi_io_bytes(report, "mpiCallSites") == planned


def test_without_mpi_global_has_the_io_before_the_first_region(talp, tmp_path):
    report, _ = play(talp, tmp_path, "none", env={"EARLY_FILE": "early"})
    whole = report["Application"]["Global"]
    assert (whole["numIoCalls"], *traffic(whole)) == (3, 0, 777)
    (early,) = report["files"]
    assert whole["ioTime"] == pytest.approx(early["time"], 0.05)
    assert early["backgroundTime"] == 0


def test_that_io_is_not_also_time_in_the_kernel(talp, tmp_path):
    report, _ = play(talp, tmp_path, "none", env={"EARLY_WRITING": "1"})
    whole = report["Application"]["Global"]
    # Charged twice, the 200 ms of writing would take all of it. A tenth goes on reading the clock.
    assert whole["ioTime"] > 0 and whole["usefulComputeTime"] >= 0.5 * 200e6


def test_a_writer_thread_is_in_the_table_alone(talp, tmp_path):
    report, result = play(talp, tmp_path, "aside")
    assert report["Application"]["Global"]["numIoCalls"] == 0
    (aside,) = report["files"]
    assert aside["backgroundTime"] == aside["time"]
    assert_is_writing(aside["time"] - aside["metadataTime"], *printed(result, "rank"))


def test_a_thread_that_switches_talp_on_stands_for_the_one_that_waits(talp, tmp_path):
    run([talp.compile("io/switched_on.c", "-pthread")], {"LD_PRELOAD": str(talp.library)}, tmp_path)
    report = load_json(tmp_path / "report.json")
    assert traffic_by_file(report, tmp_path) == {"written": (0, 3)}
    assert report["Application"]["Global"]["bytesWritten"] == 3


def test_a_thread_that_turns_observer_amid_its_calls_is_left_out_at_once(talp, tmp_path):
    report, _ = play(talp, tmp_path, "observer")
    assert report["Application"]["Global"]["bytesWritten"] == 1000
    assert traffic_by_file(report, tmp_path) == {"watched": (0, 1000)}


def test_the_child_of_a_fork_amid_calls_is_left_alone_at_once(talp, tmp_path):
    tool = talp.compile("io/other_tool.c", "-shared", "-fPIC", "-ldl", "-DCOUNTS_QUESTIONS")
    report, _ = with_preloads(talp, tmp_path, talp.library, tool, scene=["forks"])
    assert report["Application"]["Global"]["numIoCalls"] == 1000


def test_a_team_counts_whole(talp, tmp_path):
    report, _ = play(talp, tmp_path, "team")
    team = report["Application"]["team"]
    assert (team["numIoCalls"], team["bytesWritten"]) == (10000, 100000)
    (shared,) = report["files"]
    assert (shared["numIoCalls"], shared["bytesWritten"]) == (10001, 100000)
    assert team["ioTime"] == pytest.approx(shared["time"] - shared["metadataTime"], 0.001)


def test_a_call_that_is_left_by_longjmp_does_not_run_on(talp, tmp_path):
    report, _ = play(talp, tmp_path, "jumps")
    whole = report["Application"]["Global"]
    # Up to 8 calls pass for being made within the one that was left.
    assert 192 * 10 <= whole["bytesWritten"] <= 200 * 10
    assert whole["ioTime"] == pytest.approx(report["files"][0]["time"], 0.001)
    assert whole["usefulTime"] - whole["ioTime"] >= 200e6


def test_many_files_take_few_rows_and_lose_nothing(talp, mpich, tmp_path):
    report, _ = play(talp, tmp_path, "many", 3000, mpi=mpich)
    assert len(report["files"]) <= 2 * 32 + 1
    whole = report["Application"]["Global"]
    for key in "bytesWritten", "numIoCalls":
        assert sum(row[key] for row in report["files"] if row["backgroundTime"] < row["time"]) \
            == pytest.approx(whole[key], abs=100)
    files = files_in(report, tmp_path)
    assert files["costly"]["bytesWritten"] >= 2 * MIB
    dumps = files["dump_0_0.dat"]
    assert (dumps["numFiles"], dumps["bytesWritten"]) == (2 * 3000, 4 * 3000)
    (rest,) = (row for row in report["files"] if not row["name"])
    assert rest["numFiles"] >= 2 * 3000 - 64


HOSTILE = ['a"b\\c', "<script>&amp;", "=cmd()", "new\nline", "\x1b[31mred", "%s%n", "größe",
           "x" * 255]


def test_names_stay_text(talp, tmp_path):
    deep = tmp_path.joinpath(*["y" * 200] * 4)
    deep.mkdir(parents=True)
    names = [*HOSTILE, os.fsdecode(b"bad\xff"), deep / "z"]
    report, _ = play(talp, tmp_path, "named", *names)
    found = traffic_by_file(report, tmp_path)
    assert len(found) == len(names) and set(HOSTILE) <= set(found)
    assert set(found.values()) == {(0, 10)}
    result = run([*talp.preload("--talp --talp-print-summary --talp-output-file=r.xml"),
                  scenes(talp), "named", *HOSTILE], cwd=tmp_path)
    assert "\x1b[31m" not in result.stderr
    assert f"{tmp_path}/<script>&amp;" in ElementTree.parse(tmp_path / "r.xml").getroot().itertext()


def test_names_are_left_out_on_request(talp, tmp_path):
    report, _ = play(talp, tmp_path, "none", env={"EARLY_FILE": "secret"},
                     flags="--talp-file-names=no")
    assert "secret" not in (tmp_path / "report.json").read_text()
    assert [(row["name"], row["bytesWritten"]) for row in report["files"]] == [("", 777)]


def with_preloads(talp, folder, *libraries, scene=("posix",)):
    words = ["env", f"LD_PRELOAD={':'.join(map(str, libraries))}", scenes(talp), *scene]
    return talp.measure(words, folder, env={"ASAN_OPTIONS": "verify_asan_link_order=0"})


@pytest.mark.parametrize("order", [1, -1])
def test_another_tool_wraps_the_same_calls(talp, tmp_path, order):
    tool = talp.compile("io/other_tool.c", "-shared", "-fPIC", "-ldl")
    report, result = with_preloads(talp, tmp_path, *[talp.library, tool][::order])
    assert "the other tool saw 200 bytes" in result.stderr
    assert traffic_by_file(report, tmp_path) == {"data": (1060, 1268), "copy": (0, 700)}


def test_address_sanitizer(talp, tmp_path):
    program = scenes(talp, flags=["-fsanitize=address"])
    check_posix(under_talp_run(talp, tmp_path, program, "posix"))


@pytest.mark.parametrize("order", ["$0:$LD_PRELOAD", "$LD_PRELOAD:$0"])
def test_fakeroot(talp, tmp_path, order):
    if not shutil.which("fakeroot"):
        pytest.skip("fakeroot is not installed")
    script = (f'export LD_PRELOAD="{order}" DLB_ARGS=--talp;'
              "echo > file; chown 123 file; stat -c %u file")
    result = run(["fakeroot", "sh", "-c", script, talp.library], {"FAKEROOTDONTTRYCHOWN": "1"},
                 tmp_path)
    assert result.stdout == "123\n"
    assert (tmp_path / "file").stat().st_uid != 123


def assert_unmeasured(report, words):
    assert words in report["unmeasured"]["io"]
    whole = report["Application"]["Global"]
    assert [whole[key] for key in ("ioTime", "numIoCalls", "bytesRead")] == [None] * 3
    assert report["files"] == []


def test_streams_that_another_tool_has_changed_are_unmeasured(talp, tmp_path):
    tool = talp.compile("io/other_tool.c", "-shared", "-fPIC", "-ldl", "-DCHANGES_STREAMS")
    assert_unmeasured(with_preloads(talp, tmp_path, talp.library, tool)[0], "another tool")


def test_a_library_that_came_by_dlopen_says_that_it_sees_no_io(talp, tmp_path):
    script = ("import ctypes, sys; talp = ctypes.CDLL(sys.argv[1]);"
              "talp.talp_region_begin(b'a'); open('file', 'w').close(); talp.talp_region_end(b'a')")
    run([sys.executable, "-c", script, talp.library], cwd=tmp_path,
        env={"DLB_ARGS": "--talp --talp-output-file=r.json"})
    assert_unmeasured(load_json(tmp_path / "r.json"), "talp-run")
