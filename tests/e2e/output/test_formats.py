"""Every format, read back by Python's own parsers."""

import os
import pty
import re
import shutil
import subprocess
import unicodedata
from xml.etree import ElementTree

import pytest

from harness import TIME_LIMIT_S, environment, load_json, run
from output_runs import command, files_in, load_csv, monitored

POP_COLUMNS = """name numCpus numMpiRanks numNodes avgCpus cycles instructions numMeasurements
    numMpiCalls numOmpParallels numOmpTasks elapsedTime usefulTime mpiTime ompLoadImbalanceTime
    ompSchedulingTime ompSerializationTime usefulNormdApp mpiNormdApp maxUsefulNormdProc
    maxUsefulNormdNode mpiNormdOfMaxUseful parallelEfficiency mpiParallelEfficiency
    mpiCommunicationEfficiency mpiLoadBalance mpiLoadBalanceIn mpiLoadBalanceOut
    ompParallelEfficiency ompLoadBalance ompSchedulingEfficiency
    ompSerializationEfficiency""".split()
NODE_COLUMNS = """NodeId ProcessId ProcessUsefulTime ProcessMPITime NodeAvgUsefulTime
    NodeAvgMPITime NodeMaxUsefulTime NodeMaxMPITime""".split()
PROCESS_COLUMNS = """Region Rank PID NodeId Hostname CpuSet NumCpus AvgCpus Cycles Instructions
    NumMeasurements NumResets NumMpiCalls NumOmpParallels NumOmpTasks ElapsedTime UsefulTime MPITime
    OMPLoadImbalance OMPSchedulingTime OMPSerializationTime""".split()

PLAIN = ['say "a", \\b', "two\nlines\r\t", "<&>]]>'", "%n%s", "größe 計算", " padded ",
         "x" * 399 + "1", "x" * 399 + "2"]
FORMULAS = ["=1+1", "+a", "-a", "@a", "'=b"]
ESCAPE = "\x1b[31mred"
# As Python passes the bytes 0xff and 0xfe, and as the machine formats show them.
INVALID = {"bad\udcff": "bad\ufffdff", "bad\udcfe": "bad\ufffdfe"}
HOSTILE = [*PLAIN, *FORMULAS, ESCAPE, *INVALID]
READ_BACK = {"Global", *PLAIN, *FORMULAS, ESCAPE, *INVALID.values()}


def write_all(talp, folder, name, names=HOSTILE, **options):
    monitored(talp, folder, f"--talp-summary=all --talp-output-file={name}", names, **options)
    return folder / name


@pytest.mark.quick
def test_json_keeps_hostile_names(talp, tmp_path):
    report = load_json(write_all(talp, tmp_path, "r.json", env={"NEST": 1}))
    assert set(report["Application"]) == set(report["Process"]) == READ_BACK
    paths = report["regionTree"]
    assert [row["name"] for row in paths] == [INVALID.get(name, name) for name in HOSTILE]
    assert [row["parent"] for row in paths[1:]] == [row["id"] for row in paths[:-1]]


@pytest.mark.quick
def test_xml_keeps_hostile_names(talp, tmp_path):
    root = ElementTree.parse(write_all(talp, tmp_path, "r.xml")).getroot()
    expected = READ_BACK - {ESCAPE} | {"\ufffd1b[31mred"}
    for tag in ("Application", "Process"):
        assert {region.findtext("name") for region in root.findall(tag)} == expected


@pytest.mark.quick
def test_csv_keeps_hostile_names_and_guards_formulas(talp, tmp_path):
    write_all(talp, tmp_path, "r.csv")
    expected = READ_BACK - set(FORMULAS) | {"'" + name for name in FORMULAS}
    assert {row["name"] for row in load_csv(tmp_path / "r-pop.csv")} == expected
    assert {row["Region"] for row in load_csv(tmp_path / "r-process.csv")} == expected
    assert all(load_csv(path) for path in tmp_path.iterdir())


