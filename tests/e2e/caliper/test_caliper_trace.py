"""The config event-trace."""

from collections import Counter

import pytest

from caliper_files import Cali
from caliper_runs import script, slept, warnings_in

TRACE = "event-trace(output=t.cali)"


@pytest.mark.quick
def test_a_record_holds_the_path_and_the_attributes_before_its_event(talp, tmp_path):
    result = script(talp, tmp_path, "begin:a sleep:5 end:a loop:1", f"{TRACE},event.timestamps")
    trace = Cali(tmp_path / "t.cali")
    assert trace.events() == [
        ("begin#region", "a"), ("end#region", "a"), ("begin#loop", "loop"),
        ("begin#iteration#loop", 0), ("begin#region", "body"), ("end#region", "body"),
        ("end#iteration#loop", 0), ("end#loop", "loop")]
    records = trace.records
    assert ["/".join(record["path"]) for record in records] == [
        "", "a", "", "loop", "loop", "loop/body", "loop", "loop"]
    assert [at for at, record in enumerate(records) if "iteration#loop" in record] == [4, 5, 6]
    assert [at for at, record in enumerate(records) if "region.count" in record] == [1, 5, 6, 7]
    assert records[1]["time.duration"] >= slept(result.stdout)[0] * 0.999
    for before, record in zip(records, records[1:]):
        assert record["time.duration.ns"] == record["time.offset.ns"] - before["time.offset.ns"]
        assert record["time.duration"] == pytest.approx(record["time.duration.ns"] / 1e9)
    assert trace.globals["cali.channel"] == "event-trace"


@pytest.mark.quick
def test_attributes_are_stacks_of_values(talp, tmp_path):
    steps = ("begin_text:a,b begin_int:7 begin_text:c set_text:d misfit:x end_attribute:number "
             "end_attribute:text end_attribute:number end_attribute:text end_attribute:text")
    result = script(talp, tmp_path, steps, TRACE)
    trace = Cali(tmp_path / "t.cali")
    assert trace.events() == [
        ("begin#text", "a,b"), ("begin#number", 7), ("begin#text", "c"), ("set#text", "d"),
        ("end#text", "d"), ("end#number", 7), ("end#text", "a,b")]
    assert [record.get("text") for record in trace.records] == [
        None, "a,b", "a,b", "c", "d", "a,b", "a,b"]
    (warning,) = warnings_in(result)
    assert "'number' is of type int" in warning


def test_each_trace_has_its_own_stretches_and_options(talp, tmp_path):
    steps = (f"add:{TRACE} begin:a end:a start begin:b write:100 read:20 end:b stop flush "
             "begin:c end:c start begin:d end:d flush begin:e end:e")
    script(talp, tmp_path, steps, "event-trace(output=all.cali,trace.io)")
    part, whole = Cali(tmp_path / "t.cali"), Cali(tmp_path / "all.cali")
    assert "".join(name for _, name in part.events()) == "bbdd" and len(part.records) == 4
    assert "".join(name for _, name in whole.events()) == "aabbccddee"
    assert [(record["path"], record["io.bytes.read"], record["io.bytes.written"])
            for record in whole.records if "io.bytes.read" in record and record["path"]] == [
        (("b",), 20, 100)]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["all.cali", "t.cali"]


def test_every_event_of_every_thread_arrives_in_order(talp, tmp_path):
    script(talp, tmp_path, "threads:1000 threads:1000", TRACE)
    records = Cali(tmp_path / "t.cali").records
    assert list(Counter(record["pthread.id"] for record in records).values()) == [4002] * 6
    for thread in {record["pthread.id"] for record in records}:
        assert [record["iteration#loop"] for record in records if record["pthread.id"] == thread
                and "event.end#region" in record] == list(range(1000))


def test_memory_does_not_grow_with_the_events(talp, tmp_path):
    steps = "add:event-trace(output=/dev/null) start loop:1000 flush peak loop:100000 flush peak"
    few, many = map(int, script(talp, tmp_path, steps).stdout.split())
    assert many - few < 1_000_000  # the events take 19 MB


def test_cali_flush_saves_the_trace_so_far(talp, tmp_path):
    script(talp, tmp_path, "begin:a cali_flush end:a quit", TRACE)
    assert Cali(tmp_path / "t.cali").events() == [("begin#region", "a")]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["t.cali", "talp.partial"]


def test_a_full_disk_ends_the_trace_and_not_the_program(talp, tmp_path):
    result = script(talp, tmp_path, "limit:200000 loop:5000", "event-trace(output=stdout)")
    (warning,) = warnings_in(result)
    assert "File too large" in warning
    (tmp_path / "t.cali").write_text(result.stdout)
    trace = Cali(tmp_path / "t.cali")
    assert 1000 < len(trace.records) < 20000 and "talp.trace.cut.short" in trace.globals


def test_a_descriptor_that_the_program_took_over_is_left_alone(talp, tmp_path):
    result = script(talp, tmp_path, "begin:a loop:5000 reuse:own loop:5000 end:a", TRACE)
    assert (tmp_path / "own").read_bytes() == b"" and "closed its file" in result.stderr
