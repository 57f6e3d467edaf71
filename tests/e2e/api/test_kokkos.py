"""An unchanged Kokkos program."""

from pathlib import Path

import pytest

from harness import load_json, run
from region_checks import assert_within, bounds, tree, tree_calls, warnings

# Where Debian's Kokkos is: a package of its own, or a part of Trilinos.
BUILDS = {"/usr/include": "kokkoscore", "/usr/include/kokkos": "kokkoscore",
          "/usr/include/trilinos": "trilinos_kokkoscore"}


@pytest.fixture
def program(talp):
    for folder, library in BUILDS.items():
        if Path(folder, "Kokkos_Core.hpp").exists():
            threads = "#define KOKKOS_ENABLE_OPENMP\n" in Path(
                folder, "KokkosCore_config.h").read_text()
            return talp.compile("api/kokkos.cpp", "-std=c++17", "-O0", f"-I{folder}",
                                f"-l{library}", *["-fopenmp"] * threads)
    pytest.skip("Kokkos is not installed")


def test_regions_sections_and_kernels_form_the_tree(talp, program, tmp_path):
    result = run([talp.talp_run, "-o", "r.json", program], cwd=tmp_path)
    report = load_json(tmp_path / "r.json")
    assert tree_calls(report) == {
        "solve": 1, "solve/step 0": 2, "solve/step 0/fill": 2, "solve/step 1": 1,
        "solve/step 1/fill": 1, "solve/section": 1, "solve/section/sum": 1, "section": 0,
        "section/scan": 1, "slow": 1}
    assert [tree(report)[name, ]["kind"] for name in ("solve", "slow")] == ["region", "kernel"]
    assert_within(report["Application"]["slow"]["elapsedTime"], bounds(result)["slow"])
    assert result.stdout.splitlines()[1:] == ["sum 499500"] and warnings(result) == []


def test_kokkos_can_load_the_library_itself_and_it_is_inert_when_off(talp, program, tmp_path):
    tool = {"KOKKOS_PROFILE_LIBRARY": talp.library}
    result = run([program], env=tool, cwd=tmp_path)
    assert result.stdout.endswith("sum 499500\n") and "talp" not in result.stderr
    run([program], env={**tool, "DLB_ARGS": "--talp --talp-output-file=r.json"}, cwd=tmp_path)
    assert tree_calls(load_json(tmp_path / "r.json"))["solve/step 0/fill"] == 2
