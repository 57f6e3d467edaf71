"""Where the report goes, and what happens when it cannot."""

import fcntl
import os
import re
import socket
import stat

import pytest

from harness import finish, load_json, run, start
from output_runs import command, files_in, load_csv, monitored

pytestmark = pytest.mark.shares_cpus

MANY_NAMES = [f"region {number}" for number in range(150)]


def write(talp, folder, path, **options):
    return monitored(talp, folder, f"--talp-output-file={path}", **options)


def shell(script):
    """The words that run a command after some lines of shell."""
    return ["sh", "-c", f'{script}; exec "$@"', "sh"]


def assert_failed(result, cause):
    assert result.stderr.count(cause) == 1
    assert "Parallel efficiency" in result.stderr


def names_in(path):
    return [row["name"] for row in load_csv(path)]


@pytest.mark.quick
@pytest.mark.parametrize("flag, name", [
    ("--talp-output-file t.json", "t.json"),
    ("--talp-output-file='my runs/t 1.json'", "my runs/t 1.json"),
    ("--talp-output-file=T.JSON", "T.JSON"),
    ("--talp-output-file=a/b//c/t.json", "a/b/c/t.json"),
    ("--talp-output-file=~/t.json", "home/t.json"),
    (f"--talp-output-file={'n' * 250}.json", f"{'n' * 250}.json"),
], ids=["space", "quoted", "capitals", "folders", "home", "longest"])
def test_the_file_that_the_user_meant(talp, tmp_path, flag, name):
    monitored(talp, tmp_path, flag, env={"HOME": tmp_path / "home"})
    assert "Global" in load_json(tmp_path / name)["Application"]


@pytest.mark.quick
def test_placeholders(talp, tmp_path):
    write(talp, tmp_path, "%j/%h_%p_100%%.json", env={"SLURM_JOB_ID": "42"})
    (path,) = (tmp_path / "42").iterdir()
    assert path.name == f"{socket.gethostname()}_{load_json(path)['processInfo']['pid']}_100%.json"


def test_partial_output_is_a_file_for_each_rank(talp, mpi, tmp_path):
    flags = "--talp-summary=all --talp-partial-output --talp-output-file=r.json"
    monitored(talp, tmp_path, flags, mpi=mpi, before=mpi.launcher(2))
    reports = {path.name: load_json(path) for path in tmp_path.iterdir()}
    assert sorted(report["Process"]["Global"][0]["rank"] for report in reports.values()) == [0, 1]
    for name, report in reports.items():
        assert name == "r_{hostname}_{pid}.partial.json".format(**report["processInfo"])


def test_the_path_starts_where_the_run_began(talp, tmp_path):
    began = tmp_path / "50%p"
    began.mkdir()
    write(talp, began, "r.json", env={"MOVE_TO": tmp_path})
    assert files_in(began) == ["r.json"]


def test_the_umask_is_respected_and_permissions_are_kept(talp, tmp_path):
    (tmp_path / "old.json").touch()
    (tmp_path / "old.json").chmod(0o604)
    for name in ("old.json", "new/r.json", "new/r.csv"):
        write(talp, tmp_path, name, before=shell("umask 027"))
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert modes == {"old.json": 0o604, "new": 0o750, "r.json": 0o640, "r.csv": 0o640}


@pytest.mark.quick
@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_is_written_through(talp, tmp_path, dangling):
    (tmp_path / "runs").mkdir()
    (tmp_path / "r.json").symlink_to("runs/latest")
    (tmp_path / "runs/latest").symlink_to("7")
    if not dangling:
        (tmp_path / "runs/7").write_text("old " * 10000)
    write(talp, tmp_path, "r.json")
    assert (tmp_path / "r.json").is_symlink() and (tmp_path / "runs/latest").is_symlink()
    assert "Global" in load_json(tmp_path / "runs/7")["Application"]


def test_stdout_as_a_pipe_or_a_file_loses_nothing(talp, tmp_path):
    piped = write(talp, tmp_path, "/dev/stdout").stdout
    run(["sh", "-c", '{ echo before; "$@"; echo after; } > log', "sh",
         *command(talp, "--talp-output-file=/dev/stdout")], cwd=tmp_path)
    logged = (tmp_path / "log").read_text()
    assert piped.startswith("done.\n####") and "### Parallel efficiency:" in piped
    assert re.fullmatch(r"before\ndone\.\n####.*### Parallel efficiency:.*\nafter\n", logged, re.S)


def test_a_fifo_is_written_through(talp, tmp_path):
    os.mkfifo(tmp_path / "r.json")
    reader = start(["sh", "-c", "cat r.json > copy"], cwd=tmp_path)
    write(talp, tmp_path, "r.json", names=MANY_NAMES)
    finish(reader)
    assert (tmp_path / "r.json").is_fifo()
    assert len(load_json(tmp_path / "copy")["Application"]) == len(MANY_NAMES) + 1


def test_a_reader_that_leaves_does_not_kill_the_job(talp, tmp_path):
    os.mkfifo(tmp_path / "r.json")
    reader = start(["head", "-c", "1", "r.json"], cwd=tmp_path)
    assert_failed(write(talp, tmp_path, "r.json", names=MANY_NAMES), "Broken pipe")
    finish(reader)


