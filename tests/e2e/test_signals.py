"""Signals and crashes: the figures are saved, and the program behaves as it does without talp."""

import signal

import pytest

from faults import LIMIT_S, monitored, saved_report, states
from harness import load_json, run

SCHEDULERS = ["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGALRM", "SIGUSR1", "SIGUSR2", "SIGXCPU",
              "SIGXFSZ", "SIGPIPE", "SIGVTALRM", "SIGPROF", "SIGIO", "SIGPWR"]
CRASHES = ["SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGABRT", "SIGTRAP", "SIGSYS"]

# Each scene of scenes.c, and the signal that ends it.
SCENES = {
    "dispositions": None, "jump_out": None, "handle_faults": None, "children": None,
    "execs_and_exits": None, "bypass": None,
    "chain": "SIGTERM", "one_shot": "SIGTERM", "small_stack_signal": "SIGTERM",
    "wait_with_it_blocked": "SIGXCPU", "read_past_a_file": "SIGBUS",
    "give_up": "SIGABRT", "abort_handler_returns": "SIGABRT",
    "fault": "SIGSEGV", "fault_in_libc": "SIGSEGV", "call_nowhere": "SIGSEGV",
    "backtrace_and_fault_again": "SIGSEGV", "raise_in_the_handler": "SIGSEGV",
    "small_stack_fault": "SIGSEGV", "overflow": "SIGSEGV", "overflow_beneath_a_handler": "SIGSEGV",
    "overflow_with_a_stack_of_its_own": "SIGSEGV",
}


@pytest.fixture(scope="module")
def scenes(talp):
    return talp.compile("signals/scenes.c", "-pthread")


def own_lines(text):
    return [line for line in text.splitlines() if not line.startswith("talp: ")]


def compare(talp, command, folder, name, with_talp=None):
    """Runs a command bare and monitored; both must end by that signal, or with status 0."""
    status = -getattr(signal, name) if name else 0
    bare = run(command, cwd=folder, status=status, time_limit_s=LIMIT_S)
    seen = run(with_talp or [*monitored(talp), *command], cwd=folder, status=status,
               time_limit_s=LIMIT_S)
    assert seen.stdout == bare.stdout
    report = saved_report(talp, folder / "r.json.partial") if name else load_json(folder / "r.json")
    assert report["Application"]["phase"]["elapsedTime"] > 0
    if name:
        assert own_lines(seen.stderr) == own_lines(bare.stderr)
        assert states(report) == {name: "0"}
    return report


@pytest.mark.parametrize("name", SCHEDULERS + CRASHES)
def test_a_default_action_saves_and_still_kills(talp, scenes, tmp_path, name):
    compare(talp, [scenes, "send_signal", getattr(signal, name).value], tmp_path, name)


@pytest.mark.parametrize("scene", SCENES)
def test_a_scene_plays_as_without_talp(talp, scenes, tmp_path, scene):
    compare(talp, [scenes, scene], tmp_path, SCENES[scene])


@pytest.mark.parametrize("scene", ["dispositions", "chain", "fault"])
def test_linked_in_place_of_preloaded(talp, scenes, tmp_path, scene):
    linked = talp.compile("signals/scenes.c", "-pthread", link=True)
    flags = "DLB_ARGS=--talp --talp-output-file=r.json"
    compare(talp, [scenes, scene], tmp_path, SCENES[scene], ["env", flags, linked, scene])
