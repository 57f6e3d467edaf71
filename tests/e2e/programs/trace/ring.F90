! Rank 0 sends three messages to rank 1, through the binding that MPIF_H or USE_F08 selects.
program ring
#if defined USE_F08
  use mpi_f08
#elif !defined MPIF_H
  use mpi
#endif
  implicit none
#ifdef MPIF_H
  include 'mpif.h'
#endif
#ifdef USE_F08
  type(MPI_Comm) :: twin
  type(MPI_Request) :: requests(2)
#else
  integer :: twin, requests(2)
#endif
  integer :: rank, error, total
  integer, asynchronous :: cells(3), more(3)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_dup(MPI_COMM_WORLD, twin, error)
  cells = 0
  more = 0
  if (rank == 0) then
    call MPI_Send(cells, 1, MPI_INTEGER, 1, 11, twin, error)
    call MPI_Isend(cells, 2, MPI_INTEGER, 1, 12, twin, requests(1), error)
    call MPI_Isend(more, 3, MPI_INTEGER, 1, 13, twin, requests(2), error)
  else
    call MPI_Recv(cells, 3, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, twin, MPI_STATUS_IGNORE, error)
    call MPI_Irecv(cells, 3, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, twin, requests(1), error)
    call MPI_Irecv(more, 3, MPI_INTEGER, 0, 13, twin, requests(2), error)
  end if
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, twin, error)
  call MPI_Finalize(error)
end program
