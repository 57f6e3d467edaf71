! talp for Fortran 2003 and later. Compile this file with your program, since a compiled module
! suits one compiler only. The calls are those of talp.h; they take ordinary strings, whose trailing
! blanks are ignored, and give their code in an optional last argument.
!
! With TALP_DISABLE defined, they do nothing and need no library.
#ifdef TALP_DISABLE
#define FROM_LIBRARY(expression, otherwise) otherwise
#else
#define FROM_LIBRARY(expression, otherwise) expression
#endif

module talp
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: talp_region_begin, talp_region_end, talp_region_set_colour
  public :: talp_measurement_pause, talp_measurement_resume, talp_metadata_set
  public :: talp_timer, talp_timer_get, talp_timer_start, talp_timer_stop, talp_timer_clear
  public :: talp_timer_seconds, talp_timers_set_aside, talp_timers_restore, talp_timers_print

  integer(c_int), parameter :: OFF = -16

  type :: talp_timer
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface talp_metadata_set
    module procedure set_text, set_int32, set_int64, set_float, set_double
  end interface

  interface
    integer(c_int) function c_begin(name) bind(c, name='talp_region_begin')
      import
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_end(name) bind(c, name='talp_region_end')
      import
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_colour(name, colour) bind(c, name='talp_region_set_colour')
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int32_t), value :: colour
    end function

    integer(c_int) function c_pause() bind(c, name='talp_measurement_pause')
      import
    end function

    integer(c_int) function c_resume() bind(c, name='talp_measurement_resume')
      import
    end function

    integer(c_int) function c_set_text(name, text) bind(c, name='talp_metadata_set')
      import
      character(kind=c_char), intent(in) :: name(*), text(*)
    end function

    integer(c_int) function c_set_int(name, number) bind(c, name='talp_metadata_set_int')
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: number
    end function

    integer(c_int) function c_set_double(name, number) bind(c, name='talp_metadata_set_double')
      import
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: number
    end function

    type(c_ptr) function c_get(name) bind(c, name='talp_timer_get')
      import
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_start(timer) bind(c, name='talp_timer_start')
      import
      type(c_ptr), value :: timer
    end function

    integer(c_int) function c_stop(timer) bind(c, name='talp_timer_stop')
      import
      type(c_ptr), value :: timer
    end function

    integer(c_int) function c_clear(timer) bind(c, name='talp_timer_clear')
      import
      type(c_ptr), value :: timer
    end function

    real(c_double) function c_seconds(timer) bind(c, name='talp_timer_seconds')
      import
      type(c_ptr), value :: timer
    end function

    integer(c_int) function c_set_aside() bind(c, name='talp_timers_set_aside')
      import
    end function

    integer(c_int) function c_restore() bind(c, name='talp_timers_restore')
      import
    end function

    integer(c_int) function c_print(path) bind(c, name='talp_timers_print')
      import
      type(c_ptr), value :: path
    end function
  end interface

contains

  pure function for_c(text)
    character(*), intent(in) :: text
    character(len=len_trim(text) + 1, kind=c_char) :: for_c
    for_c(:len(for_c) - 1) = text
    for_c(len(for_c):) = c_null_char
  end function

  subroutine give(code, ierr)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: ierr
    if (present(ierr)) ierr = code
  end subroutine

  subroutine talp_region_begin(name, ierr)
    character(*), intent(in) :: name
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_begin(for_c(name)), OFF), ierr)
  end subroutine

  subroutine talp_region_end(name, ierr)
    character(*), intent(in) :: name
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_end(for_c(name)), OFF), ierr)
  end subroutine

  subroutine talp_region_set_colour(name, colour, ierr)
    character(*), intent(in) :: name
    integer, intent(in) :: colour
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_colour(for_c(name), int(colour, c_int32_t)), OFF), ierr)
  end subroutine

  subroutine talp_measurement_pause(ierr)
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_pause(), OFF), ierr)
  end subroutine

  subroutine talp_measurement_resume(ierr)
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_resume(), OFF), ierr)
  end subroutine

  subroutine set_text(name, value, ierr)
    character(*), intent(in) :: name, value
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_set_text(for_c(name), for_c(value)), OFF), ierr)
  end subroutine

  subroutine set_int64(name, value, ierr)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: value
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_set_int(for_c(name), value), OFF), ierr)
  end subroutine

  subroutine set_int32(name, value, ierr)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: value
    integer, intent(out), optional :: ierr
    call set_int64(name, int(value, c_int64_t), ierr)
  end subroutine

  subroutine set_double(name, value, ierr)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_set_double(for_c(name), value), OFF), ierr)
  end subroutine

  subroutine set_float(name, value, ierr)
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value
    integer, intent(out), optional :: ierr
    character(32) :: form, text
    real(c_double) :: typed
    integer :: decimals
    ! The shortest decimal that gives this value, since 0.1 would widen to 0.10000000149.
    do decimals = 0, 8
      write (form, '(a, i0, a)') '(es32.', decimals, ')'
      write (text, form) value
      read (text, *) typed
      if (abs(typed) > huge(value)) cycle
      if (transfer(real(typed, c_float), 0_c_int32_t) == transfer(value, 0_c_int32_t)) exit
    end do
    call set_double(name, typed, ierr)
  end subroutine

  type(talp_timer) function talp_timer_get(name) result(timer)
    character(*), intent(in) :: name
    timer%handle = FROM_LIBRARY(c_get(for_c(name)), c_null_ptr)
  end function

  subroutine talp_timer_start(timer, ierr)
    type(talp_timer), intent(in) :: timer
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_start(timer%handle), OFF), ierr)
  end subroutine

  subroutine talp_timer_stop(timer, ierr)
    type(talp_timer), intent(in) :: timer
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_stop(timer%handle), OFF), ierr)
  end subroutine

  subroutine talp_timer_clear(timer, ierr)
    type(talp_timer), intent(in) :: timer
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_clear(timer%handle), OFF), ierr)
  end subroutine

  real(c_double) function talp_timer_seconds(timer) result(seconds)
    type(talp_timer), intent(in) :: timer
    ! All bits set is a NaN.
    seconds = FROM_LIBRARY(c_seconds(timer%handle), transfer(-1_c_int64_t, seconds))
  end function

  subroutine talp_timers_set_aside(ierr)
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_set_aside(), OFF), ierr)
  end subroutine

  subroutine talp_timers_restore(ierr)
    integer, intent(out), optional :: ierr
    call give(FROM_LIBRARY(c_restore(), OFF), ierr)
  end subroutine

  subroutine talp_timers_print(path, ierr)
    use, intrinsic :: iso_fortran_env, only: output_unit
    character(*), intent(in), optional :: path
    integer, intent(out), optional :: ierr
    character(kind=c_char), allocatable, target :: letters(:)
    type(c_ptr) :: c_path
    integer :: ignored
    c_path = c_null_ptr
    if (present(path)) then
      allocate (letters(len_trim(path) + 1))
      letters(:) = transfer(for_c(path), letters)
      c_path = c_loc(letters)
    end if
    ! What the program has printed comes first.
    flush (output_unit, iostat=ignored)
    call give(FROM_LIBRARY(c_print(c_path), OFF), ierr)
  end subroutine

end module
