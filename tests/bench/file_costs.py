"""The cost of one call of the C library."""

from dataclasses import replace

from common import Setup, added, print_table, switched_off


def files_section(setup: Setup) -> None:
    program = setup.compile("gcc", "file_calls.c", "-fno-builtin", "-pthread", "-ldl")
    on = [*setup.talp.words(), setup.build / "src/run/talp-run", "-o", "files.json", program]
    results = replace(setup, rounds=min(setup.rounds, 3)).by_turns(
        {"bare": [program], "on": on, "off": [*switched_off(setup.talp).words(), program]})
    bare = results["bare"]
    calls = {"pread": "`pread` of a byte",
             "pwrite": "`pwrite` of a byte", "thread_pwrite": "`pwrite` on a second thread",
             "fflush": "`fputc` and `fflush`", "fstat": "`fstat`",
             "stat": "`stat` of the same name", "stat_new": "`stat` of a new name",
             "open": "`open` and `close` of the same name, both",
             "open_new": "`open` and `close` of a new name, both",
             "null": "`write` to `/dev/null`", "pipe": "`write` and `read` on a pipe, each",
             "socket": "`send` and `recv`, each", "poll": "`poll` that need not wait",
             "futex": "a futex wait that need not", "waitpid": "`waitpid` without a child"}
    loops = {"malloc": "`malloc` and `free`", "getc": "`getc`", "fputc": "`fputc`",
             "fprintf": "`fprintf`"}
    print_table(
        f"Added per call of the C library, × the floor of {bare['floor']:.1f} ns",
        ["Call", "Bare ns", "talp", "preloaded but off"],
        [["`pwrite` between two readings of the clock, without talp", f"{bare['clocks']:.0f}",
          f"{bare['clocks_more'] / bare['floor']:.2f}×", ""],
         *([label, f"{bare[key]:.0f}",
            *(added(results, run, f"{key}_more") for run in ("on", "off"))]
           for key, label in calls.items()),
         *([label, f"{bare[key]:.1f}", added(results, "on", key), added(results, "off", key)]
           for key, label in loops.items()),
         ["threads of the process meanwhile",
          *(f"{run['threads']:.0f}" for run in results.values())]])
