! The cases of constructs.c that take other paths from Fortran, with the same plans.
program constructs
  use iso_c_binding
  use omp_lib
  implicit none
  include 'dlbf_talp.h'
  interface
    integer(c_int) function usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end function
  end interface
  integer, parameter :: unit_ms = 60
  real(8) :: overshoot_ms = 0, before, began, ended
  character(32) :: name
  type(c_ptr) :: region
  integer(omp_lock_kind) :: held
  integer :: i, total

  call get_command_argument(1, name)
  !$omp parallel num_threads(2)
  call work(0)
  !$omp end parallel
  region = dlb_monitoringregionregister('case'//c_null_char)
  before = omp_get_wtime()
  if (dlb_monitoringregionstart(region) /= 0) error stop 'start'
  began = omp_get_wtime()

  select case (name)
  case ('barrier')
    !$omp parallel num_threads(2)
    call work(1 + 2 * omp_get_thread_num())
    !$omp barrier
    call work(3 - 2 * omp_get_thread_num())
    !$omp end parallel
  case ('loop_static')
    !$omp parallel do num_threads(2) schedule(static)
    do i = 1, 4
      call work(merge(2, 1, i <= 2))
    end do
  case ('loop_dynamic')
    !$omp parallel do num_threads(2) schedule(dynamic)
    do i = 1, 3
      call work(merge(4, 1, i == 1))
    end do
  case ('loop_guided')
    !$omp parallel num_threads(2)
    !$omp do schedule(guided)
    do i = 1, 2
      call work(merge(3, 1, i == 1))
    end do
    call work(1)
    !$omp end parallel
  case ('loop_ordered')
    !$omp parallel do num_threads(2) ordered schedule(static, 1)
    do i = 1, 2
      call arrive()
      !$omp ordered
      call work(2)
      !$omp end ordered
    end do
  case ('sections')
    !$omp parallel sections num_threads(2)
    !$omp section
    call work(3)
    !$omp section
    call work(1)
    !$omp end parallel sections
  case ('single')
    !$omp parallel num_threads(2) private(i)
    !$omp single
    call work(2)
    i = 1
    !$omp end single copyprivate(i)
    call work(i)
    !$omp end parallel
  case ('critical')
    !$omp parallel num_threads(2)
    call arrive()
    !$omp critical
    call work(2)
    !$omp end critical
    !$omp end parallel
  case ('lock')
    call omp_init_lock(held)
    !$omp parallel num_threads(2)
    call arrive()
    call omp_set_lock(held)
    call work(2)
    call omp_unset_lock(held)
    !$omp end parallel
  case ('reduction')
    total = 0
    !$omp parallel do num_threads(2) reduction(+:total)
    do i = 1, 2
      call work(2 * i - 1)
      total = total + i
    end do
    if (total /= 3) error stop 'sum'
  case ('taskgroup')
    !$omp parallel num_threads(2)
    !$omp single
    !$omp taskgroup
    !$omp task
    call work(3)
    !$omp end task
    call work(1)
    !$omp end taskgroup
    !$omp end single
    !$omp end parallel
  case ('taskloop')
    !$omp parallel num_threads(2)
    !$omp single
    !$omp taskloop num_tasks(3)
    do i = 1, 3
      call work(2)
    end do
    !$omp end single
    !$omp end parallel
  case default
    error stop 'no such case'
  end select

  ended = omp_get_wtime()
  if (dlb_monitoringregionstop(region) /= 0) error stop 'stop'
  print '(3f14.3)', (ended - began) * 1000, (omp_get_wtime() - before) * 1000, overshoot_ms

contains

  subroutine arrive()
    real(8) :: late_ms
    late_ms = (omp_get_wtime() - began) * 1000
    !$omp atomic
    overshoot_ms = overshoot_ms + late_ms
  end subroutine

  subroutine work(units)
    integer, intent(in) :: units
    real(8) :: start, late_ms
    start = omp_get_wtime()
    if (usleep(units * unit_ms * 1000) /= 0) error stop 'usleep'
    late_ms = (omp_get_wtime() - start) * 1000 - units * unit_ms
    !$omp atomic
    overshoot_ms = overshoot_ms + late_ms
  end subroutine
end program