def test_nobody_can_hold_the_job_for_ever(talp, tmp_path):
    """All at once, since each takes the whole time limit."""
    os.mkfifo(tmp_path / "unopened.json")
    os.mkfifo(tmp_path / "unread.json")
    idle_reader = os.open(tmp_path / "unread.json", os.O_RDONLY | os.O_NONBLOCK)
    with open(tmp_path / "locked.csv", "w") as locked:
        fcntl.lockf(locked, fcntl.LOCK_EX)
        jobs = [start(command(talp, f"--talp-output-file={name}", MANY_NAMES), cwd=tmp_path)
                for name in ("unopened.json", "unread.json", "locked.csv")]
        unopened, unread, waited = map(finish, jobs)
    os.close(idle_reader)
    assert_failed(unopened, "Timed out waiting for a reader")
    assert_failed(unread, "Timed out waiting for a reader")
    assert "is locked" in waited.stderr and "locked-1.csv" in waited.stderr
    assert len(names_in(tmp_path / "locked-1.csv")) == len(MANY_NAMES) + 1
    assert (tmp_path / "locked.csv").read_text() == ""


@pytest.mark.quick
def test_a_full_device(talp, tmp_path):
    assert_failed(write(talp, tmp_path, "/dev/full"), "No space left on device")


@pytest.mark.parametrize("name", ["r.json", "r.csv", "r.xml", "r.txt"])
def test_a_file_that_cannot_grow_stays_whole(talp, tmp_path, name):
    write(talp, tmp_path, name)
    before = (tmp_path / name).read_bytes()
    result = write(talp, tmp_path, name, names=MANY_NAMES, before=shell("ulimit -f 8"))
    assert_failed(result, "File too large")
    assert files_in(tmp_path) == [name] and (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("path, cause", [
    ("read-only/r.json", "Permission denied"),
    ("read-only/new/r.csv", "Permission denied"),
    ("kept.json", "Permission denied"),
    ("kept.json/r.json", "Not a directory"),
    ("read-only", "Is a directory"),
    ("new/", "Is a directory"),
    ("loop.json", "Too many levels of symbolic links"),
    pytest.param("n" * 5000, "File name too long", id="long"),
])
def test_an_unwritable_path(talp, tmp_path, path, cause):
    (tmp_path / "read-only").mkdir(mode=0o555)
    (tmp_path / "kept.json").write_text("kept")
    (tmp_path / "kept.json").chmod(0o444)
    (tmp_path / "loop.json").symlink_to("loop.json")
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert_failed(write(talp, tmp_path, path, before=as_a_user, env={"LC_ALL": "C"}), cause)
    # The figures stay saved, unless the folder for them is not writable either.
    saved = [folder.name for folder in tmp_path.glob("*.partial") if any(folder.glob("*.talp"))]
    assert len(saved) == (0 if path.startswith(("read-only/", "kept.json/")) else 1)
    assert files_in(tmp_path) == sorted(["kept.json", "loop.json", "read-only", *saved])
    assert (tmp_path / "kept.json").read_text() == "kept"


def test_many_jobs_append_to_one_csv(talp, tmp_path):
    jobs = [start(command(talp, "--talp-output-file=r.csv", MANY_NAMES), cwd=tmp_path)
            for _ in range(8)]
    for job in jobs:
        finish(job)
    assert names_in(tmp_path / "r.csv") == 8 * ["Global", *sorted(MANY_NAMES)]


def quote_header(text):
    header, rest = text.split(b"\n", 1)
    return b'"' + header.replace(b",", b'","') + b'"\n' + rest


@pytest.mark.parametrize("edit, runs, newline", [
    pytest.param(lambda text: b"", 1, b"\n", id="empty"),
    pytest.param(lambda text: b"\xef\xbb\xbf", 1, b"\n", id="only a BOM"),
    pytest.param(lambda text: b"\r\n", 1, b"\r\n", id="blank"),
    pytest.param(lambda text: text.split(b"\n")[0], 1, b"\n", id="only a header"),
    pytest.param(lambda text: text.rstrip(), 2, b"\n", id="no last newline"),
    pytest.param(lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n").rstrip(), 2, b"\r\n",
                 id="BOM and CRLF"),
    pytest.param(quote_header, 2, b"\n", id="quoted header"),
])
def test_an_edited_csv_is_appended_to(talp, tmp_path, edit, runs, newline):
    path = tmp_path / "r.csv"
    write(talp, tmp_path, path.name)
    edited = edit(path.read_bytes())
    path.write_bytes(edited)
    write(talp, tmp_path, path.name)
    assert names_in(path) == runs * ["Global"]
    assert path.read_bytes().startswith(edited)
    assert set(re.findall(rb"\r?\n", path.read_bytes())) == {newline}


def test_half_a_row_of_a_killed_job_does_not_swallow_the_next(talp, tmp_path):
    path = tmp_path / "r.csv"
    write(talp, tmp_path, path.name)
    path.write_text(path.read_text() + '"sol')
    write(talp, tmp_path, path.name)
    lines = path.read_text().splitlines(keepends=True)
    assert lines.pop(2) == '"sol"\n'
    path.write_text("".join(lines))
    assert names_in(path) == ["Global", "Global"]


def test_a_csv_with_other_columns_is_left_alone(talp, tmp_path):
    write(talp, tmp_path, "r.csv")
    others = {"r.csv": (tmp_path / "r.csv").read_text().replace("\n", ",note\n"),
              "r-1.csv": "name,numCpus\n"}
    for name, text in others.items():
        (tmp_path / name).write_text(text)
    for _ in range(2):
        assert "r-2.csv" in write(talp, tmp_path, "r.csv").stderr
    assert {name: (tmp_path / name).read_text() for name in others} == others
    assert names_in(tmp_path / "r-2.csv") == ["Global", "Global"]
