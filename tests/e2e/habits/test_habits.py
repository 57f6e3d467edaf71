"""Habits of real programs. Each ends under talp as it does without, and leaves its figures.

A new habit is a program in programs/habits/ and a row of HABITS."""

import os
import re
import shutil
import sysconfig
import uuid
from dataclasses import dataclass
from pathlib import Path
from signal import SIGABRT, SIGPIPE, SIGTERM

import pytest

from faults import saved_report
from gpu_runs import has_headers, mock_library
from harness import Mpi, run

pytestmark = pytest.mark.shares_cpus

LIMIT_S = 60

# What must be left of the region "work".
REPORT = "a report"
SAVED = "a report, or saved figures"
EXCUSE = "a report, or a line on why there is none"


@dataclass(frozen=True)
class Habit:
    command: str  # a source file and its arguments; {NAME} is a result of the function aid_NAME
    flags: str = ""
    compiler: str = None
    mpi: str = None  # runs as one rank of this MPI, so that the status is not a launcher's
    before: str = ""  # the words ahead of talp-run
    wrapper: str = ""  # the words between talp-run and the program
    status: int = 0
    figures: str = REPORT
    optional: tuple = ()  # talp's files that may or may not be there


OPENMP = "-fopenmp"
CONFIGS = {"runtime-report": "table.txt", "spot": "spot.cali", "event-trace": "events.cali",
           "sample-profile": "samples.json"}
COUNTER = "env LD_PRELOAD={thread_counter}"

HABITS = {
    "floating_point": Habit("floating_point.c", f"{OPENMP} -lm"),
    "floating_point_libomp": Habit("floating_point.c", f"{OPENMP} -lm", "clang"),
    "floating_point_mpi": Habit("floating_point.c", f"{OPENMP} -lm", mpi="openmpi"),
    "fortran_stop": Habit("stop.f90", mpi="mpich"),
    "fortran_traps": Habit("stop.f90", "-ffpe-trap=invalid,zero,overflow", mpi="openmpi"),
    **{f"stderr_{how}": Habit(f"closed_stderr.c {how}") for how in ("close", "freopen", "dup2")},
    "stderr_close_mpi": Habit("closed_stderr.c close", mpi="mpich"),
    "stderr_reader": Habit("stderr_reader.c"),
    "no_streams": Habit("no_streams.c", before="sh {close_streams}"),
    "close_all": Habit("close_all.c"),
    "lowest_descriptor": Habit("lowest_descriptor.c"),
    "file_calls": Habit("file_calls.c"),
    "file_calls_fortified": Habit("file_calls.c", "-O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64"),

    "thread_wrapper_behind": Habit("threads.c", before=COUNTER),
    "thread_wrapper_ahead": Habit("threads.c", wrapper="sh {preload_first} {thread_counter}"),
    "atfork_join": Habit("atfork_join.c"),
    "atfork_join_mpi": Habit("atfork_join.c", mpi="mpich"),
    "cancel": Habit("cancel.c"),
    "waits": Habit("waits.c"),
    "main_thread_exits": Habit("main_thread_exits.c"),
    "busy_exit": Habit("busy_exit.c", status=3),
    "busy_forks": Habit("busy_forks.c"),
    "many_threads": Habit("many_threads.c"),
    "generated_code": Habit("generated_code.c"),
    "tiny_signal_stack": Habit("tiny_signal_stack.c"),
    "dead_signal_stack": Habit("dead_signal_stack.c"),
    "dead_signal_stack_thread": Habit("dead_signal_stack.c thread"),
    "hooked_mmap": Habit("hooked_mmap.c", "-rdynamic"),
    "fibres": Habit("fibres.c"),
    "small_stack_exit": Habit("small_stack.c exit", OPENMP, status=3),
    "small_stack_signal": Habit("small_stack.c signal", OPENMP, status=-SIGTERM, figures=SAVED),
    "small_stack_finalize": Habit("small_stack.c finalize", OPENMP, mpi="mpich"),
    # A trace has only the main thread's regions.
    **{f"small_stack_{what}": Habit(f"small_stack.c {what}", OPENMP, optional=("trace",))
       for what in ("team", "annotation")},

    **{f"exit_in_malloc_{name}": Habit(f"exit_in_malloc.c {name}", status=3, figures=SAVED)
       for name in ("SIGTERM", "SIGALRM")},
    "chained_handler": Habit("chained_handler.c", status=-SIGTERM, figures=SAVED),
    "dispositions": Habit("dispositions.c"),
    "dispositions_mpi": Habit("dispositions.c", mpi="openmpi"),
    "embedded_python": Habit("embedded_python.c {libpython}", mpi="mpich"),
    "finalize_in_handler": Habit("finalize_in_handler.c", mpi="openmpi", figures=SAVED),
    "sigwait": Habit("sigwait.c"),
    "own_timers": Habit("own_timers.c"),
    "sleeps": Habit("sleeps.c"),
    "recovers": Habit("recovers.c"),
    "jumps_out": Habit("jumps_out.c"),
    # That thread cannot write a trace whose lock the jump has left held.
    "jumps_out_thread_exits": Habit("jumps_out.c thread", optional=("trace",)),
    "jumps_out_mpi": Habit("jumps_out.c", mpi="mpich"),

    "wait_for_all": Habit("children.c"),
    "wait_for_all_mpi": Habit("children.c", mpi="mpich"),
    "ignored_children": Habit("children.c ignore"),
    "daemon": Habit("daemon.c"),
    "spawn": Habit("spawn.c"),
    # The report covers the last program, so what the first one saved stays.
    "exec": Habit("exec.c", optional=("r.json.partial",)),
    "container": Habit("container.c"),
    "sandbox": Habit("sandbox.c"),
    "strict_helper": Habit("runs_helper.c {strict_helper}"),
    "identity": Habit("identity.c"),
    **{how: Habit(f"ends.c {how}", status=3, figures=SAVED) for how in ("_exit", "quick_exit")},
    "abort": Habit("ends.c abort", status=-SIGABRT, figures=SAVED),
    "broken_pipe": Habit("ends.c pipe", status=-SIGPIPE, figures=SAVED),
    "exceptions": Habit("throws.cpp", status=-SIGABRT, figures=SAVED),

    "own_malloc": Habit("own_malloc.c", "-fno-builtin"),
    "own_malloc_critical": Habit("own_malloc.c", f"-fno-builtin {OPENMP}"),
    "busy_malloc": Habit("busy_malloc.c", "-fno-builtin"),
    "busy_malloc_thread": Habit("busy_malloc.c thread", "-fno-builtin"),
    "libc_names": Habit("libc_names.c", "{names_library}"),
    "address_sanitizer": Habit("plain.c", "-fsanitize=address"),
    "valgrind": Habit("plain.c", wrapper="{valgrind} -q --error-exitcode=9 --leak-check=full"),
    "static_tls": Habit("static_tls.c {tls_library}"),
    "static_tls_mpi": Habit("static_tls.c {tls_library}", mpi="mpich"),
    "weak_mpi": Habit("weak_mpi.c"),
    "libc_state": Habit("libc_state.c", OPENMP),

    **{what: Habit(f"surroundings.c {what}")
       for what in ("chdir", "rmdir", "umask", "mlockall", "clearenv", "title")},
    "affinity": Habit("affinity.c", mpi="mpich"),
    "large_tls": Habit("large_tls.c"),
    "low_stack_limit": Habit("plain.c", before="prlimit --stack=131072"),
    "decimal_comma": Habit("surroundings.c locale", before="env LOCPATH={locales} LC_ALL=de_DE"),
    "few_descriptors": Habit("plain.c", before="prlimit --nofile=16"),
    "no_descriptors": Habit("uses_up.c descriptors", before="prlimit --nofile=256", figures=EXCUSE),
    "little_memory": Habit("plain.c", before=f"prlimit --as={256 << 20}"),
    "no_memory": Habit("uses_up.c memory", before=f"prlimit --as={1 << 30}", figures=EXCUSE),
    "small_files": Habit("plain.c", before="prlimit --fsize=100", figures=EXCUSE),
    "no_threads": Habit("no_threads.c", figures=EXCUSE),
}


