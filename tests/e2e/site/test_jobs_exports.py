"""talp-report jobs for Prometheus and InfluxDB, through the real servers."""

import re
import subprocess
import time

import pytest

import monitoring
from harness import CHECKOUT, run
from spool_files import DAY, HOUR, NEW_YEAR, SECOND, Spool, allocation, record

pytestmark = pytest.mark.shares_cpus

# The reader keeps 512 bytes of a text, so the last ends within a character.
TEXTS = ["a,b c=d", 'say "no"', '"', "a\\b", "end\\", "x\\,y", "two\\\\", "two\nlines 1", "cr\r\t",
         " edge ", "#hash", "{x}", "größe 日本", 'x"} 1\ntalp_site_jobs 9', "a" + "é" * 300]
CUT = "a" + "é" * 255 + "\ufffdc3"


@pytest.fixture
def spool(talp, tmp_path):
    return Spool(talp.talp_report, tmp_path)


def recently(seconds):
    """The `begin` of a job of an hour that ended so long ago."""
    return int(time.time()) - NEW_YEAR - 3600 - seconds


def documented(word, spool, places):
    """Runs the manual's script with this word, with the test's places for the site's."""
    manual = (CHECKOUT / "doc/reference/jobs.md").read_text()
    (script,) = [text for text in re.findall(r"```sh\n(.*?)```", manual, re.S) if word in text]
    for theirs, ours in {"/shared/talp": spool.path, "talp-report": spool.program,
                         **places}.items():
        assert theirs in script
        script = script.replace(theirs, str(ours))
    assert run(["sh", "-ec", script],
               {"XDG_CACHE_HOME": str(spool.cache), "no_proxy": "*"}).stderr == ""


def documented_queries(language):
    manual = (CHECKOUT / "doc/reference/jobs.md").read_text()
    return re.search(rf"```{language}\n(.*?)```", manual, re.S)[1].splitlines()


def samples(spool, *words):
    lines = spool.text("--format=prometheus", *words).split("\n")[:-1]
    pairs = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
    assert len(dict(pairs)) == len(pairs)
    return {series: float(value) for series, value in pairs}


@monitoring.needs("prometheus", "promtool", "prometheus-node-exporter")
def test_prometheus_gives_back_sums_and_names(spool, tmp_path):
    begin = recently(60)
    spool.add(record(1, 16, begin=begin, shares={"fileIo": 0.25, "spinning": None}))
    spool.add(allocation(2, 8, begin=begin, account="static"))
    spool.add(record(3, 1000, begin=begin - 2 * DAY))
    for number, text in enumerate([*TEXTS, "", "(other)", "(unknown)"]):
        spool.add(record(10 + number, 2, begin=begin, shares={"blocked": 0.5}, program=text,
                         account="odd"))
    textfiles = tmp_path / "textfiles"
    textfiles.mkdir()
    documented("--format prometheus", spool, {"/var/lib/prometheus/node-exporter": textfiles})
    (written,) = textfiles.iterdir()
    lint = subprocess.run(["promtool", "check", "metrics"], input=written.read_bytes(),
                          capture_output=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, b"")

    with monitoring.prometheus(tmp_path, textfiles) as server:
        server.wait_for(lambda: server.query("node_textfile_scrape_error"))
        assert server.value("node_textfile_scrape_error") == 0
        assert len(server.query('{__name__=~"talp_.*"}')) == len(samples(spool, "--since=1d"))
        assert server.value("talp_site_jobs") == 20
        assert server.value("talp_site_last_job_end_timestamp_seconds") == NEW_YEAR + begin + 3600
        assert server.values("talp_site_wasted_cpu_seconds / 3600 > 0", "cause") == {
            "fileIo": 4, "blocked": 18}
        assert server.values("talp_account_held_cpu_seconds / 3600", "account") == {
            "physics": 16, "static": 8, "odd": 36}
        assert server.values("talp_account_efficiency_ratio", "account") == {
            "physics": 0.75, "odd": 0.5}
        assert server.values("talp_size_jobs", "size") == {"2": 18, "8": 1, "16": 1}
        for key in "site", "user", "account", "program", "partition", "cluster", "size":
            assert sum(server.value(f"sum(talp_{key}_{part}_cpu_seconds)")
                       for part in ("computing", "wasted", "unmeasured")) == 60 * 3600

        assert server.values('{account="static"}', "__name__") == {
            "talp_account_jobs": 1, "talp_account_held_cpu_seconds": 8 * 3600,
            "talp_account_unmeasured_cpu_seconds": 8 * 3600}
        assert server.values('talp_account_wasted_cpu_seconds{cause="spinning"}', "account") == {
            "odd": 0}
        changed = {"cr\r\t": "cr\ufffd0d\ufffd09", TEXTS[-1]: CUT}
        assert server.values("talp_program_jobs", "program") == {
            "solver": 1, "(unknown)": 2, "(other)": 2,
            **{changed.get(text, text): 1 for text in TEXTS}}
        for query in documented_queries("promql"):
            assert server.query(query), query


