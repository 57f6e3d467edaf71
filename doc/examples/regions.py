"""Regions in Python.

    talp-run python3 regions.py
"""

import time

import talp


@talp.region
def solve() -> None:
    time.sleep(0.002)


talp.set_metadata("cells", 4096)
with talp.paused():
    time.sleep(0.05)  # set-up

with talp.region("steps"):
    for step in range(1, 11):
        solve()
        if step % 5 == 0:
            with talp.region("output", colour=0xFF8800):
                time.sleep(0.005)