@pytest.mark.quick
def test_text_shows_hostile_names_one_a_line(talp, tmp_path):
    text = write_all(talp, tmp_path, "r.txt").read_bytes().decode()
    names = set(re.findall(r"^### Name: +(.*)$", text, re.M))
    assert len(names) == len(READ_BACK)
    assert {"two\\nlines\\r\\t", "\\x1b[31mred", "bad\\xff", "%n%s", PLAIN[-1]} <= names
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", text)


def columns(line):
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in line)


@pytest.mark.quick
def test_summary_aligns_hostile_names_within_80_columns(talp, tmp_path):
    names = ["größe 計算", "two\nlines", ESCAPE, "bad\udcff", "%n", PLAIN[-1]]
    summary = monitored(talp, tmp_path, names=names).stderr
    assert max(map(columns, summary.splitlines())) <= 80
    table = re.search(r"^Region .*?(?=\n\n|\Z)", summary, re.M | re.S)[0].splitlines()
    (long_name,) = [line for line in table if "..." in line]
    assert long_name.endswith("x2")
    assert len(table) == 2 + len(names)
    assert len({columns(line) for line in table if line != long_name}) == 1
    assert "\x1b" not in summary and "\\x1b[31mred" in summary


@pytest.mark.quick
def test_json_has_dlbs_layout_first(talp, mpi, tmp_path):
    report = load_json(write_all(talp, tmp_path, "r.json", ["a"], mpi=mpi, before=mpi.launcher(2)))
    assert list(report)[:10] == ["dlbVersion", "timestamp", "resources", "Application", "node",
                                 "Process", "generator", "formatVersion", "unmeasured", "run"]
    assert "metadata" not in report, "TALP-Pages wants a gitCommit in it"
    assert report["dlbVersion"] == "3.5.0"
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", report["timestamp"])
    assert report["resources"] == {"numCpus": 2, "numNodes": 1, "numMpiRanks": 2}
    assert report["run"]["command"].endswith("regions a")

    whole = report["Application"]["Global"]
    assert list(whole)[:len(POP_COLUMNS) - 1] == POP_COLUMNS[1:]
    assert type(whole["elapsedTime"]) is int and type(whole["mpiLoadBalanceOut"]) is float
    assert whole["cycles"] == 0 and whole["ipc"] is None and report["unmeasured"]["counters"]
    assert whole["parallelEfficiency"] == pytest.approx(
        whole["usefulTime"] / (2 * whole["elapsedTime"]), rel=1e-12)
    assert [process["rank"] for process in report["Process"]["a"]] == [0, 1]


def test_node_records_group_the_processes(talp, mpich, tmp_path):
    launcher = mpich.launcher(4, nodes=2)
    report = load_json(write_all(talp, tmp_path, "r.json", [], mpi=mpich, before=launcher))
    assert [node["id"] for node in report["node"]] == ["0", "1"]
    processes = report["Process"]["Global"]
    for node, own in zip(report["node"], (processes[:2], processes[2:])):
        assert [entry["id"] for entry in node["process"]] == [entry["pid"] for entry in own]
        for key in ("usefulTime", "mpiTime"):
            assert node["nodeMax"][key] == max(entry[key] for entry in own)
            assert node["nodeAvg"][key] == pytest.approx((own[0][key] + own[1][key]) / 2, abs=1)


def test_several_record_types_split_a_csv(talp, mpi, tmp_path):
    write_all(talp, tmp_path, "r.csv", ["a"], mpi=mpi, before=mpi.launcher(2))
    pop, node, process, functions = (
        load_csv(tmp_path / f"r-{part}.csv") for part in ("pop", "node", "process", "mpiFunctions"))
    assert "r.csv" not in files_in(tmp_path)
    assert [list(rows[0]) for rows in (pop, node, process)] == [
        POP_COLUMNS, NODE_COLUMNS, PROCESS_COLUMNS]
    assert [(row["Region"], row["Rank"]) for row in process] == [
        ("Global", "0"), ("Global", "1"), ("a", "0"), ("a", "1")]
    assert [row["ProcessMPITime"] for row in node] == [row["MPITime"] for row in process[:2]]
    assert int(pop[0]["mpiTime"]) == sum(int(row["MPITime"]) for row in process[:2])
    assert {row["function"]: row["numMpiCalls"] for row in functions}["MPI_Barrier"] == "2"


