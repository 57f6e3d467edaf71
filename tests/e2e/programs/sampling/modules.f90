module solver
  implicit none
contains
  subroutine relax()
    real :: began, now
    call cpu_time(began)
    now = began
    do while (now < began + 0.2)
      call cpu_time(now)
    end do
  end subroutine
end module

program modules
  use solver
  call relax()
end program
