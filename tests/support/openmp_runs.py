"""What the tests that use an OpenMP runtime share."""

import shutil
import subprocess
from pathlib import Path

import pytest


def library_of(compiler, name):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    path = Path(subprocess.check_output([compiler, f"-print-file-name={name}"], text=True).strip())
    if not path.is_absolute():
        pytest.skip(f"{name} is not installed")
    return path.resolve()


def assert_unmeasured(report, words):
    assert words in report["unmeasured"]["openmp"]
    whole = report["Application"]["Global"]
    assert whole["ompParallelEfficiency"] is None and whole["parallelEfficiency"] is None