def aid_thread_counter(talp, _):
    return talp.compile("habits/thread_counter.c", "-shared", "-fPIC")


def aid_tls_library(talp, _):
    return talp.compile("habits/static_tls.c", "-shared", "-fPIC", "-DLIBRARY")


def aid_names_library(talp, _):
    return talp.compile("habits/libc_names.c", "-shared", "-fPIC", "-DLIBRARY")


def aid_strict_helper(talp, _):
    return talp.compile("habits/strict_helper.c")


def aid_preload_first(_, folder):
    (folder / "preload").write_text('export LD_PRELOAD="$1:$LD_PRELOAD"; shift; exec "$@"')
    return folder / "preload"


def aid_close_streams(_, folder):
    (folder / "close").write_text('exec "$@" <&- >&- 2>&-')
    return folder / "close"


def aid_libpython(*_):
    path = Path(*sysconfig.get_config_vars("LIBDIR", "INSTSONAME"))
    return path if ".so" in path.suffixes and path.exists() else pytest.skip("no shared libpython")


def aid_valgrind(*_):
    return shutil.which("valgrind") or pytest.skip("valgrind is not installed")


def aid_locales(_, folder):
    if not shutil.which("localedef") or not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("the sources of locales are not installed")
    run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"])
    return folder


class Program:
    """A habit's program, built, and the result of its bare run."""

    def __init__(self, talp, habit, folder):
        def words(text):
            return [re.sub(r"{(\w+)}", lambda name: str(globals()[f"aid_{name[1]}"](talp, folder)),
                           word) for word in text.split()]

        mpi = Mpi(habit.mpi) if habit.mpi else None
        if mpi and not mpi.installed:
            pytest.skip(f"{mpi.name} is not installed")
        source, *arguments = words(habit.command)
        flags = ["-pthread", *words(habit.flags), *(["-DWITH_MPI"] if mpi else [])]
        program = talp.compile(f"habits/{source}", *flags, mpi=mpi, compiler=habit.compiler)
        self.habit = habit
        self._before = [*(mpi.launcher(1) if mpi else []), "prlimit", "--core=0",
                        *words(habit.before)]
        self._command = [*words(habit.wrapper), program, *arguments]
        self.bare, self.bare_files = self.run(folder / "bare")

    def run(self, folder, monitor=(), env=None):
        """Returns the result, and the mode and contents of all files outside the folder `talp`."""
        folder.mkdir()
        result = run([*self._before, *monitor, *self._command], env, folder, self.habit.status,
                     LIMIT_S)
        paths = (path.relative_to(folder) for path in folder.rglob("*"))
        return result, {str(path): ((folder / path).stat().st_mode,
                                    (folder / path).is_file() and (folder / path).read_bytes())
                        for path in paths if path.parts[0] != "talp"}

    def check(self, folder, monitor, env=None):
        """Runs it as the bare run was; returns its stderr without talp's messages, and those."""
        result, files = self.run(folder, monitor, env)
        assert result.stdout == self.bare.stdout, result.stderr
        assert files == self.bare_files, result.stderr
        message = re.compile(r"^talp(?:-run)?: .*\n", re.M)
        return message.sub("", result.stderr), message.findall(result.stderr)


