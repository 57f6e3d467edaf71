"""Process records of jobs that have too many for the first rank to hold."""

import csv
import os
import re
from xml.etree import ElementTree

import pytest

from harness import load_json, run

pytestmark = pytest.mark.shares_cpus

RANKS = 3
REGIONS = 6000  # enough for a spool file


def expected_records():
    """(region, rank, visits) in the order of the files."""
    return sorted([("Global", rank, 1) for rank in range(RANKS)] + [
        (f"region {number}", rank, number % 3 + 1)
        for rank in range(RANKS) for number in range(REGIONS) if number % (rank + 2)])


def run_job(talp, mpi, folder, flags):
    program = talp.compile("many_regions.c", mpi=mpi, link=True)
    nodes = 2 if mpi.name == "mpich" else 1
    return run([*mpi.launcher(RANKS, nodes), "env", f"DLB_ARGS=--talp {flags}",
                program, REGIONS], cwd=folder)


def from_json(path):
    return [(name, record["rank"], record["numMeasurements"])
            for name, records in load_json(path)["Process"].items() for record in records]


def from_xml(path):
    return [(region.findtext("name"), int(record.findtext("rank")),
             int(record.findtext("numMeasurements")))
            for region in ElementTree.parse(path).getroot().findall("Process")
            for record in region.findall("process")]


def from_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return [(row["Region"], int(row["Rank"]), int(row["NumMeasurements"]))
                for row in csv.DictReader(file)]


def from_text(text):
    found = re.findall(r"### Name: +(.*)\n### Process:.*\n### Rank: +(\d+)", text)
    return [(name, int(rank)) for name, rank in found]


def test_json_has_every_record_in_order_and_nothing_is_left_beside_it(talp, mpi, tmp_path):
    run_job(talp, mpi, tmp_path, "--talp-summary=all --talp-output-file=new/report.json")
    assert from_json(tmp_path / "new/report.json") == expected_records()
    assert os.listdir(tmp_path / "new") == ["report.json"]


@pytest.mark.parametrize("name, read", [("report.xml", from_xml), ("report.csv", from_csv)])
def test_other_formats(talp, openmpi, tmp_path, name, read):
    run_job(talp, openmpi, tmp_path, f"--talp-summary=process --talp-output-file={name}")
    assert read(tmp_path / name) == expected_records()


def test_records_on_stderr(talp, openmpi, tmp_path):
    result = run_job(talp, openmpi, tmp_path, "--talp-summary=process")
    assert from_text(result.stderr) == [record[:2] for record in expected_records()]


def test_node_records_alone(talp, mpich, tmp_path):
    run_job(talp, mpich, tmp_path, "--talp-summary=node --talp-output-file=report.json")
    report = load_json(tmp_path / "report.json")
    assert [len(node["process"]) for node in report["node"]] == [2, 1]
    assert all(node["nodeAvg"]["usefulTime"] > 0 for node in report["node"])


def test_job_ends_with_its_summary_if_no_file_can_be_made(talp, openmpi, tmp_path):
    (tmp_path / "file").touch()
    result = run_job(talp, openmpi, tmp_path,
                     "--talp-summary=all --talp-output-file=file/report.json")
    assert "report.json: Not a directory" in result.stderr
    assert "TALP report" in result.stderr


def test_job_ends_if_nobody_reads_the_pipe(talp, openmpi, tmp_path):
    os.mkfifo(tmp_path / "report.json")
    reader = os.open(tmp_path / "report.json", os.O_RDONLY | os.O_NONBLOCK)
    result = run_job(talp, openmpi, tmp_path, "--talp-summary=all --talp-output-file=report.json")
    os.close(reader)
    assert "Timed out waiting for a reader" in result.stderr
    assert "TALP report" in result.stderr
