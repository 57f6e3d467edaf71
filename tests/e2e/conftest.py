import os
import sys
from pathlib import Path

import pytest

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / name) for name in ("support", "apps")]

from harness import CHECKOUT, Install, Mpi, run  # noqa: E402


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("TALP_BUILD_DIR", CHECKOUT / "build")).resolve()


@pytest.fixture(scope="session")
def talp(build_dir, tmp_path_factory):
    """The build, installed away from the prefix that it was configured for."""
    stage = tmp_path_factory.mktemp("install")
    run(["meson", "install", "--no-rebuild", "--quiet", "-C", build_dir, "--destdir", stage])
    (library,) = stage.rglob("libtalp.so")
    return Install(library.parents[1], tmp_path_factory.mktemp("programs"),
                   traps=bool(os.environ.get("TALP_TEST_TRAPS")))


def installed(name):
    found = Mpi(name)
    if not found.installed:
        pytest.skip(f"{name} is not installed")
    return found


@pytest.fixture(scope="session", params=["openmpi", "mpich"])
def mpi(request):
    return installed(request.param)


@pytest.fixture(scope="session")
def openmpi():
    return installed("openmpi")


@pytest.fixture(scope="session")
def mpich():
    return installed("mpich")
