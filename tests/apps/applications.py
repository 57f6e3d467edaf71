"""Debian's own builds of real applications, unmodified: how to run each, and what it computes."""

import gzip
import hashlib
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess
from typing import Callable, Dict, List, Set, Tuple, Union

INPUTS = Path(__file__).resolve().parent / "inputs"
sys.path.insert(0, str(INPUTS.parents[1] / "support"))

import water_box  # noqa: E402
from harness import Mpi, Variables, Words, run  # noqa: E402

CAVITY = Path("/usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity")
FOAM = {"WM_PROJECT_DIR": "/usr/share/openfoam"}
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
LAMMPS = ["lmp", "-log", "none", "-in"]
REPORT = "talp.json"


@dataclass(frozen=True)
class Application:
    # Writes the input into a folder, and returns the command that runs it there.
    prepare: Callable[[Path], Words]
    # What it computed, from that folder and its stdout; nothing if it failed.
    results: Callable[[Path, str], List[str]]
    needs: Tuple[Union[str, Path], ...]  # commands and files
    ranks: int = 2  # 0 without a launcher
    env: Variables = None

    @property
    def missing(self) -> List[str]:
        needs = [*self.needs, *(["mpirun.openmpi"] if self.ranks else [])]
        return [str(need) for need in needs
                if not (need.exists() if isinstance(need, Path) else shutil.which(need))]


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def lines_like(pattern: str, text: str) -> List[str]:
    return re.findall(pattern, text, re.M)


def thermo_table(output: str) -> List[str]:
    return re.findall(r"^ *Step .*?(?=^Loop time)", output, re.M | re.S)


def lammps(name: str, steps: int) -> Application:
    def prepare(folder: Path) -> Words:
        replace_in(Path(shutil.copy(INPUTS / name, folder)), r"^run .*", f"run {steps}")
        return [*LAMMPS, name]

    def results(folder: Path, output: str) -> List[str]:
        dumps = [digest(gzip.decompress(path.read_bytes())) for path in folder.glob("*.gz")]
        return thermo_table(output) + dumps

    return Application(prepare, results, ("lmp",))


def replace_in(path: Path, pattern: str, replacement: str) -> None:
    text, count = re.subn(pattern, replacement, path.read_text(), flags=re.M)
    assert count == 1, f"{path} has {count} matches of {pattern}"
    path.write_text(text)


def openfoam(cells: int = 20, tolerance: float = 1e-6, **controls: float) -> Application:
    """It traps floating-point errors by default."""
    def prepare(folder: Path) -> Words:
        shutil.copytree(CAVITY, folder, dirs_exist_ok=True)
        replace_in(folder / "system/blockMeshDict", r"\(20 20 1\)", f"({cells} {cells} 1)")
        replace_in(folder / "system/fvSolution", r"1e-06", str(tolerance))
        for name, value in controls.items():
            replace_in(folder / "system/controlDict", rf"^{name} .*", f"{name} {value};")
        (folder / "system/decomposeParDict").write_text(
            "FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }\n"
            "numberOfSubdomains 2;\nmethod simple;\ncoeffs { n (2 1 1); }\n")
        for tool in ("blockMesh", "decomposePar"):
            run([tool], FOAM, folder)
        return ["icoFoam", "-parallel"]

    def results(folder: Path, output: str) -> List[str]:
        fields = sorted(folder.glob("processor*/*/[Up]"))
        return lines_like(r"^End$", output) and [
            *lines_like(r"^trapFpe.*|.*Solving for.*", output),
            *(digest(path.read_bytes()) for path in fields)]

    return Application(prepare, results, ("icoFoam", CAVITY), env=FOAM)


def gromacs(program: str, ranks: int, *options: object, steps: int) -> Application:
    def prepare(folder: Path) -> Words:
        _, *words = water_box.prepare(folder, steps)
        return [program, *words, "-reprod", "-ntomp", 1, "-npme", 1, *options]

    return Application(prepare, lambda folder, _: water_box.energies(folder),
                       ("gmx", program), ranks)


def prepare_hpcc(folder: Path, size: int = 1000) -> Words:
    shutil.copy(HPCC_INPUT, folder / "hpccinf.txt")
    replace_in(folder / "hpccinf.txt", r"^\d+(?= +Ns)", str(size))
    replace_in(folder / "hpccinf.txt", r"^\d+(?= +Ps)", "1")
    return ["hpcc"]


