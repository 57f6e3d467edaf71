! Regions in Fortran.
!
!     gfortran $(pkg-config --variable=includedir talp)/talp.F90 regions.f90 \
!         $(pkg-config --libs talp) -o regions
!     talp-run ./regions
program regions
  use talp
  use, intrinsic :: iso_fortran_env, only: int64
  implicit none
  integer :: step

  call talp_metadata_set("cells", 4096)
  call talp_measurement_pause()
  call work(50) ! set-up
  call talp_measurement_resume()

  call talp_region_begin("steps")
  do step = 1, 10
    call solve()
    if (mod(step, 5) == 0) then
      call talp_region_begin("output")
      call work(5)
      call talp_region_end("output")
    end if
  end do
  call talp_region_end("steps")

contains

  subroutine solve()
    call talp_region_begin("solve")
    call work(2)
    call talp_region_end("solve")
  end subroutine

  subroutine work(milliseconds)
    integer, intent(in) :: milliseconds
    integer(int64) :: start, now, rate
    call system_clock(start, rate)
    now = start
    do while ((now - start)*1000 < milliseconds*rate)
      call system_clock(now)
    end do
  end subroutine

end program
