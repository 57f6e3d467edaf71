"""talp-run: what it hands to the program, and what it refuses."""

import os
import re
import shlex
import shutil
import signal

import pytest

from harness import load_json, run, run_killed
from sanitized import fixed_layout

pytestmark = pytest.mark.shares_cpus

PLAIN = "launch/plain.c"


def handed_over(talp_run, *flags, env=None, cwd=None):
    """The environment that the program gets."""
    result = run([talp_run, *flags, "env", "-0"], env=env, cwd=cwd)
    assert "cannot be preloaded" not in result.stderr
    return dict(entry.split("=", 1) for entry in result.stdout.split("\0") if entry)


def messages(result):
    return [line for line in result.stderr.splitlines() if line.startswith("talp-run:")]


def test_help_and_version(talp):
    shown = run([talp.talp_run, "--help"])
    assert "--talp-output-file=FILE" in shown.stdout and shown.stderr == ""
    assert max(map(len, shown.stdout.splitlines())) <= 80
    assert run([talp.talp_run, "--version"]).stdout.startswith("talp-run 0.")


def test_the_program_keeps_its_arguments_process_and_status(talp):
    script = 'printf "%s|" "$(($$ - TALP_RUN_PID))" "$@"; exit 7'
    result = run([talp.talp_run, "sh", "-c", script, "sh", "--help", "", "a b", "-o"], status=7)
    assert result.stdout == "0|--help||a b|-o|"
    run([talp.talp_run, "--", "sh", "-c", "kill -KILL $$"], status=-signal.SIGKILL)


@pytest.mark.quick
def test_a_plain_program_gets_a_summary_and_every_record_type(talp, tmp_path):
    program = talp.compile(PLAIN)
    alone = run([talp.talp_run, program], cwd=tmp_path)
    assert alone.stdout == "ran\n" and "efficiency" in alone.stderr
    assert not list(tmp_path.iterdir())
    with_file = run([talp.talp_run, "-o", "run.json", program], cwd=tmp_path)
    assert "efficiency" in with_file.stderr
    assert {"Application", "node", "Process"} <= set(load_json(tmp_path / "run.json"))


@pytest.mark.parametrize("name", [
    "a b.json", "it's \"so\".json", "'.json", "\"'\"'.json", "a\nb\t.json", "-x=--quiet.json",
    "$HOME\\;*.json", "caf\u00e9\udcff.json"])
def test_any_file_name_survives(talp, tmp_path, name):
    folder = tmp_path / "100%p 'sure\""
    folder.mkdir()
    run([talp.talp_run, "-o", name, talp.compile(PLAIN)], cwd=folder)
    assert os.listdir(folder) == [name]


def test_the_file_is_relative_to_where_talp_run_began(talp, tmp_path):
    (tmp_path / "deeper").mkdir()
    run([talp.talp_run, "--output=run.json", "env", "-C", "deeper", talp.compile(PLAIN)],
        cwd=tmp_path)
    assert list(tmp_path.rglob("*.json")) == [tmp_path / "run.json"]


def test_a_script_may_run_commands_before_it_becomes_the_program(talp):
    result = run([talp.talp_run, "bash", "-c", 'env true; exec "$0"', talp.compile(PLAIN)])
    assert result.stderr.count("Parallel efficiency") == 1


@pytest.mark.parametrize("inherited, flags, expected", [
    ("", [], "--talp --talp-print-summary"),
    ("--talp=mpi --quiet", ["--no-quiet"], "--talp=mpi --quiet --talp-print-summary --no-quiet"),
    ("--no-talp", [], "--no-talp --talp --talp-print-summary"),
    ("--talp", ["--talp-summary", "node", "-o", "/dev/null"],
     "--talp --talp-print-summary --talp-summary=all --talp-summary=node "
     "--talp-output-file=/dev/null"),
    ("--talp", ["--talp-cpus", "2", "--quiet", "no", "--talp-summary", "--verbose"],
     "--talp --talp-print-summary --talp-cpus=2 --quiet=no --talp-summary --verbose"),
    ("--talp", ["--talp-model=hybrid-v1"], "--talp --talp-print-summary --talp-model=hybrid-v1"),
])
def test_own_flags_follow_those_of_the_environment(talp, inherited, flags, expected):
    assert handed_over(talp.talp_run, *flags, env={"DLB_ARGS": inherited})["DLB_ARGS"] == expected


@pytest.mark.quick
def test_a_last_word_is_the_program_even_if_it_could_be_a_value(talp):
    run([talp.talp_run, "--quiet", "false"], status=1)


def preloads_of(talp):
    folder = talp.library.parent.resolve()
    return f"{folder}/libtalp.so.0:{folder}/talp/libtalp-alias.so"


