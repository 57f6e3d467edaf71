"""Compiles and runs programs against an installed talp, always under a time limit."""

import json
import os
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(__file__).resolve().parent / "programs"
TIME_LIMIT_S = 120
MS = 1_000_000

LANGUAGES = {".c": "c", ".cpp": "c++", ".f90": "fortran", ".F90": "fortran"}
COMPILERS = {"c": "gcc", "c++": "g++", "fortran": "gfortran"}
MPI_WRAPPERS = {"c": "mpicc", "c++": "mpicxx", "fortran": "mpif90"}


def environment(extra=None):
    """The caller's environment without anything that steers talp or a runtime."""
    steering = ("DLB_", "CALI_", "TALP_", "OMP_", "GOMP_", "KMP_", "LD_PRELOAD", "NO_COLOR")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    # Waiting threads sleep, so that two cores can stand in for many.
    clean.update(OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1")
    clean.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    clean.update({name: str(value) for name, value in (extra or {}).items()})
    return clean


def start(command, env=None, cwd=None):
    """Starts a command in a process group of its own; pass the result to finish()."""
    return subprocess.Popen(
        [str(word) for word in command], env=environment(env), cwd=cwd, start_new_session=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        encoding="utf-8", errors="surrogateescape")


def finish(process, status=0, time_limit_s=TIME_LIMIT_S):
    """Waits for a command, and checks its exit status unless `status` is None."""
    try:
        out, err = process.communicate(timeout=time_limit_s)
    except subprocess.TimeoutExpired:
        # SIGTERM first, so that an MPI launcher takes its ranks along.
        os.killpg(process.pid, signal.SIGTERM)
        try:
            process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
        raise
    assert status is None or process.returncode == status, (
        f"{process.args} exited with {process.returncode}\n{out}\n{err}")
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run(command, env=None, cwd=None, status=0, time_limit_s=TIME_LIMIT_S):
    return finish(start(command, env, cwd), status, time_limit_s)


def load_json(path):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(Path(path).read_text(encoding="utf-8"), parse_constant=refuse)


@dataclass(frozen=True)
class Mpi:
    name: str  # Debian's suffix of its commands: openmpi or mpich

    @property
    def installed(self):
        return all(shutil.which(f"{tool}.{self.name}") for tool in ("mpicc", "mpirun"))

    def wrapper(self, language):
        return f"{MPI_WRAPPERS[language]}.{self.name}"

    def launcher(self, ranks, nodes=1):
        """The words before the program. Only MPICH can emulate several nodes."""
        if self.name == "openmpi":
            assert nodes == 1
            return ["mpirun.openmpi", "--oversubscribe", "--bind-to", "none",
                    "--mca", "mpi_yield_when_idle", "1", "-n", ranks]
        cliques = ["-genv", "MPIR_CVAR_NUM_CLIQUES", nodes,
                   "-genv", "MPIR_CVAR_CLIQUES_BY_BLOCK", "1"]
        return ["mpirun.mpich", *(cliques if nodes > 1 else []), "-n", ranks]


class Install:
    def __init__(self, prefix, scratch):
        self.prefix = prefix
        self.library = prefix / "lib" / "libtalp.so"
        self.include = prefix / "include" / "talp"
        self.talp_run = prefix / "bin" / "talp-run"
        self.talp_report = prefix / "bin" / "talp-report"
        self._scratch = scratch
        self._built = {}

    def compile(self, source, *flags, mpi=None, compiler=None, link=False):
        """Builds a file of programs/ once per session; with `link`, against libtalp."""
        key = (source, flags, mpi, compiler, link)
        if key not in self._built:
            path = PROGRAMS / source
            language = LANGUAGES[path.suffix]
            folder = self._scratch / str(len(self._built))
            folder.mkdir(exist_ok=True)
            command = [compiler or (mpi.wrapper(language) if mpi else COMPILERS[language]),
                       "-O1", "-g", f"-I{PROGRAMS}", f"-I{self.include}", path, "-o", path.stem]
            if link:
                command += [f"-L{self.library.parent}", f"-Wl,-rpath,{self.library.parent}",
                            "-Wl,--push-state,--no-as-needed", "-ltalp", "-Wl,--pop-state"]
            run([*command, *flags], cwd=folder)
            self._built[key] = folder / path.stem
        return self._built[key]

    def preload(self, flags="--talp"):
        """The words that put one program, and not its launcher, under the monitor."""
        return ["env", f"LD_PRELOAD={self.library}", f"DLB_ARGS={flags}"]

    def measure(self, command, folder, launcher=(), flags="", env=None):
        """Runs a program with every record type on; returns the JSON report and the result."""
        report = folder / "report.json"
        flags = f"--talp --talp-summary=all --talp-output-file={report} {flags}"
        result = run([*launcher, *self.preload(flags), *command], env=env, cwd=folder)
        return load_json(report), result
