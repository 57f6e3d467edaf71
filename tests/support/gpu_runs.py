"""Runs programs/gpu/player.c against the mock of CUPTI and the CUDA driver."""

import os
from pathlib import Path

import pytest

from harness import load_json, run

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))


def has_headers():
    header = TOOLKIT / "include/cupti_activity.h"
    return header.exists() and "CUpti_ActivityKernel10" in header.read_text()


def mock_library(talp, *flags):
    """It goes by the names of the driver and of CUPTI too, in its own folder."""
    if not has_headers():
        pytest.skip("the headers of CUDA 13's CUPTI are not installed")
    mock = talp.compile("gpu/mock.c", "-shared", "-fPIC", "-pthread", f"-I{TOOLKIT}/include",
                        *flags)
    for name in ("libcuda.so.1", "libcupti.so.13"):
        if not mock.with_name(name).exists():
            mock.with_name(name).symlink_to(mock)
    return mock


def player(talp, mpi=None):
    flags = ["-DWITH_MPI"] if mpi else []
    return talp.compile("gpu/player.c", str(mock_library(talp)), "-fopenmp", *flags, mpi=mpi,
                        link=True)


def play(talp, folder, steps, before=(), mpi=None, status=0, **env):
    """`before` are the words ahead of the program; with `mpi`, there are two ranks."""
    command = [*(mpi.launcher(2) if mpi else []), *before, player(talp, mpi), *steps.split()]
    return run(command, cwd=folder, env={"LD_LIBRARY_PATH": mock_library(talp).parent, **env},
               status=status)


def measure(talp, folder, steps, flags=("--gpu",), **options):
    """The JSON report, and the result."""
    result = play(talp, folder, steps, [talp.talp_run, "-o", "r.json", *flags], **options)
    return load_json(folder / "r.json"), result
