"""What ring.F90 does."""

from mpi4py import MPI

twin = MPI.COMM_WORLD.Dup()
if twin.rank == 0:
    twin.Send(bytearray(4), 1, 11)
    MPI.Request.Waitall([twin.Isend(bytearray(8), 1, 12), twin.Isend(bytearray(12), 1, 13)])
else:
    twin.Recv(bytearray(12))
    MPI.Request.Waitall([twin.Irecv(bytearray(12)), twin.Irecv(bytearray(12), 0, 13)])
twin.Barrier()
