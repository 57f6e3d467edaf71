"""Each rank writes every other column of one HDF5 data set."""

import sys

import h5py
import numpy
from mpi4py import MPI

ROWS, COLUMNS = 2000 * int(sys.argv[1]), 1000

world = MPI.COMM_WORLD
values = numpy.arange(ROWS * COLUMNS, dtype="f8").reshape(ROWS, COLUMNS)
with h5py.File("data.h5", "w", driver="mpio", comm=world) as file:
    data = file.create_dataset("data", values.shape, values.dtype)
    data[:, world.rank::world.size] = values[:, world.rank::world.size]
if world.rank == 0:
    with h5py.File("data.h5") as file:
        print("result", numpy.array_equal(file["data"][:], values), file["data"][:].sum())