def test_other_preloads_and_tools_are_kept(talp, tmp_path):
    library = str(talp.library.resolve())
    fresh = handed_over(talp.talp_run)
    assert fresh["LD_PRELOAD"] == preloads_of(talp)
    for variable in ("KOKKOS_TOOLS_LIBS", "NVTX_INJECTION64_PATH"):
        assert fresh[variable] == library
    own = {"LD_PRELOAD": f"libm.so.6 {library}:libc.so.6", "KOKKOS_TOOLS_LIBS": "mine.so",
           "NVTX_INJECTION64_PATH": ""}
    kept = handed_over(talp.talp_run, env=own)
    assert {name: kept[name] for name in own} == {
        **own, "LD_PRELOAD": f"{preloads_of(talp)}:libm.so.6:libc.so.6"}
    copies = [shutil.copy(path, tmp_path) for path in (talp.library, *preloads_of(talp).split(":"))]
    of_site = handed_over(talp.talp_run, env={"LD_PRELOAD": ":".join(copies)})
    assert of_site["LD_PRELOAD"] == preloads_of(talp)
    older = handed_over(talp.talp_run, env={"KOKKOS_PROFILE_LIBRARY": "mine.so"})
    assert "KOKKOS_TOOLS_LIBS" not in older


def test_a_preloaded_address_sanitizer_keeps_working(talp):
    runtime = run(["gcc", "-print-file-name=libasan.so"]).stdout.strip()
    result = run([talp.talp_run, talp.compile(PLAIN, "-fsanitize=address")],
                 env={"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0"})
    assert result.stdout == "ran\n" and "efficiency" in result.stderr


@pytest.mark.parametrize("how", ["talp-run", "talp-run, own defaults", "preload"])
def test_a_program_with_the_address_sanitizer_runs_and_is_still_checked(talp, how, tmp_path):
    flags = ["-DOWN_DEFAULTS"] * ("own" in how)
    program = talp.compile("launch/sanitized.c", "-fsanitize=address", "-fopenmp", *flags)
    command = [*fixed_layout(), *(talp.preload() if how == "preload" else [talp.talp_run]), program]
    result = run(command, cwd=tmp_path)
    assert result.stdout == "ran\n" and "efficiency" in result.stderr
    assert "heap-buffer-overflow" in run([*command, "fault"], cwd=tmp_path, status=1).stderr


def test_the_library_is_found_through_a_link_and_in_the_build_folder(talp, build_dir, tmp_path):
    (tmp_path / "link").symlink_to(talp.talp_run)
    assert handed_over(tmp_path / "link")["LD_PRELOAD"] == preloads_of(talp)
    built = handed_over(build_dir / "src/run/talp-run")
    assert built["KOKKOS_TOOLS_LIBS"] == str(build_dir / "libtalp.so.0")


def test_a_library_that_cannot_be_preloaded_stops_the_job(talp, tmp_path):
    copy = shutil.copy(talp.talp_run, tmp_path)
    assert "libtalp.so.0: No such file" in run([copy, "true"], status=126).stderr
    shutil.copytree(talp.prefix, tmp_path / "a:b")
    assert "without ':'" in run([tmp_path / "a:b/bin/talp-run", "true"], status=126).stderr


@pytest.mark.parametrize("words, cause", [
    ("", "no program"),
    ("-o run.json --", "no program"),
    ("-o", "-o needs a file name"),
    ("-o '' echo ran", "-o needs a file name"),
    ("-o --quiet echo ran", "-o needs a file name"),
    ("-n 4 echo ran", "mpirun -n N talp-run"),
    ("--talp-sumary all echo ran", "the nearest is --talp-summary"),
    ("--talp-summary=all:proces echo ran", "the nearest is 'process'"),
    ("--talp-cpus echo ran", "whole number"),
    ("--lewi echo ran", "DLB's other modules"),
    ("'--quiet --silent' echo ran", "each flag as its own argument"),
    ("--quiet=\x1b[2J echo ran", "not '?[2J'"),
])
def test_bad_usage_is_refused_before_the_program_starts(talp, words, cause):
    result = run([talp.talp_run, *shlex.split(words)], status=2)
    assert result.stdout == "" and result.stderr.count("\n") == 1 and cause in result.stderr


def test_an_open_quote_in_the_environment_is_refused(talp):
    result = run([talp.talp_run, "true"], env={"DLB_ARGS": '--talp-output-file="a'}, status=2)
    assert "DLB_ARGS has a quote" in result.stderr


@pytest.mark.parametrize("words, status", [(["--talp-sumary", "true"], 2), (["./absent"], 127)])
def test_one_rank_speaks_for_all(talp, mpi, words, status):
    result = run_killed(mpi, 8, [talp.talp_run, *words])
    assert len(messages(result)) == 1 and result.returncode in (status, None)


def test_a_later_part_of_the_command_line_speaks_for_itself(talp, mpi):
    result = run_killed(mpi, 3, [talp.talp_run, "--talp-sumary", "true"],
                        launcher=[*mpi.launcher(2), "true", ":", "-n", 3])
    assert len(messages(result)) == 1 and result.returncode in (2, None)