def hpcc_results(folder: Path, _: str) -> List[str]:
    """The others depend on the clock, which seeds the inputs and bounds the loops."""
    text = (folder / "hpccoutf.txt").read_text()
    return lines_like(r"^Success=1$", text) and lines_like(
        r"^(?:HPL_(?:N|[RAXB]norm.)|MPIRandomAccess\w*_Errors)=.*", text)


def python(script: str, *needs: str, ranks: int = 0, options: Words = (),
           env: Variables = None, times: int = 1) -> Application:
    modules = tuple(Path("/usr/lib/python3/dist-packages", need) for need in needs)
    return Application(lambda _: ["/usr/bin/python3", "-B", *options, INPUTS / script, times],
                       lambda _, output: lines_like(r"^result .*", output), modules, ranks, env)


def cp2k(steps: int = 0) -> Application:
    """Its threads add up in no fixed order, so the last digits of the energy vary."""
    def prepare(folder: Path) -> Words:
        path = Path(shutil.copy(INPUTS / "water.cp2k", folder))
        if steps:
            replace_in(path, r"RUN_TYPE ENERGY", "RUN_TYPE MD")
            replace_in(path, r"\Z", f"&MOTION\n&MD\nSTEPS {steps}\n&END MD\n&END MOTION\n")
        return ["cp2k.psmp", "-i", path.name]

    return Application(
        prepare, lambda _, output: lines_like(r"ENERGY\| Total.* (-\d+\.\d{8})", output),
        ("cp2k.psmp", Path("/usr/share/cp2k/GTH_POTENTIALS")), 1, {"OMP_NUM_THREADS": 2})


def cases(times: int) -> Dict[str, Application]:
    """With `times`, most of them run about that many times as long."""
    return {
        "lammps-half": lammps("half.lammps", 1000 * times),
        "lammps-dump": lammps("dump.lammps", 60 * times),
        "openfoam": openfoam(40, deltaT=0.001, endTime=2 * times, writeInterval=1000),
        # With so loose a tolerance, its output takes about 70% of the time. More steps of the
        # same length would diverge.
        "openfoam-output": openfoam(100, 1, deltaT=0.00001 / times ** 2, endTime=0.0018 / times,
                                    writeInterval=1, writePrecision=16),
        "gromacs-pme": gromacs("gmx_mpi", 2, steps=800 * times),
        "gromacs-threads": gromacs("gmx", 0, "-ntmpi", 2, steps=800 * times),
        "cp2k": cp2k(times - 1),
        "hpcc": Application(lambda folder: prepare_hpcc(folder, round(1000 * times ** 0.5)),
                            hpcc_results, ("hpcc", HPCC_INPUT)),
        "h5py": python("strided.py", "h5py/_debian_h5py_mpi", ranks=2, times=times),
        "mpi4py-futures": python("futures.py", "mpi4py", ranks=2, options=["-m", "mpi4py.futures"],
                                 times=times),
        "numpy": python("products.py", "numpy", env={"OPENBLAS_NUM_THREADS": 2}, times=times),
        "multiprocessing": python("pool.py"),
    }


APPLICATIONS = cases(1)


def outcome(application: Application, folder: Path, monitor: Words = (),
            around: Words = ()) -> Tuple[List[str], Set[str], "CompletedProcess[str]"]:
    """Runs it in a new folder; returns its results, the names of its files and its output."""
    folder.mkdir()
    launcher = Mpi("openmpi").launcher(application.ranks) if application.ranks else []
    result = run([*around, *launcher, *monitor, *application.prepare(folder)], application.env,
                 folder)
    results = application.results(folder, result.stdout)
    assert results, f"no results in {folder}\n{result.stdout}\n{result.stderr}"
    return results, {str(path.relative_to(folder)) for path in folder.rglob("*")}, result


def compare(application: Application, folder: Path, talp_run: Words, talp_report: Path,
            around: Words = ()) -> str:
    """Asserts that it succeeds alike bare and monitored, and that talp leaves one report with a
    verdict and nothing else. `around` goes before the monitored run's launcher. Returns that run's
    stdout."""
    bare_results, bare_files, _ = outcome(application, folder / "bare")
    results, files, said = outcome(application, folder / "monitored", [*talp_run, "-o", REPORT],
                                   around)
    assert results == bare_results, f"the results differ\n{bare_results}\n{results}"
    assert REPORT in files, f"there is no report\n{said.stderr}"
    assert files == bare_files | {REPORT}, f"the files differ: {files ^ bare_files ^ {REPORT}}"
    text = run([talp_report, folder / "monitored" / REPORT]).stdout
    assert re.search(r"^Verdict\n\w", text, re.M), f"the report has no verdict\n{text}"
    return said.stdout
