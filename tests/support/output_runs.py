"""What the tests of formats and of files share."""

import csv

from harness import run


def command(talp, flags, names=(), mpi=None):
    """The words that run programs/output/regions.c under the monitor."""
    defines = ["-DWITH_MPI"] if mpi else []
    program = talp.compile("output/regions.c", *defines, mpi=mpi, link=True)
    return ["env", f"DLB_ARGS=--talp {flags}", program, *names]


def monitored(talp, folder, flags="", names=(), env=None, before=(), mpi=None):
    """Runs that program in a folder, and checks that it came to its end."""
    result = run([*before, *command(talp, flags, names, mpi)], env=env, cwd=folder)
    assert "done" in result.stdout
    return result


def load_csv(path):
    """The rows as dictionaries, each checked to be as long as the header."""
    with open(path, newline="", encoding="utf-8-sig") as file:
        header, *rows = [row for row in csv.reader(file, strict=True) if row]
    assert all(len(row) == len(header) for row in rows)
    return [dict(zip(header, row)) for row in rows]


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())
