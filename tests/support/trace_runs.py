"""What the tests of traces share."""

import json

from harness import run


def record(talp, mpi, folder, command, ranks=2, flags=""):
    """Leaves the trace in folder/trace."""
    preload = talp.preload(f"--talp --talp-trace=trace {flags}")
    return run([*mpi.launcher(ranks), *preload, *command], cwd=folder)


def cases(talp, mpi):
    return talp.compile("trace/cases.c", mpi=mpi, link=True)


def report(talp, folder):
    return json.loads(run([talp.talp_report, "--format=json", folder / "trace"]).stdout)


def warnings_of(document):
    return " ".join(row["message"] for row in document["warnings"])


def timeline(talp, folder, *options):
    text = run([talp.talp_report, "timeline", *options, folder / "trace"]).stdout
    return json.loads(text)["traceEvents"]


def span_ns(event):
    start = round(event["ts"] * 1000)
    return start, start + round(event.get("dur", 0) * 1000)


def arrows(events):
    """Each message's two ends, checked to point forwards and to lie within MPI calls."""
    tails = {event["id"]: event for event in events if event["ph"] == "s"}
    heads = {event["id"]: event for event in events if event["ph"] == "f"}
    assert tails.keys() == heads.keys()
    calls = [event for event in events if event.get("cat") == "mpi"]
    starts = {(call["tid"], span_ns(call)[0]) for call in calls}
    ends = {(call["tid"], span_ns(call)[1] - 1) for call in calls}
    for key, tail in tails.items():
        assert tail["ts"] < heads[key]["ts"]
        assert (tail["tid"], span_ns(tail)[0]) in starts
        assert (heads[key]["tid"], span_ns(heads[key])[0]) in ends
    return [(tails[key], heads[key]) for key in sorted(tails)]


def check_nesting(events):
    for track in {event["tid"] for event in events}:
        spans = [span_ns(event) for event in events if event["ph"] == "X" and event["tid"] == track]
        open_until = []
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            while open_until and open_until[-1] <= start:
                open_until.pop()
            assert not open_until or end <= open_until[-1]
            open_until.append(end)
