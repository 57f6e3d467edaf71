"""Writes the table of flags of src/options/flags.c between the marker lines of the manuals."""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
GENERATED = re.compile(r"(Begin flags[^\n]*\n).*?(^[^\n]*End flags)", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Flag:
    section: str  # the heading that begins here, if any
    synopsis: str
    default: str
    help: str

    @property
    def description(self) -> str:
        return f"{self.help} Default: `{self.default}`." if self.default else self.help


def markdown(flag: Flag) -> str:
    heading = f"\n### {flag.section}\n\n| Flag | Meaning |\n|---|---|\n" if flag.section else ""
    return f"{heading}| `{flag.synopsis}` | {flag.description} |\n"


def roff_text(text: str) -> str:
    def bold(literal: re.Match[str]) -> str:
        return r"\fB" + literal[1].replace("-", r"\-") + r"\fP"

    return r"\&" + re.sub(r"`(.*?)`", bold, text.replace("\\", r"\e"))


def roff(flag: Flag) -> str:
    heading = f".SS {flag.section}\n" if flag.section else ""
    return f"{heading}.TP\n{roff_text(f'`{flag.synopsis}`')}\n{roff_text(flag.description)}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--check", action="store_true", help="change nothing; exit 1 if stale")
    arguments = parser.parse_args()
    table = subprocess.check_output([arguments.build / "src/run/print-flags"], text=True)
    flags = [Flag(*line.split("\t")) for line in table.splitlines()]
    manuals = {
        "doc/reference/options.md": "".join(map(markdown, flags)) + "\n",
        "doc/man/talp-run.1": "".join(map(roff, flags)),
    }
    for name, entries in manuals.items():
        old = (CHECKOUT / name).read_text(encoding="utf-8")
        new, places = GENERATED.subn(lambda found: found[1] + entries + found[2], old)
        if places != 1:
            sys.exit(f"{name} needs one pair of 'Begin flags' and 'End flags' lines")
        if new != old:
            if arguments.check:
                sys.exit(f"{name} does not match src/options/flags.c; run ./run docs")
            (CHECKOUT / name).write_text(new, encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
