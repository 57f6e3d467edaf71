! As polled_exchange.c.
program polled_exchange
  use mpi
  implicit none
  integer, parameter :: messages = 1999, polls = 1000
  integer :: requests(0:1), nothing(1), error, message, poll, found
  logical :: flag
  found = 0
  call MPI_Init(error)
  call MPI_Irecv(nothing, 0, MPI_INTEGER, 0, 1, MPI_COMM_WORLD, requests(0), error)
  do message = 1, messages
    call MPI_Irecv(nothing, 0, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, requests(1), error)
    call MPI_Send(nothing, 0, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, error)
    do poll = 1, polls
      call MPI_Test(requests(poll / polls), flag, MPI_STATUS_IGNORE, error)
      if (flag) found = found + 1
    end do
  end do
  call MPI_Send(nothing, 0, MPI_INTEGER, 0, 1, MPI_COMM_WORLD, error)
  call MPI_Wait(requests(0), MPI_STATUS_IGNORE, error)
  print '(a, i0, a)', '{"polls": ', messages * polls, '}'
  call MPI_Finalize(error)
  if (found /= messages) stop 1
end program
