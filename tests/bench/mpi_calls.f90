! Nanoseconds per MPI_Test from both Fortran modules, each the best of many batches. `early:name`
! is the best of the first few.
program mpi_calls
  implicit none
  integer, parameter :: batches = 1500, early_batches = 15, calls = 2000
  call through_mpi(.true.)
  call through_mpi_f08()
  call through_mpi(.false.)

contains

  subroutine through_mpi(first)
    use mpi
    logical, intent(in) :: first
    integer :: request, error, batch, i
    integer, save :: never
    logical :: done
    real(8) :: start, best
    if (.not. first) then
      call MPI_Finalize(error)
      return
    end if
    call MPI_Init(error)
    call MPI_Irecv(never, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, error)
    best = huge(best)
    do batch = 1, batches
      start = MPI_Wtime()
      do i = 1, calls
        call MPI_Test(request, done, MPI_STATUS_IGNORE, error)
      end do
      best = min(best, MPI_Wtime() - start)
      if (batch == early_batches) print '(a, f12.2)', 'early:use_mpi', best / calls * 1d9
    end do
    call MPI_Cancel(request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    print '(a, f12.2)', 'use_mpi', best / calls * 1d9
  end subroutine

  subroutine through_mpi_f08()
    use mpi_f08
    type(MPI_Request) :: request
    integer :: batch, i
    integer, save :: never
    logical :: done
    real(8) :: start, best
    call MPI_Irecv(never, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
    best = huge(best)
    do batch = 1, batches
      start = MPI_Wtime()
      do i = 1, calls
        call MPI_Test(request, done, MPI_STATUS_IGNORE)
      end do
      best = min(best, MPI_Wtime() - start)
      if (batch == early_batches) print '(a, f12.2)', 'early:use_mpi_f08', best / calls * 1d9
    end do
    call MPI_Cancel(request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    print '(a, f12.2)', 'use_mpi_f08', best / calls * 1d9
  end subroutine
end program
