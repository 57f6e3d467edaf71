"""The cost of one call of the C library."""

from statistics import median
from typing import Dict, List, Sequence

from common import Setup, added, print_table, switched_off
from instructions import fewest_instructions

CALLS = {
    "pread": "`pread` of a byte", "pwrite": "`pwrite` of a byte",
    "thread_pwrite": "`pwrite` on a second thread", "fflush": "`fputc` and `fflush`",
    "fstat": "`fstat`", "stat": "`stat` of the same name", "stat_new": "`stat` of a new name",
    "stat_unlike": "`stat` of a new name that takes a new row",
    "open": "`open` and `close` of the same name, each",
    "open_new": "`open` and `close` of a new name, each",
    "create": "the same for writing, which is always named",
    "read_seen": "`open`, `fstat`, `read` and `close` of a new name, each",
    "read_unseen": "the same without `fstat`, each",
    "null": "`write` to `/dev/null`", "pipe": "`write` and `read` on a pipe, each",
    "socket": "`send` and `recv`, each", "poll": "`poll` that need not wait",
    "waitpid": "`waitpid` without a child", "futex": "a futex wait that need not",
    "thread_futex": "the same after a thread has started"}
LOOPS = {"malloc": "`malloc` and `free`", "getc": "`getc`", "fputc": "`fputc`",
         "fprintf": "`fprintf`"}


def files_section(setup: Setup) -> None:
    program = setup.compile("gcc", "file_calls.c", "-fno-builtin", "-pthread", "-ldl")

    def least(*flags: str) -> List[object]:
        library = setup.compile("gcc", "least_wrappers.c", "-shared", "-fPIC", "-ldl", *flags)
        return ["env", f"LD_PRELOAD={library}"]

    launchers: Dict[str, Sequence[object]] = {
        "on": [*setup.talp.words(), setup.build / "src/run/talp-run", "-o", "files.json"],
        "times": least("-DTIMES"), "adds": least("-DTIMES", "-DIDLE_STEPS=20"),
        "off": switched_off(setup.talp).words(), "forwards": least(),
        "again": [], "bare": []}
    rounds = [{run: setup.figures([*words, program]) for run, words in launchers.items()}
              for _ in range(min(setup.rounds, 5))]
    # Not the best: a difference of two times is as often too small as too large.
    results = {run: {key: median(each[run][key] for each in rounds) for key in rounds[0][run]}
               for run in launchers}
    counts = [fewest_instructions(setup, launchers[run], program) for run in ("on", "off")]
    bare = results["bare"]

    def row(key: str) -> List[str]:
        on, times, adds, off, forwards, noise, _ = (added(results, run, f"{key}_more")
                                                    for run in launchers)
        if key == "fflush":  # a stream's writes pass such wrappers by
            times = adds = forwards = ""
        early = added(results, "on", f"{key}_early_more") if f"{key}_early" in bare else ""
        return [f"{bare[key]:.0f}", on, f"{counts[0][key]:.0f}", early, times, adds,
                off, f"{counts[1][key]:.0f}", forwards, noise]

    print_table(
        f"Added per call of the C library, × the floor of {bare['floor']:.1f} ns",
        ["Call", "Bare ns", "talp", "Its instructions", "talp, while it names every call",
         "A wrapper that only reads the clock", "With 160 additions",
         "talp, off", "Its instructions", "A wrapper that only forwards", "Bare against bare"],
        [[label, *row(key)] for key, label in CALLS.items()])
    print_table(
        "Added to the C library's own loops, × the floor", ["Call", "Bare ns", "talp", "talp, off"],
        [*([label, f"{bare[key]:.1f}", added(results, "on", key), added(results, "off", key)]
           for key, label in LOOPS.items()),
         ["threads of the process meanwhile",
          *(f"{results[run]['threads']:.0f}" for run in ("bare", "on", "off"))]])
