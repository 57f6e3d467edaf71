! The Fortran module. Prints the codes that it gets.
program uses_module
  use talp
  use, intrinsic :: iso_fortran_env, only: int64, real64
  implicit none
  character(len=40) :: name
  type(talp_timer) :: timer, never_got
  integer :: step, codes(7)

  call talp_metadata_set("case", "cavity   ")
  call talp_metadata_set("cells", 64)
  call talp_metadata_set("particles", 2_int64**40)
  call talp_metadata_set("dt", 0.3)
  call talp_metadata_set("limit", huge(1.0))
  call talp_metadata_set("viscosity", 0.1_real64)

  timer = talp_timer_get("total")
  call talp_timer_start(timer, codes(1))
  call talp_timer_start(timer, ierr=codes(2))
  call talp_timer_start(never_got, codes(3))
  call talp_region_set_colour("step 1", int(z'FF8800'))
  do step = 1, 3
    write (name, '(a, i0)') "step ", mod(step, 2)
    call talp_region_begin(name)
    call talp_region_end(trim(name))
  end do
  call talp_region_end("never begun", codes(4))

  call talp_measurement_pause(codes(5))
  call talp_region_begin("unseen")
  call talp_region_end("unseen")
  call talp_measurement_resume()
  call talp_measurement_resume(codes(6))

  call talp_timers_set_aside()
  call talp_timer_clear(timer)
  name = "inner.txt"
  call talp_timers_print(name, codes(7))
  call talp_timers_restore()
  call talp_timer_stop(timer)
  print '(7(i0, 1x), l1)', codes, talp_timer_seconds(timer) > 0
  call talp_timers_print()
end program
