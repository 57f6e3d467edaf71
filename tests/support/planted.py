"""Finds the lines that comments mark in the programs of the findings' tests."""

from harness import PROGRAMS


def line_of(source, mark):
    lines = (PROGRAMS / "findings" / source).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1)
                 if line.endswith((f"/* {mark} */", f"! {mark}")))
    return number


def place_of(function, source, mark):
    return f"{function} ({source}:{line_of(source, mark)})"
