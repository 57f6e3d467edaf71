"""A GROMACS run of 1,728 waters with PME, from the files that Debian ships."""

import re
from pathlib import Path
from typing import List

from harness import run

WATERS = "/usr/share/gromacs/top/spc216.gro"
TOPOLOGY = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
SOL 1728
"""
PARAMETERS = """integrator = md
nsteps = {steps}
dt = 0.002
coulombtype = PME
nstlog = 50
gen-vel = yes
gen-seed = 1
"""


def prepare(folder: Path, steps: int) -> List[str]:
    """Writes the input, and returns the command that runs it there."""
    (folder / "topol.top").write_text(TOPOLOGY)
    (folder / "grompp.mdp").write_text(PARAMETERS.format(steps=steps))
    run(["gmx", "genconf", "-f", WATERS, "-nbox", 2, 2, 2, "-o", "conf.gro"], cwd=folder)
    run(["gmx", "grompp"], cwd=folder)
    return ["gmx_mpi", "mdrun", "-dlb", "no", "-notunepme", "-nobackup", "-pin", "off"]


def energies(folder: Path) -> List[str]:
    log = (folder / "md.log").read_text()
    return re.findall(r"^ +Energies \(kJ/mol\)\n.*?\n\n", log, re.M | re.S)
