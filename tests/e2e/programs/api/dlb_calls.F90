! DLB's calls through its include files. This is valid in fixed and in free form.
      program dlb_calls
        use iso_c_binding
        implicit none
        include 'dlbf.h'
        include 'dlbf_talp.h'
        type(c_ptr) :: h, last
        type(dlb_monitor_t), pointer :: region
        type(dlb_pop_metrics_t) :: pop
        type(dlb_node_metrics_t) :: node
        character(kind=c_char), pointer :: text(:)
        character(*), parameter :: flags = '--talp'//c_null_char
        integer(c_int) :: major, minor, patch

        call check(1, dlb_init(0, c_null_ptr, flags) == DLB_SUCCESS)
        call check(2, dlb_init(0, c_null_ptr, flags) == DLB_ERR_INIT)
        call check(3, dlb_getversion(major, minor, patch) == 0)
        call check(4, major == 3 .and. minor == 7)
        call c_f_pointer(dlb_strerror(DLB_ERR_NOTALP), text, [14])
        call check(5, transfer(text, repeat(' ', 14))=='DLB_ERR_NOTALP')

        h = dlb_monitoringregionregister('solver'//c_null_char)
        last = transfer(DLB_LAST_OPEN_REGION_INT, c_null_ptr)
        call check(6, dlb_monitoringregionstart(h) == 0)
        call check(7, dlb_monitoringregionreset(h) == 0)
        call check(8, dlb_monitoringregionstart(h) == 0)
        call check(9, dlb_monitoringregionstart(h) == DLB_NOUPDT)
        call check(10, dlb_monitoringregionupdate() == 0)
        call check(11, dlb_monitoringregionstop(last) == 0)
        call check(12, dlb_monitoringregionstop(last) == DLB_ERR_NOENT)
        call check(13, dlb_monitoringregionreport(h) == 0)
        call c_f_pointer(h, region)
        call c_f_pointer(region%name_, text, [6])
        call check(14, transfer(text, repeat(' ', 6)) == 'solver')
        call check(15, region%num_measurements == 1)
        call check(16, region%num_resets == 1)
        call check(17, region%elapsed_time > 0)
        call check(18, region%useful_time == region%elapsed_time)

        call check(19, dlb_talp_collectpopmetrics(h, pop) == 0)
        call check(20, pop%name(1) == 's' .and. pop%num_cpus == 1)
        call check(21, abs(pop%parallel_efficiency - 1) < 1e-6)
        h = DLB_GLOBAL_REGION
        call check(22, dlb_talp_collectpopnodemetrics(h, node) == 0)
        call check(23, node%name(1) == 'G')
        call check(24, node%processes_per_node == 1)
        h = dlb_monitoringregiongetglobal()
        last = dlb_monitoringregiongetimplicit()
        call check(25, c_associated(h, last))
        call check(26, dlb_setobserverrole(.true._c_bool) == 0)
        call check(27, dlb_monitoringregionupdate() == DLB_ERR_PERM)
        call check(28, dlb_setobserverrole(.false._c_bool) == 0)
        call check(29, dlb_finalize() == 0)
        call check(30, dlb_finalize() == DLB_NOUPDT)
      contains
        subroutine check(number, holds)
          integer, intent(in) :: number
          logical, intent(in) :: holds
          if (holds) return
          print *, 'failed: check', number
          stop 1
        end subroutine
      end program