def test_exit_status_is_the_shells_when_the_program_cannot_run(talp, tmp_path):
    (tmp_path / "data").touch()
    shutil.copy(talp.compile(PLAIN), tmp_path / "here")
    assert "No such file" in run([talp.talp_run, "absent"], cwd=tmp_path, status=127).stderr
    assert "put ./ before" in run([talp.talp_run, "here"], cwd=tmp_path, status=127).stderr
    assert "denied" in run([talp.talp_run, "./data"], cwd=tmp_path, status=126).stderr


@pytest.mark.parametrize("how", ["-static", "-static-pie"])
def test_a_static_program_is_named_and_still_runs(talp, how):
    program = talp.compile(PLAIN, how)
    result = run([talp.talp_run, program.name], env={"PATH": f"/absent:{program.parent}"})
    assert result.stdout == "ran\n" and "is linked statically" in result.stderr


@pytest.mark.parametrize("line", ["{0}", " {0} -x", "/usr/bin/env plain", "./inner",
                                  "/usr/bin/env -S A=b plain -x"])
def test_a_scripts_static_interpreter_is_named(talp, line, tmp_path):
    program = talp.compile(PLAIN, "-static")
    for name, first in ("script", line.format(program)), ("inner", program):
        (tmp_path / name).write_text(f"#!{first}\n")
        (tmp_path / name).chmod(0o755)
    result = run([talp.talp_run, "./script"], env={"PATH": program.parent}, cwd=tmp_path)
    assert result.stdout == "ran\n" and result.stderr.count("\n") == 1
    assert f"interpreter {program} is linked statically" in result.stderr


def test_a_script_that_is_its_own_interpreter_fails_as_without_talp(talp, tmp_path):
    (tmp_path / "script").write_text("#!./script\n")
    (tmp_path / "script").chmod(0o755)
    assert len(messages(run([talp.talp_run, "./script"], cwd=tmp_path, status=126))) == 1


@pytest.mark.parametrize("offset, value, cause", [
    (4, 1, "is a 32-bit program"), (18, 2, "is built for another processor")])
def test_a_program_of_another_kind_is_named(talp, offset, value, cause, tmp_path):
    """The offsets are those of the ELF header's class and machine."""
    content = bytearray(talp.compile(PLAIN).read_bytes())
    content[offset] = value
    (tmp_path / "program").write_bytes(content)
    assert cause in run([talp.talp_run, "./program"], cwd=tmp_path, status=None).stderr


def test_a_program_for_musl_gets_no_preload(talp, tmp_path):
    """musl's loader would refuse to start it. Here glibc's goes under that name."""
    (loader,) = re.findall(r"interpreter: (.*)\]", run(["readelf", "-l", talp.talp_run]).stdout)
    (tmp_path / "ld-musl.so.1").symlink_to(loader)
    program = talp.compile(PLAIN, f"-Wl,--dynamic-linker={tmp_path}/ld-musl.so.1")
    result = run([talp.talp_run, program], cwd=tmp_path)
    assert result.stdout == "ran\n" and result.stderr.count("\n") == 1 and "musl" in result.stderr


def test_a_launcher_is_told_that_talp_run_started_it(talp, tmp_path):
    (tmp_path / "mpirun").symlink_to(shutil.which("sh"))
    result = run([talp.talp_run, "./mpirun", "-c", "echo $(($$ - TALP_RUN_PID))"], cwd=tmp_path)
    assert result.stdout == "0\n" and "talp-run PROGRAM" in result.stderr


def test_a_set_gid_program_is_named_and_still_runs(talp, tmp_path):
    others = [65534] if os.getuid() == 0 else sorted(set(os.getgroups()) - {os.getgid()})
    if not others or os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("no set-gid program can be made here")
    program = shutil.copy(talp.compile(PLAIN), tmp_path)
    os.chown(program, -1, others[0])
    os.chmod(program, 0o2750)
    result = run([talp.talp_run, program])
    assert result.stdout == "ran\n" and "is set-gid" in result.stderr


@pytest.mark.parametrize("where", ["before the launcher", "before a script"])
def test_a_parent_does_not_replace_the_jobs_report(talp, mpi, tmp_path, where):
    program = talp.compile("consumers/unannotated.c", mpi=mpi)
    monitor = [talp.talp_run, "-o", "run.json"]
    if where == "before the launcher":
        command = [*monitor, *mpi.launcher(2), program]
    else:
        command = [*mpi.launcher(2), *monitor, "bash", "-c", '"$0"; echo done', program]
    result = run(command, cwd=tmp_path)
    assert load_json(tmp_path / "run.json")["resources"]["numMpiRanks"] == 2
    assert result.stderr.count("Parallel efficiency") == 1
