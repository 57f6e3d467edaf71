"""100 million MPI calls and as many region pairs: every one is counted, and memory stays flat."""

import os

from harness import load_json, run

RANKS = 2
CALLS_PER_RANK = 50_000_000

# A leak of one byte in a thousand events would be twice this.
HEAP_SLACK_BYTES = 20_000
# Code and stack are paged in as a snapshot first reaches them.
RESIDENT_SLACK_BYTES = 1 << 20


def test_memory_is_flat(talp, mpich, tmp_path):
    program = talp.compile("hardening/soak.c", mpi=mpich, link=True)
    launcher = [*mpich.launcher(RANKS), "-outfile-pattern", "memory.%r"]
    flags = "--talp --talp-summary=all --talp-output-file=r.json --talp-snapshot=0.1"
    run([*launcher, *talp.preload(flags), program, CALLS_PER_RANK], cwd=tmp_path, time_limit_s=900,
        env={"CALI_CONFIG": "runtime-report(output=r.txt,profile.mpi)"})

    regions = load_json(tmp_path / "r.json")["Application"]
    init_and_finalize = 2
    assert regions.pop("Global")["numMpiCalls"] == RANKS * (CALLS_PER_RANK + init_and_finalize)
    assert {name: row["numMeasurements"] for name, row in regions.items()} == dict.fromkeys(
        ["handle", "by name", "annotation", "timer"], RANKS * CALLS_PER_RANK // 4)
    for rank in range(RANKS):
        lines = (tmp_path / f"memory.{rank}").read_text().splitlines()
        pages, heap = zip(*(map(int, line.split()) for line in lines))
        assert len(lines) == 10
        # From the second, since printing the first makes stdout's buffer.
        assert heap[-1] - heap[1] <= HEAP_SLACK_BYTES, heap
        assert (pages[-1] - pages[1]) * os.sysconf("SC_PAGE_SIZE") <= RESIDENT_SLACK_BYTES, pages
