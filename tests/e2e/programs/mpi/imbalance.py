"""Rank 0 works 50 ms and rank 1 200 ms."""

import json
import sys
import time

from mpi4py import MPI

world = MPI.COMM_WORLD
started = time.monotonic()
time.sleep(0.2 if world.rank else 0.05)
worked = time.monotonic() - started
world.Barrier()
assert world.allgather(world.rank) == [0, 1]
sys.stdout.write(json.dumps({"worked": world.rank, "ms": worked * 1e3}) + "\n")
