"""The logic of ./run: installing packages (apt is a mock), counting results, checking layers."""

import shutil
import sys

import pytest

from harness import CHECKOUT, run

LIST = 'packages() { need here has id; need needed has tool; want wanted has extra; }'
APT_GET = """
echo "$*" >> "$HOME/log"
case $* in
*indextargets*) echo lists ;;
*install*) ln -s id "$PATH/tool" ;;
esac
"""


def provide(folder, status, user, packages=LIST, **mocks):
    """Provides LIST on a machine that has only the mocks; returns what was said and apt's calls."""
    commands = folder / "commands"
    commands.mkdir()
    for name in ("env", "ln"):
        (commands / name).symlink_to(shutil.which(name))
    for name, script in {"id": f"echo {user}", **mocks}.items():
        mock = commands / name.replace("_", "-")
        mock.write_text(f"#!/bin/sh\n{script}\n")
        mock.chmod(0o755)
    (folder / "log").touch()
    script = f'set -euo pipefail; . "$0/tools/common.sh"; . "$0/tools/packages.sh"; {packages}\n'
    result = run([shutil.which("bash"), "-c", script + "provide packages", CHECKOUT],
                 env={"PATH": commands, "HOME": folder}, status=status)
    return result.stderr, (folder / "log").read_text()


def test_nothing_is_installed_when_nothing_is_missing(tmp_path):
    assert provide(tmp_path, 0, 0, apt_get=APT_GET, tool="", extra="") == ("", "")


def test_root_installs_what_is_missing_and_says_so(tmp_path):
    said, calls = provide(tmp_path, 0, 0, apt_get=APT_GET, apt_cache="echo 'Candidate: 1.0'")
    assert "installing missing packages with apt-get: needed wanted" in said
    assert calls.endswith("install -y --no-install-recommends needed wanted\n")


def test_only_daemons_that_were_just_installed_are_stopped(tmp_path):
    note = 'echo "${0##*/} $*" >> "$HOME/log"'
    _, calls = provide(tmp_path, 0, 0, "packages() { want munge has id; want slurmd has tool; }",
                       apt_get=APT_GET, apt_cache="echo 'Candidate: 1.0'", service=note,
                       **{"update_rc.d": note})
    assert calls.endswith("recommends slurmd\nservice slurmd stop\nupdate-rc.d slurmd disable\n")


def test_a_user_goes_through_sudo_and_does_without_what_the_release_lacks(tmp_path):
    said, calls = provide(tmp_path, 0, 1000, apt_get=APT_GET, apt_cache="echo 'Candidate: (none)'",
                          sudo='printf "sudo " >> "$HOME/log"; exec "$@"')
    assert "parts are skipped: wanted" in said
    assert calls.splitlines()[-1].startswith("sudo ") and calls.endswith("recommends needed\n")


@pytest.mark.parametrize("mocks, advice", [
    ({"apt_get": APT_GET, "apt_cache": ""}, "run: apt-get update && apt-get install needed"),
    ({}, "install what Debian calls: needed"),
])
def test_what_cannot_be_installed_is_named(tmp_path, mocks, advice):
    said, calls = provide(tmp_path, 1, 1000, **mocks)
    assert advice in said and "install" not in calls


def test_results_are_added_up_and_a_lost_file_is_a_failure(tmp_path):
    good, bad = tmp_path / "good.xml", tmp_path / "bad.xml"
    good.write_text("<s><testcase/><testcase/><testcase><skipped/></testcase></s>")
    bad.write_text("<s><testcase><failure/></testcase><testcase><error/></testcase></s>")
    tally = [sys.executable, CHECKOUT / "tools/tally.py", good]
    assert run(tally).stdout == "2 passed, 0 failed, 1 skipped\n"
    failing = run([*tally, bad, tmp_path / "lost"], status=1)
    assert failing.stdout == "2 passed, 3 failed, 1 skipped\n"


@pytest.mark.parametrize("failing", ["nothing", "unit", "shared", "beside", "alone", "tally"])
def test_every_part_runs_in_its_turn_and_any_can_fail_the_whole(tmp_path, failing):
    (tmp_path / "meson-logs").mkdir()
    script = """set -euo pipefail; checkout=$0; . "$checkout/tools/build.sh"
        part() { echo "$1"; [ "$1" != "$FAILING" ]; }
        meson() { part unit; }
        python() { part "${TALP_TEST_PART-tally}"; }
        python=python beside=(sh -c 'sleep 0.1; echo beside; [ beside != "$FAILING" ]')
        test_build "$1"
    """
    result = run(["bash", "-c", script, CHECKOUT, tmp_path], {"FAILING": failing},
                 status=int(failing != "nothing"))
    assert result.stdout.split() == ["unit", "shared", "beside", "alone", "tally"]


@pytest.mark.quick
def test_the_sources_keep_to_their_layers():
    assert run([sys.executable, CHECKOUT / "tools/layers.py"]).stdout == ""


@pytest.mark.parametrize("name, text, complaint", [
    ("src/base/log.c", '#include "src/core/state.h"', "not in a lower layer"),
    ("src/base/log.c", '#include "../core/state.h"', "no path from the top folder"),
    ("src/core/new/part.c", "", "not in the list of layers"),
    ("src/loose.c", "", "holds only folders"),
    ("src/base/meson.build", "files('../core/state.h')", "belongs to another folder"),
    ("src/meson.build", "files('core/state.h')", "belongs to another folder"),
])
def test_a_file_that_breaks_the_layers_is_named(tmp_path, name, text, complaint):
    def write(path, content):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(content + "\n")

    check = [sys.executable, CHECKOUT / "tools/layers.py", tmp_path]
    write("src/base/log.h", "")
    write("src/core/state.h", '#include "src/base/log.h"')
    write("src/core/meson.build", "files('state.h')")
    assert run(check).stdout == ""
    write(name, text)
    [line] = run(check, status=1).stdout.splitlines()
    assert line.startswith(name + ": ") and complaint in line
