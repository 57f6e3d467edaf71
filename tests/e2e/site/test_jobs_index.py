"""The index of talp-report jobs: it follows the spool, survives damage, and leaks nothing."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import time
from pathlib import Path

import pytest

from harness import CHECKOUT, finish, start
from spool_files import (ALICE, BOB, CAROL, DAY, HOUR, STAFF, Spool, allocation, hours, needs_root,
                         public_spool, record)

pytestmark = pytest.mark.shares_cpus


@pytest.fixture
def spool(talp, tmp_path):
    return Spool(talp.talp_report, tmp_path)


@pytest.fixture
def site(talp):
    with public_spool(talp) as spool:
        spool.add(record(1, shares={"fileIo": 0.5}, user="bob"), owner=ALICE)
        spool.add(record(2, shares={"fileIo": 0.25}), owner=BOB)
        yield spool


def sql(spool, statement):
    with contextlib.closing(sqlite3.connect(spool.json("--top=1")["index"])) as index, index:
        return index.execute(statement).fetchall()


def follow_changes(spool, *words):
    """Adds, replaces and removes records, on the first day."""
    first = spool.add(record("a", program="new"))
    assert hours(spool.job(*words)) == {"computing": 4}
    spool.replace(first, record("a", program="new", shares={"fileIo": 0.25}))
    assert hours(spool.job(*words)) == {"computing": 3, "fileIo": 1}
    held = spool.add(allocation("a", 8))
    assert hours(spool.job(*words)) == {"computing": 3, "fileIo": 1, "unusedCpus": 4}
    held.unlink()
    assert hours(spool.job(*words)) == {"computing": 3, "fileIo": 1}
    spool.replace(first, record("b", program="new"))
    assert spool.ids(*words) == ["b"]
    shutil.rmtree(first.parent)
    assert spool.ids(*words) == []


def test_it_follows_the_spool(spool):
    follow_changes(spool)
    assert sql(spool, "SELECT (SELECT count(*) FROM files) + (SELECT count(*) FROM records)") == [
        (0,)]


def test_a_large_index_follows_it_too(spool):
    content = json.dumps(record("ID", begin=DAY))
    folder = spool.add(record(0, begin=DAY)).parent
    for id in range(1, 10_002):
        (folder / f"{id}.0.json").write_text(content.replace("ID", str(id)))
    late = folder / "late.0.json"
    late.write_text(content[:100])
    spool.day()
    time.sleep(3.1)  # a folder that has just changed is not trusted
    assert "skipped" in spool.run("--top=1").stderr
    late.write_text(content)
    assert spool.json("--top=1")["total"]["numJobs"] == 10_003
    assert sql(spool, "SELECT count(stamp) FROM folders") == [(2,)]
    follow_changes(spool, "--program=new")


def test_known_records_are_not_read_again(spool):
    spool.add(record(1))
    sql(spool, "UPDATE jobs SET program = 'from the index'")
    spool.add(record(2, shares={"fileIo": 0.5}))
    assert [job["program"] for job in spool.jobs()] == ["solver", "from the index"]


def test_the_manual_has_the_schema_and_its_queries_work(spool):
    spool.add(record(1, shares={"fileIo": 0.5}))
    manual = (CHECKOUT / "doc/reference/jobs.md").read_text()
    (version,), = sql(spool, "PRAGMA user_version")
    assert f"`PRAGMA user_version` is {version}" in manual
    bill = (CHECKOUT / "doc/reference/job.md").read_text()
    for table in "jobs", "records":
        for _, column, *_ in sql(spool, f"PRAGMA table_info({table})"):
            assert f"`{column}`" in manual + bill
    queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert queries and all(sql(spool, query) for query in queries)
    assert sql(spool, "SELECT wastedCpuTime, fileIo, mainCause FROM jobs") == [
        (2 * HOUR, 2 * HOUR, "fileIo")]


def overwrite(path, start, text):
    with open(path, "r+b") as file:
        file.seek(start)
        file.write(text * ((path.stat().st_size - start) // len(text)))


def overwrite_jobs(spool, path):
    (page,), = sql(spool, "SELECT rootpage FROM sqlite_master WHERE name = 'jobs'")
    (size,), = sql(spool, "PRAGMA page_size")
    with open(path, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


DAMAGES = {
    "no database": lambda spool, path: overwrite(path, 0, b"text"),
    "all but the header": lambda spool, path: overwrite(path, 100, b"\xff"),
    "only the jobs": overwrite_jobs,
    "cut short": lambda spool, path: os.truncate(path, 5000),
    "a table is gone": lambda spool, path: sql(spool, "DROP TABLE jobs"),
    "another version": lambda spool, path: (sql(spool, "DELETE FROM jobs"),
                                            sql(spool, "PRAGMA user_version = 99")),
    "an older talp": lambda spool, path: (sql(spool, "DELETE FROM jobs"),
                                          sql(spool, "UPDATE about SET generator = 'older'")),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_index_is_built_again(spool, damage):
    spool.add(record(1))
    before = spool.json()
    DAMAGES[damage](spool, Path(before["index"]))
    assert spool.json() == before
    assert sql(spool, "PRAGMA integrity_check") == [("ok",)]


def test_calls_at_the_same_time(spool):
    for id in range(300):
        spool.add(record(id))
    calls = [start(spool.command("--format=json", "--top=1")) for _ in range(6)]
    answers = [json.loads(finish(call).stdout) for call in calls]
    assert all(answer["index"] and answer["total"]["numJobs"] == 300 for answer in answers)


def test_a_stalled_reader_of_the_output_blocks_nobody(spool):
    for id in range(300):
        spool.add(record(id))
    stalled = start(spool.command("--format=json"))
    assert os.read(stalled.stdout.fileno(), 1) == b"{"
    spool.add(record(300))
    assert len(spool.jobs()) == 301
    assert len(json.loads("{" + finish(stalled).stdout)["jobs"]) == 300


def test_the_index_is_private_and_the_spool_untouched(spool):
    spool.add(record(1))
    files = sorted(spool.path.rglob("*"))
    index = Path(spool.json()["index"])
    assert index.parent == spool.cache / "talp"
    assert (index.stat().st_mode & 0o777, index.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert sorted(spool.path.rglob("*")) == files


def assert_no_index(spool, why, **who):
    result = spool.run("--format=json", **who)
    assert why in result.stderr
    answer = json.loads(result.stdout)
    assert answer["index"] is None and answer["jobs"]


def test_no_index_is_used_where_others_could_plant_one(spool, tmp_path):
    spool.add(record(1))
    index = Path(spool.json()["index"])
    for folder, mode in (index.parent, 0o1777), (spool.cache, 0o777):
        folder.chmod(mode)
        assert_no_index(spool, "other users can write to it")
        folder.chmod(0o700)
    victim = tmp_path / "victim"
    victim.write_text("kept")
    index.unlink()
    index.symlink_to(victim)
    assert_no_index(spool, "symbolic links")
    assert victim.read_text() == "kept"


@needs_root
def test_root_leaves_a_users_cache_alone(site):
    theirs = Path(site.json(user=ALICE)["index"]).parents[1]
    assert_no_index(site, "belongs to another user", cache=theirs)
    assert_no_index(site, "belongs to another user", cache=theirs / "new")
    assert not (theirs / "new").exists()
    assert_no_index(site, "Permission denied", cache=site.path, user=ALICE)


@needs_root
def test_a_record_belongs_to_the_owner_of_its_file(site):
    site.add(allocation(1, 1000), owner=BOB)
    assert [(group["name"], group["numJobs"], group["wastedCpuTime"] / HOUR)
            for group in site.json("--by=user")["groups"]] == [(str(ALICE), 1, 2), (str(BOB), 2, 1)]
    assert site.ids("--user", ALICE) == ["1"]


@needs_root
def test_users_see_only_their_own_and_staff_all(site):
    site.add(record(3), owner=BOB).chmod(0o644)
    os.mkfifo(site.day() / "4.fifo.json")
    (site.day() / "5.saved.partial").mkdir(mode=0o750)
    (site.day() / "6.link.json").symlink_to("nowhere")
    assert site.ids(user=ALICE) == ["1"]
    assert site.ids(user=CAROL) == []
    assert "no record of job 2" in site.run("--job=2", user=ALICE, status=2).stderr

    def seen(**who):
        return [job["id"] for job in json.loads(site.run("--format=json", **who).stdout)["jobs"]]

    assert seen(user=CAROL, groups=[STAFF]) == ["1", "2", "3"]
    assert seen(user=CAROL) == []
