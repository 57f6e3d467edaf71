"""Runs real applications bare and under talp-run. Their results must be the same, talp's times must
agree with their own timers, /usr/bin/time and perf, and its first finding must be the true one.
The last two need an idle machine. perf also shows what talp cost."""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, List, Optional

from applications import APPLICATIONS, REPORT, compare
from harness import run
from perf_profile import Cost, cost_of, read_samples, record_words
from truths import TRUTHS, first_finding
from witnesses import LIMIT, Agreement, time_words, why_perf_cannot_run, with_perf, with_time

WITNESSES = ("own", "time", "perf")
ROW = "{:16} {:6} {:>5} {:>5} {:>5} {:>14} {:>8}  {}"


def describe(each: Agreement) -> str:
    return f"{each.witness} has {each.what} at {each.theirs:.1%}, and talp at {each.ours:.1%}"


def print_row(name: str, report: Any, agreements: List[Agreement], errors: List[str],
              cost: Optional[Cost]) -> None:
    gaps = [max((100 * each.gap for each in agreements if each.witness == witness), default=None)
            for witness in WITNESSES]
    first = first_finding(report)
    found = " ".join(filter(None, [f"{report['diagnosis']['verdict']}", first.get("kind"),
                                   first.get("function")]))
    costs = ((f"{cost.share():.2%} ± {cost.error:.2%}", f"{1e3 * cost.fixed_s:.0f} ms") if cost
             else ("-", "-"))
    print(ROW.format(name, "FAILED" if errors else "ok",
                     *("-" if gap is None else f"{gap:.1f}" for gap in gaps), *costs, found))
    by_chance = [f"{describe(each)}, which {each.samples} samples allow" for each in agreements
                 if each.holds and each.gap > LIMIT]
    for line in errors + by_chance:
        print(f"    {line}")


def check(name: str, build: Path, folder: Path, has_perf: bool) -> bool:
    application, truth = APPLICATIONS[name], TRUTHS[name]
    assert not application.missing, f"not installed: {', '.join(application.missing)}"
    talp_report = build / "src/report/talp-report"
    output = compare(application, folder, [*time_words(folder), build / "src/run/talp-run"],
                     talp_report, record_words(folder) if has_perf else ())
    monitored = folder / "monitored"
    report = json.loads(run([talp_report, "--format", "json", monitored / REPORT]).stdout)
    samples = list(read_samples(folder)) if has_perf else []
    agreements = [*truth.timers(monitored, output, report), *with_time(folder, report),
                  *(with_perf(samples, report) if has_perf else ())]
    (folder / "agreements.txt").write_text("".join(f"{describe(each)}\n" for each in agreements))
    errors = truth.errors(report) + [describe(each) for each in agreements if not each.holds]
    print_row(name, report, agreements, errors, cost_of(samples, report) if has_perf else None)
    return not errors


def passes(name: str, build: Path, has_perf: bool) -> bool:
    """The files stay in the build folder, with every figure and the details of a failure."""
    folder = build / "apps" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        return check(name, build, folder, has_perf)
    except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
        (folder / "failure.txt").write_text(f"{error}\n", errors="surrogateescape")
        cause = str(error).partition("\n")[0].rpartition("]")[2].strip("' ")
        print(f"{name:16} FAILED {cause}; see {folder / 'failure.txt'}")
        return False
    finally:
        sys.stdout.flush()


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run apps", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(APPLICATIONS))
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in APPLICATIONS:
            parser.error(f"{name} is none of {', '.join(APPLICATIONS)}")
    build = arguments.build.resolve()
    (build / "apps").mkdir(exist_ok=True)
    why_not = why_perf_cannot_run(build / "apps")
    if why_not:
        print(f"The comparison with perf is skipped: {why_not}.")
    print("The greatest gap, in points, between talp and each witness. Then talp's share\n"
          "of the CPU time while the job runs, and the CPU time of its start and report:")
    print(ROW.format("", "", *WITNESSES, "running", "fixed", "verdict and first finding"),
          flush=True)
    results = [passes(name, build, not why_not) for name in arguments.names or APPLICATIONS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
