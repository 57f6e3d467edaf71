"""Runs real applications bare and under talp-run, and compares their results."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from applications import APPLICATIONS, compare


def is_same(name: str, build: Path) -> bool:
    """Prints one line. The files stay in the build folder, with the details of a failure."""
    application = APPLICATIONS[name]
    folder = build / "apps" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        assert not application.missing, f"not installed: {', '.join(application.missing)}"
        verdict = compare(application, folder, build / "src/run/talp-run",
                          build / "src/report/talp-report")
    except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
        (folder / "failure.txt").write_text(f"{error}\n", errors="surrogateescape")
        cause = str(error).partition("\n")[0].rpartition("]")[2].strip("' ")
        print(f"{name:16} FAILED  {cause}; see {folder / 'failure.txt'}", flush=True)
        return False
    print(f"{name:16} same    {verdict}", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run apps", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(APPLICATIONS))
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in APPLICATIONS:
            parser.error(f"{name} is none of {', '.join(APPLICATIONS)}")
    same = [is_same(name, arguments.build.resolve()) for name in arguments.names or APPLICATIONS]
    return 0 if all(same) else 1


if __name__ == "__main__":
    sys.exit(main())
