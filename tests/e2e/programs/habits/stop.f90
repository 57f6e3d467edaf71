! Ends with STOP, at which gfortran lists the floating-point flags that are raised.
program stops
  use mpi
  implicit none
  integer :: error

  call MPI_Init(error)
  open (10, file="results")
  write (10, *) "buffered until exit"
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
  stop
end program