def test_prometheus_has_a_bounded_number_of_series(spool):
    def add(numbers):
        for number in numbers:
            spool.add(record(number, shares={"fileIo": number / 100}, program=f"p{number}",
                             account=f"a{number}", partition=f"q{number}", cluster=f"c{number}"))
        return samples(spool)

    few, many = add(range(1, 31)), add(range(31, 91))
    assert len(few) == len(many)
    assert many['talp_program_jobs{program="(other)"}'] == 70
    assert {key: value for key, value in samples(spool, "--by=program", "--top=1").items()
            if "_jobs" in key} == {"talp_site_jobs": 90, 'talp_program_jobs{program="p90"}': 1,
                                   'talp_program_jobs{program="(other)"}': 89}
    assert sum("talp_program_jobs" in key for key in samples(spool, "--top=0")) == 90


def test_prometheus_gets_no_counter_since_sums_can_fall(spool):
    old = spool.add(record(1))
    assert samples(spool)["talp_site_jobs"] == 1
    assert set(re.findall(r"# TYPE \S+ (\w+)", spool.text("--format=prometheus"))) == {"gauge"}
    old.unlink()
    assert samples(spool) == {"talp_site_jobs": 0, "talp_site_held_cpu_seconds": 0,
                              "talp_site_unmeasured_cpu_seconds": 0, "talp_site_skipped_files": 0}
    old.write_text("{")
    assert "\ntalp_site_skipped_files 1\n" in spool.run("--format=prometheus").stdout


def test_names_that_are_written_alike_make_one_series(spool):
    spool.add(record(1, program="a\r"))
    spool.add(record(2, program="a\ufffd0d"))
    found = samples(spool)
    assert found['talp_program_jobs{program="a\ufffd0d"}'] == 1
    assert found['talp_program_jobs{program="(other)"}'] == 1


@pytest.fixture(scope="module")
def influx_server(tmp_path_factory):
    with monitoring.influxdb(tmp_path_factory.mktemp("influxdb")) as server:
        yield server


@pytest.fixture
def influx(influx_server):
    influx_server.query("DROP DATABASE talp")
    influx_server.query("CREATE DATABASE talp")
    return influx_server


def stored(influx, spool, *words):
    influx.write(spool.text("--format=influx", *words))
    return influx.query("SELECT * FROM talp_job")


@monitoring.needs("influxd")
def test_influxdb_gives_back_what_json_has(spool, influx):
    spool.add(record(1, 16, shares={"fileIo": 0.25, "spinning": None}, peakMemory=2**30))
    spool.add(allocation(1, 32))
    spool.add(record(2, 10**6, 10**5, shares={"mpiCommunication": 0.5}))
    spool.add(allocation(3, 8, begin=3 * DAY))
    first, huge, unmeasured = stored(influx, spool)
    for point, job in zip([huge, first], spool.jobs()):
        assert point.pop("time") // SECOND == job["endTime"]
        job.update(job.pop("bill"))
        assert point == {key: value for key, value in job.items() if value is not None}
    assert (first["fileIo"], first["unusedCpus"], huge["cpuTime"]) == (4 * HOUR, 16 * HOUR, 1e20)
    assert "spinning" not in first
    assert (unmeasured["unknown"], unmeasured["verdict"]) == (8 * HOUR, "unknown")
    assert not {"wastedCpuTime", "efficiency", "computing", "unusedCpus", "outsideStepsCpuTime",
                "program"} & set(unmeasured)


