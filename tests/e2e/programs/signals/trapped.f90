! Divides by zero, or overflows its stack, beneath gfortran's handlers.
program trapped
  implicit none
  interface
    subroutine measure() bind(c)
    end subroutine
  end interface
  real, volatile :: zero = 0
  call measure()
  if (command_argument_count() > 0) call descend(1)
  print *, 1 / zero ! divide
contains
  recursive subroutine descend(depth)
    integer, intent(in) :: depth
    integer, volatile :: frame(1000)
    frame = depth
    if (depth > 0) call descend(depth + 1)
    print *, frame(1)
  end subroutine
end program
