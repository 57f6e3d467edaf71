"""Matrix products on OpenBLAS's own threads."""

import sys
from pathlib import Path

import numpy

assert "openblas" in Path("/proc/self/maps").read_text(), "NumPy does not use OpenBLAS"
matrix = numpy.random.default_rng(1).random((1500, 1500))
for _ in range(40 * int(sys.argv[1])):
    matrix = matrix @ matrix.T
    matrix /= matrix.max()
print("result", matrix.sum().hex())