QUICK = ("floating_point_mpi", "close_all", "cancel", "chained_handler", "exceptions", "own_malloc")


@pytest.fixture(scope="module", params=[
    pytest.param(name, marks=[pytest.mark.quick] if name in QUICK else []) for name in HABITS])
def program(request, talp, tmp_path_factory):
    return Program(talp, HABITS[request.param], tmp_path_factory.mktemp(request.param))


def check_figures(talp, habit, folder, messages, beside=()):
    """Returns the report if it is a finished one. `beside` are the files of other features."""
    left = {path.name for path in folder.glob("*")}
    if habit.figures == EXCUSE and "r.json" not in left:
        assert any("r.json" in message or "report" in message for message in messages)
        return None
    finished = habit.figures != SAVED or "r.json" in left
    assert ("r.json" if finished else "r.json.partial") in left, messages
    report = saved_report(talp, folder / ("r.json" if finished else "r.json.partial"))
    assert report["Application"]["Global"]["usefulTime"] > 0
    assert habit.command.endswith(".f90") or report["Application"]["work"]["numMeasurements"] > 0
    if habit.figures == REPORT:
        assert left ^ {"r.json", *beside} <= {*habit.optional}, messages
        return report
    return None


def test_switched_off(talp, program, tmp_path):
    # talp-run would switch it on. AddressSanitizer refuses any library that is preloaded by hand.
    preload = ["sh", "-c", 'export LD_PRELOAD="$0:$LD_PRELOAD"; exec "$@"', talp.library]
    env = {"ASAN_OPTIONS": "verify_asan_link_order=0"}
    assert program.check(tmp_path / "run", preload, env) == (program.bare.stderr, [])


def test_defaults(talp, program, tmp_path):
    errors, messages = program.check(tmp_path / "run", [talp.talp_run, "-o", "talp/r.json"])
    before, _, rest = errors.partition("\nTALP report: ")
    assert program.bare.stderr.startswith(before)
    assert rest.endswith(program.bare.stderr[len(before):])
    check_figures(talp, program.habit, tmp_path / "run/talp", messages)


def test_site_mode(talp, program, tmp_path):
    """The program is not told of talp in any way, so it first runs as a bystander."""
    (tmp_path / "talp.conf").write_text("least_run_time = 0")
    preload = ["sh", "-c", 'export LD_PRELOAD="$0:$LD_PRELOAD"; exec "$@"', talp.library]
    env = {"TALP_SITE": tmp_path, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    assert program.check(tmp_path / "run", preload, env) == (program.bare.stderr, [])
    assert not (tmp_path / "run/talp").exists()


def test_every_feature(talp, program, tmp_path):
    outputs = tmp_path / "run/talp"
    configs = ",".join(f"{config}(output=talp/{name})" for config, name in CONFIGS.items())
    env = {"CALI_CONFIG": f"{configs},profile.mpi,sample.frequency=2000"}
    flags = ["--no-talp-print-summary", "--talp-snapshot=0.01", "--talp-trace=talp/trace",
             "--talp-external-profiler", f"--shm-key={uuid.uuid4()}",
             "--talp-papi-events=perf::TASK-CLOCK,perf::PAGE-FAULTS"]
    with_gpu = []
    if has_headers():
        mock = mock_library(talp)
        flags.append("--gpu")
        with_gpu = ["sh", "-c", 'export LD_PRELOAD="$LD_PRELOAD:$0"; exec "$@"', mock]
        env["LD_LIBRARY_PATH"] = mock.parent
    errors, messages = program.check(
        tmp_path / "run", [*with_gpu, talp.talp_run, "-o", "talp/r.json", *flags], env)
    # What cannot be written to its file goes to stderr.
    assert errors == program.bare.stderr or program.habit.figures == EXCUSE
    report = check_figures(talp, program.habit, outputs, messages, ["trace", *CONFIGS.values()])
    if report and with_gpu and not program.habit.command.endswith(".f90"):
        assert "gpu" not in report["unmeasured"]
