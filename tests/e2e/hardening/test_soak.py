"""100 million MPI calls and as many region pairs: every one is counted, and memory stays flat."""

import json

import pytest

from harness import load_json, run

pytestmark = pytest.mark.shares_cpus

RANKS = 2
STEPS = 2000
CALLS_PER_RANK = STEPS * 25_000

# A leak of one byte in a thousand events would be twice this.
HEAP_SLACK_BYTES = 20_000
# Code and stack are paged in as a snapshot first reaches them.
RESIDENT_SLACK_BYTES = 1 << 20


def test_memory_is_flat(talp, mpich, tmp_path):
    program = talp.compile("hardening/soak.c", mpi=mpich, link=True)
    flags = "--talp --talp-summary=all --talp-output-file=r.json --talp-snapshot=0.1"
    run([*mpich.launcher(RANKS), *talp.preload(flags), program, STEPS], cwd=tmp_path,
        time_limit_s=900, env={"CALI_CONFIG": "runtime-report(output=r.txt,profile.mpi)"})

    regions = load_json(tmp_path / "r.json")["Application"]
    init_rank_and_finalize = 3
    assert regions.pop("Global")["numMpiCalls"] == RANKS * (CALLS_PER_RANK + init_rank_and_finalize)
    assert {name: row["numMeasurements"] for name, row in regions.items()} == dict.fromkeys(
        ["handle", "by name", "annotation", "timer"], RANKS * CALLS_PER_RANK // 4)
    for rank in range(RANKS):
        uses = list(map(json.loads, (tmp_path / f"use.{rank}").read_text().splitlines()))
        assert len(uses) == 10
        # From the second, since the first note allocates too.
        assert uses[-1]["heap"] - uses[1]["heap"] <= HEAP_SLACK_BYTES, uses
        assert uses[-1]["resident"] - uses[1]["resident"] <= RESIDENT_SLACK_BYTES, uses
