"""Runs the format check and the linters on the given files and folders, or on all."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
COMPILED = (".c", ".cpp")
HEADERS = (".h", ".hpp")
# Starting clang-tidy takes as long as checking a small file.
TIDY_BATCH = 8
# Huge pages spare its analyzer most page faults.
TUNABLES = {"GLIBC_TUNABLES": f"glibc.malloc.hugetlb=1:glibc.malloc.top_pad={64 << 20}"}

Command = list[str]
Entry = dict[str, str]


def project_files(chosen: list[Path]) -> list[str]:
    """Files that .gitignore lets through. An empty repository lists them in a release too."""
    with tempfile.TemporaryDirectory() as empty:
        subprocess.run(["git", "init", "--quiet", "--bare", empty], check=True)
        listed = subprocess.check_output(
            ["git", f"--git-dir={empty}", "--work-tree=.", "ls-files", "-z", "--others",
             "--exclude-standard", "--", *map(str, chosen)], cwd=CHECKOUT, text=True)
    return sorted({name for name in listed.split("\0") if (CHECKOUT / name).is_file()})


def is_shell(name: str) -> bool:
    with open(CHECKOUT / name, "rb") as file:
        first = file.readline(80).rstrip()
    return name.endswith(".sh") or (first.startswith(b"#!") and first.endswith(b"sh"))


def is_c_header(name: str) -> bool:
    """Fortran's include files end in .h too."""
    return name.endswith(HEADERS) and not Path(name).name.startswith("dlbf")


def is_typed(name: str) -> bool:
    """Tests have no annotations, but the scripts of ./run bench and ./run apps do."""
    return not name.startswith("tests/") or str(Path(name).parent) in ("tests/bench", "tests/apps")


def loose_flags() -> list[str]:
    """How to compile the programs that the tests and the manual build themselves."""
    flags = ["-Wall", "-fopenmp", "-Iinclude/talp", "-Itests/e2e/programs", "-I.",
             "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"]
    wrapper = next(filter(shutil.which, ["mpicc.openmpi", "mpicc.mpich", "mpicc"]), None)
    if wrapper:
        shown = subprocess.run([wrapper, "-show"], check=True, stdout=subprocess.PIPE, text=True)
        flags += [f"-isystem{word[2:]}" for word in shlex.split(shown.stdout) if word[:2] == "-I"]
    return flags


def distinct_entries(build: Path) -> dict[tuple[Path, str], Entry]:
    """The build's commands, one for each file and set of macros and system headers. clang-tidy
    would check a file again for each program that has it."""
    entries: dict[tuple[Path, str], Entry] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        settings = re.findall(r"(?:-[DU]|-isystem|-include|-std=) ?\S+", entry["command"])
        path = Path(entry["directory"], entry["file"]).resolve()
        entries.setdefault((path, " ".join(settings)), entry)
    return entries


def tidy_commands(names: list[str], build: Path, scratch: Path) -> list[Command]:
    entries = distinct_entries(build)
    (scratch / "compile_commands.json").write_text(json.dumps(list(entries.values())))
    built = {path for path, _ in entries}
    loose = loose_flags()
    groups: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        standard = ["-std=c++17"] if name.endswith(".cpp") else []
        how = ("-p", str(scratch)) if CHECKOUT / name in built else ("--", *standard, *loose)
        groups.setdefault(how, []).append(name)
    return [["clang-tidy", "--quiet", *files[at:at + TIDY_BATCH], *how]
            for how, files in groups.items() for at in range(0, len(files), TIDY_BATCH)]


def all_commands(names: list[str], build: Path, scratch: Path) -> list[Command]:
    compiled = [name for name in names if name.endswith(COMPILED)]
    python = [name for name in names if name.endswith(".py")]
    batches = [
        (["clang-format", "--dry-run", "--Werror"], compiled + list(filter(is_c_header, names))),
        (["shellcheck", "--external-sources"], list(filter(is_shell, names))),
        ([sys.executable, "-m", "flake8"], python),
        ([sys.executable, "-m", "mypy"], list(filter(is_typed, python))),
    ]
    layers = [sys.executable, "tools/layers.py"]
    return [layers, *(tool + files for tool, files in batches if files),
            *tidy_commands(compiled, build, scratch)]


def passes(command: Command) -> bool:
    result = subprocess.run(command, cwd=CHECKOUT, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, errors="replace",
                            env={**TUNABLES, **os.environ})
    if result.returncode:
        print(f"FAILED: {shlex.join(command[:3])} ...\n{result.stdout}", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run lint", description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("files", nargs="*", type=Path)
    arguments = parser.parse_args()
    for path in arguments.files:
        if not path.exists():
            parser.error(f"{path} does not exist")
    names = project_files([path.resolve() for path in arguments.files])
    with tempfile.TemporaryDirectory() as scratch:
        commands = all_commands(names, arguments.build, Path(scratch))
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            results = list(pool.map(passes, commands))
    print(f"lint: {len(results)} checks of {len(names)} files, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
