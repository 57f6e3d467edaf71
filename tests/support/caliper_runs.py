"""Runs the programs of programs/caliper."""

from harness import run

STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
STEPS = ("simulate", "time steps")

# The tree of solver.cpp in the order of first visits, with each node's calls.
SOLVER_TREE = {
    ("simulate",): 1,
    ("simulate", "setup"): 1,
    ("simulate", "setup", "read_mesh"): 1,
    ("simulate", "setup", "generate a mesh of 64"): 1,
    STEPS: 1,
    (*STEPS, "flux"): 4,
    (*STEPS, "solve"): 4,
    (*STEPS, "solve", "multigrid"): 4,
    (*STEPS, "solve", "multigrid", "multigrid"): 4,
    (*STEPS, "solve", "multigrid", "multigrid", "multigrid"): 4,
    (*STEPS, "exchange"): 4,
    ("simulate", "checkpoint"): 1,
    ("simulate", "plot"): 1,
}


def solver(talp, mpi=None):
    flags = ("-DWITH_MPI", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX") if mpi else STRICT
    return talp.compile("caliper/solver.cpp", "-std=c++11", *flags, mpi=mpi, link=True)


def script_program(talp, mpi=None):
    flags = ("-DWITH_MPI",) if mpi else ()
    return talp.compile("caliper/script.c", "-pthread", *STRICT, *flags, mpi=mpi, link=True)


def script(talp, folder, steps, config=None, env=None, mpi=None, ranks=2):
    """Runs script.c; the steps are a list, or a text to split."""
    steps = steps.split() if isinstance(steps, str) else steps
    env = {**({"CALI_CONFIG": config} if config else {}), **(env or {})}
    launcher = mpi.launcher(ranks) if mpi else []
    return run([*launcher, script_program(talp, mpi), *steps], env=env, cwd=folder)


def slept(output):
    """The seconds that each sleep step took."""
    return [float(line) / 1e3 for line in output.split("\n") if line[:1].isdigit()]


def warnings_in(result):
    return [line for line in result.stderr.split("\n") if line.startswith("talp: warning: ")]