@monitoring.needs("influxd")
def test_influxdb_gives_back_users_texts(spool, influx):
    for number, text in enumerate([*TEXTS, ""]):
        spool.add(record(number, name=text, program=text, account=text))
    points = stored(influx, spool)
    in_fields = {"two\nlines 1": "two\ufffd0alines 1", "cr\r\t": "cr\ufffd0d\ufffd09",
                 TEXTS[-2]: 'x"} 1\ufffd0atalp_site_jobs 9', TEXTS[-1]: CUT}
    in_tags = {**in_fields, "end\\": "end\ufffd5c", "x\\,y": "x\ufffd5c,y",
               "two\\\\": "two\ufffd5c\ufffd5c"}
    assert [point.get("name") for point in points] == [
        *(in_fields.get(text, text) for text in TEXTS), None]
    for tag in "program", "account":
        assert [point.get(tag) for point in points] == [
            *(in_tags.get(text, text) for text in TEXTS), None]
    assert {point["cpuTime"] for point in points} == {4 * HOUR}


@monitoring.needs("influxd")
def test_jobs_of_one_second_are_each_stored_once(spool, influx):
    for id in [*range(200), 10**9 + 5, "7.server", "8.server", None, None]:
        spool.add(record(id))
    assert len(stored(influx, spool)) == 205
    spool.add(record(1000))
    spool.add(record("6.server", begin=-DAY))
    assert len(stored(influx, spool, "--since=2026-01-01")) == 206
    points = stored(influx, spool)
    assert (len(points), sum(point["cpuTime"] for point in points)) == (207, 207 * 4 * HOUR)


@monitoring.needs("influxd", "curl")
def test_cron_stores_a_job_when_it_has_ended(spool, influx):
    def held():
        documented("--format influx", spool, {"localhost:8086": influx.address})
        return sorted((point["id"], point["cpuTime"] / HOUR)
                      for point in influx.query("SELECT * FROM talp_job"))

    begin = recently(DAY)
    assert held() == []
    spool.add(allocation(1, begin=begin))
    spool.add(record(2, begin=begin))  # between two steps
    spool.add(record(3, begin=begin - 7 * DAY))  # its epilog never ran
    spool.add(record(4, begin=begin, cluster="without an epilog"))
    running = spool.add(record(5, begin=begin, cluster="without an epilog", state="running"))
    assert held() == [("1", 4), ("3", 4), ("4", 4)]
    assert "may not have ended: 2 jobs\n" in spool.text("--format=influx")

    spool.add(record(2, begin=begin + 3600, step="1"))
    spool.add(allocation(2, seconds=7200, begin=begin))
    spool.replace(running, record(5, seconds=7200, begin=begin, cluster="without an epilog"))
    assert held() == [("1", 4), ("2", 8), ("3", 4), ("4", 4), ("5", 8)]
    for query in documented_queries("influxql"):
        assert influx.query(query), query


@pytest.mark.quick
@pytest.mark.parametrize("words, complaint", [
    ("prometheus --job=1", "does not go with"), ("prometheus --worse", "does not go with"),
    ("prometheus --by=day", "use --since"), ("influx --by=user", "does not go with"),
    ("influx --top=3", "does not go with"), ("influx --job=1", "does not go with"),
])
def test_questions_that_a_format_cannot_answer(spool, words, complaint):
    result = spool.run("--format", *words.split(), status=2)
    assert complaint in result.stderr and result.stdout == ""