@pytest.mark.parametrize("records, expected", [
    ("pop-metrics", POP_COLUMNS), ("node", NODE_COLUMNS), ("process", PROCESS_COLUMNS)])
def test_one_record_type_is_one_csv(talp, tmp_path, records, expected):
    monitored(talp, tmp_path, f"--talp-summary={records} --talp-output-file=r.csv")
    assert files_in(tmp_path) == ["r.csv"]
    assert [list(row) for row in load_csv(tmp_path / "r.csv")] == [expected]


def test_resources_survive_without_global_or_pop_records(talp, tmp_path):
    flags = "--talp-summary=process --talp-region-select=exclude:global --talp-output-file=r.json"
    monitored(talp, tmp_path, flags, ["a"])
    report = load_json(tmp_path / "r.json")
    assert report["resources"] == {"numCpus": 1, "numNodes": 1, "numMpiRanks": 0}
    assert "Application" not in report and list(report["Process"]) == ["a"]
    assert report["processInfo"]["pid"] == report["Process"]["a"][0]["pid"]


def test_numbers_have_a_point_in_a_decimal_comma_locale(talp, tmp_path):
    if not shutil.which("localedef") or not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("the sources of locales are not installed")
    run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"])
    german = {"LOCPATH": tmp_path, "LC_ALL": "de_DE"}
    for extension in ("json", "csv", "xml", "txt"):
        flags = f"--talp-print-summary --talp-output-file=r.{extension}"
        result = monitored(talp, tmp_path, flags, ["a"], env=german)
        assert result.stdout == "done,\n"
        assert re.search(r"Parallel efficiency +1\.00", result.stderr)
        assert not re.search(r"\d,\d", result.stderr)
    assert load_json(tmp_path / "r.json")["Application"]["a"]["mpiLoadBalance"] == 1
    assert load_csv(tmp_path / "r.csv")[0]["mpiLoadBalance"] == "1.0"
    assert ElementTree.parse(tmp_path / "r.xml").findtext("Application/mpiLoadBalance") == "1.0"
    assert not re.search(r"\d,\d", (tmp_path / "r.txt").read_text())


@pytest.mark.parametrize("flags, summary, blocks", [
    ("", True, False),
    ("--talp-summary=all", True, True),
    ("--talp-summary=none", False, False),
    ("--talp-output-file=r.json", False, False),
    ("--talp-summary=all --talp-output-file=r.json --talp-print-summary", True, False),
])
def test_what_goes_to_stderr(talp, tmp_path, flags, summary, blocks):
    result = monitored(talp, tmp_path, flags)
    assert result.stdout == "done.\n"
    assert result.stderr.count("Parallel efficiency") == summary
    assert ("### Process:" in result.stderr) == ("Extended Report Node" in result.stderr) == blocks
    assert summary or result.stderr == ""


def test_a_region_reports_itself(talp, tmp_path):
    result = monitored(talp, tmp_path, "--talp-summary=none", ["a\x1b"], env={"REPORT": 1})
    assert re.search(r"^### Name: +a\\x1b$", result.stderr, re.M)
    assert int(re.search(r"Elapsed time: +(\d+) ns", result.stderr)[1]) > 900_000


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_on_a_terminal(talp, no_color, coloured):
    ours, theirs = pty.openpty()
    subprocess.run(command(talp, ""), stdout=subprocess.DEVNULL, stderr=theirs, check=True,
                   timeout=TIME_LIMIT_S, env=environment({"TERM": "xterm", "NO_COLOR": no_color}))
    os.close(theirs)
    shown = b""
    while b"Parallel efficiency" not in shown:
        shown += os.read(ours, 65536)
    os.close(ours)
    assert (b"\x1b[" in shown) == coloured
