import contextlib
import os
import shutil
import sys
from pathlib import Path

import pytest

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / name) for name in ("support", "apps")]

pytest.register_assert_rewrite("pages")

from browser import Chromium, Firefox  # noqa: E402
from harness import CHECKOUT, Install, Mpi, run  # noqa: E402
from report_files import Report  # noqa: E402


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


# Every test that can runs on this MPI, and the others are skipped.
ONLY_MPI = os.environ.get("TALP_TEST_MPI")


# Open MPI spends 0.2 s of each start on ruling out networks, and both MPIs list the PCI devices.
if not ONLY_MPI:
    os.environ.setdefault("OMPI_MCA_pml", "ob1")
    os.environ.setdefault("HWLOC_COMPONENTS", "-linuxio,-pci,-opencl,-gl")


def installed(name):
    found = Mpi(name)
    if ONLY_MPI not in (None, name):
        pytest.skip(f"only {ONLY_MPI} is tested")
    if not found.installed:
        pytest.skip(f"{name} is not installed")
    return found


@pytest.fixture(scope="session", params=[ONLY_MPI] if ONLY_MPI else ["openmpi", "mpich"])
def mpi(request):
    return installed(request.param)


@pytest.fixture(scope="session")
def openmpi():
    return installed(ONLY_MPI or "openmpi")


@pytest.fixture(scope="session")
def mpich():
    return installed("mpich")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_browsers"):
        metafunc.parametrize("browser", [Chromium, Firefox], indirect=True)


def part_of(item):
    shares = item.get_closest_marker("shares_cpus") and not item.get_closest_marker("alone")
    return "shared" if shares else "alone"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """./run test takes the two parts in turn."""
    if part := os.environ.get("TALP_TEST_PART"):
        config.hook.pytest_deselected(items=[item for item in items if part_of(item) != part])
        items[:] = [item for item in items if part_of(item) == part]
        # The longest begin first, so that no worker is left to finish one alone.
        items.sort(key=lambda item: item.path.parent.name != "hardening")


@pytest.fixture(scope="module")
def browsers():
    """Those that a module has started, which do not outlive it to disturb timed tests."""
    with contextlib.ExitStack() as stack:
        yield stack, {}


@pytest.fixture
def browser(request, browsers, tmp_path_factory):
    """Chromium, and also Firefox for a test with the mark both_browsers."""
    kind = getattr(request, "param", Chromium)
    stack, started = browsers
    if not shutil.which(kind.program):
        pytest.skip(f"{kind.program} is not installed")
    if kind not in started:
        if kind is Chromium and not kind.has_sandbox():
            pytest.skip("without user namespaces, chromium needs the package chromium-sandbox")
        started[kind] = stack.enter_context(kind(tmp_path_factory.mktemp(kind.program)))
    return started[kind]


@pytest.fixture
def show(talp, browser, tmp_path):
    """Opens what talp-report writes. No page may ask for anything else, or raise a complaint."""
    page = tmp_path / "page.html"

    def write_and_open(*words, status=0, **how):
        page.write_text(Report(talp).text(*words, "--format=html", status=status), "utf-8")
        browser.open(page, **how)
        return page

    yield write_and_open
    assert {url for url in browser.requests() if not url.startswith("data:")} <= {page.as_uri()}
    assert browser.complaints() == []
