"""Reads regions from a JSON report, and the times that test programs took of themselves."""

import re

from harness import MS


def tree(report):
    """Each path of the region tree, as a tuple of names, with its row."""
    paths = []
    for row in report["regionTree"]:
        paths.append((paths[row["parent"]] if row["parent"] >= 0 else ()) + (row["name"],))
    return dict(zip(paths, report["regionTree"]))


def tree_calls(report):
    return {"/".join(path): row["numMeasurements"] for path, row in tree(report).items()}


def flat_calls(report):
    return {name: row["numMeasurements"] for name, row in report["Application"].items()
            if name != "Global"}


def warnings(result):
    return [line for line in result.stderr.splitlines() if "warning" in line.lower()]


def bounds(result):
    """From lines of `bounds LABEL LEAST MOST`, in milliseconds."""
    found = re.findall(r"^bounds (.+?) +([\d.]+) +([\d.]+)$", result.stdout, re.MULTILINE)
    return {label: (float(least), float(most)) for label, least, most in found}


def assert_within(ns, limits):
    """`limits` are milliseconds on a program's clock, read on both sides of talp's readings."""
    least, most = limits
    assert 0.99 * least - 0.1 <= ns / MS <= 1.01 * most + 0.1, f"{ns / MS} ms, not in {limits}"
