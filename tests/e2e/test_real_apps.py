"""Debian's own builds of LAMMPS and HPC Challenge, unmodified."""

import re
import shutil
from pathlib import Path

import pytest

from harness import run
from mpi_runs import calls_by_function

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
LAMMPS = ["lmp", "-log", "none", "-in"]

needs_lammps = pytest.mark.skipif(not (shutil.which("lmp") and MELT.exists()),
                                  reason="LAMMPS and its examples are not installed")

# The atoms fill only the first rank's half of the box.
HALF_FILLED = """
units lj
atom_style atomic
lattice fcc 0.8442
processors 2 1 1
region box block 0 24 0 10 0 10
region half block 1 11 0 10 0 10
create_box 1 box
create_atoms 1 region half
mass 1 1.0
velocity all create 0.5 87287
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
fix 1 all nve
run 500
"""


def thermo_table(output):
    return re.search(r"^ *Step .*?(?=^Loop time)", output, re.M | re.S)[0]


@needs_lammps
def test_lammps_gives_the_same_results(talp, openmpi, tmp_path):
    bare = run([*openmpi.launcher(2), *LAMMPS, MELT], cwd=tmp_path)
    report, result = talp.measure([*LAMMPS, MELT], tmp_path, openmpi.launcher(2))
    assert thermo_table(result.stdout) == thermo_table(bare.stdout)
    calls = calls_by_function(report)
    assert calls["MPI_Send"] == calls["MPI_Irecv"] == calls["MPI_Wait"] > 1000
    assert any("lammps" in row["module"] for row in report["mpiCallSites"])


@needs_lammps
def test_lammps_agrees_on_its_imbalance(talp, openmpi, tmp_path):
    (tmp_path / "in.half").write_text(HALF_FILLED)
    report, result = talp.measure([*LAMMPS, "in.half"], tmp_path, openmpi.launcher(2))
    # Its timing table has the least, mean and greatest time of a rank for each section.
    sections = re.findall(r"^(?:Pair|Neigh|Modify) *\|[^|]*\|([^|]*)\|([^|]*)\|", result.stdout,
                          re.M)
    assert len(sections) == 3
    theirs = sum(float(mean) for mean, _ in sections) / sum(float(most) for _, most in sections)
    whole = report["Application"]["Global"]
    assert theirs < 0.6
    assert whole["mpiLoadBalance"] == pytest.approx(theirs, abs=0.08)
    assert whole["slowestRank"] == 0
    assert max(report["mpiFunctions"], key=lambda row: row["time"])["maxTimeRank"] == 1


@pytest.mark.skipif(not (shutil.which("hpcc") and HPCC_INPUT.exists()),
                    reason="HPC Challenge is not installed")
def test_hpc_challenge_passes_and_polls(talp, openmpi, tmp_path):
    text = re.sub(r"^\d+(?= +Ns)", "200", HPCC_INPUT.read_text(), flags=re.M)
    (tmp_path / "hpccinf.txt").write_text(re.sub(r"^\d+(?= +Ps)", "1", text, flags=re.M))
    report, _ = talp.measure(["hpcc"], tmp_path, openmpi.launcher(2))
    output = (tmp_path / "hpccoutf.txt").read_text()
    assert "Success=1" in output and "MPIRandomAccess_Errors=0" in output
    assert calls_by_function(report)["MPI_Testany"] > 10_000
    assert "polling" in {row["category"] for row in report["mpiCategories"]}
