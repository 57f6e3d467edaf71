"""The example of LAMMPS that the tests run."""

import shutil
from pathlib import Path

import pytest

MELT = Path("/usr/share/lammps/examples/melt/in.melt")

needs_lammps = pytest.mark.skipif(not (shutil.which("lmp") and MELT.exists()),
                                  reason="LAMMPS and its examples are not installed")
