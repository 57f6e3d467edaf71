"""DLB_ARGS as the library reads it, and the manuals that describe it."""

import os
import re
import sys

import pytest

from harness import CHECKOUT, load_json, run

LATE_FLAGS = "launch/late_flags.c"


@pytest.mark.quick
def test_the_manuals_follow_the_table_of_flags(build_dir):
    run([sys.executable, CHECKOUT / "tools/flag_docs.py", "--build", build_dir, "--check"])


@pytest.mark.quick
def test_every_flag_that_the_docs_name_exists(talp):
    known = set(re.findall(r"--talp[\w-]*", run([talp.talp_run, "--help"]).stdout))
    pages = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("doc/*/*.md"), *CHECKOUT.glob("doc/man/*")]
    assert pages
    for page in pages:
        text = page.read_text(encoding="utf-8").replace("\\-", "-")
        assert set(re.findall(r"--talp(?:-[a-z]+)*", text)) <= known, page


@pytest.mark.parametrize("flag, name", [
    ("--talp-output-file t.json", "t.json"),
    ('--talp-output-file="my runs/first try.json"', "my runs/first try.json"),
    ("--talp-output-file='T.JSON'\r\n", "T.JSON"),
])
def test_the_report_goes_to_the_file_that_was_meant(talp, tmp_path, flag, name):
    run([talp.compile(LATE_FLAGS, link=True), ""], env={"DLB_ARGS": f"--talp {flag}"}, cwd=tmp_path)
    assert set(load_json(tmp_path / name)["Application"]) == {"Global", "a", "my b"}


def test_the_environment_wins_over_the_programs_own_flags(talp, tmp_path):
    own = "--talp --talp-output-file=own.json --talp-region-select='global,my b'"
    run([talp.compile(LATE_FLAGS, link=True), own], env={"DLB_ARGS": "--talp-output-file=env.json"},
        cwd=tmp_path)
    assert os.listdir(tmp_path) == ["env.json"]
    regions = load_json(tmp_path / "env.json")["Application"]
    assert {name for name in regions if regions[name]["numMeasurements"]} == {"Global", "my b"}


def test_numbers_have_a_point_in_a_decimal_comma_locale(talp, tmp_path):
    if not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("the locale sources are not installed")
    run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "comma"])
    german = {"LOCPATH": tmp_path, "LC_ALL": "comma"}
    program = talp.compile(LATE_FLAGS, link=True)
    point = run([program, "--talp --talp-finalize-timeout=2.5"], env=german)
    assert point.stdout == "0,5\n" and "--talp-finalize-timeout" not in point.stderr
    comma = run([program, "--talp --talp-finalize-timeout=2,5"], env=german)
    assert "not '2,5'" in comma.stderr


def test_mistakes_are_named_once_and_the_job_is_measured(talp, mpi, tmp_path):
    program = talp.compile("consumers/unannotated.c", mpi=mpi)
    report, result = talp.measure([program], tmp_path, mpi.launcher(4),
                                  flags="--lewi --talp-sumary=none --drom --shm-key=k")
    assert report["resources"]["numMpiRanks"] == 4
    assert result.stderr.count("--talp-sumary; the nearest is --talp-summary") == 1
    assert result.stderr.count("--lewi, --drom") == 1
    assert "--shm-key" not in result.stderr


def test_a_mistyped_switch_is_named_although_the_monitor_stays_off(talp, mpi):
    program = talp.compile("consumers/unannotated.c", mpi=mpi)
    result = run([*mpi.launcher(4), *talp.preload("--tlap"), program])
    assert result.stderr.count("--tlap; the nearest is --talp") == 1
    assert "efficiency" not in result.stderr
