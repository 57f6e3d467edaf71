/* The GPU's accounting, driven by the events that the adapter reports. It needs no CUDA. */
#include "metrics/pop.h"
#include "src/core/global.h"
#include "src/core/handle.h"
#include "src/sources/gpu/calls.h"
#include "src/sources/gpu/device.h"
#include "src/sources/gpu/gpu.h"
#include "tests/unit/core/stage.h"

const char *attach_to_nothing(void) __asm__("__wrap_talp_cupti_attach");
const char *attach_to_nothing(void) {
    return NULL;
}

static uint32_t last_id;
static int64_t epoch; /* of the devices' clock; each test has a stretch of its own */

static void begin_run(void) {
    stage_begin();
    talp_gpu_switch_on();
    talp_device_finish();
    talp_device_forget(&talp_whole_run);
    epoch += 1000000000;
}

static void begin(const char *name) {
    talp_stack_begin(talp_this_thread, name, "region");
}

static void end(const char *name) {
    talp_stack_end(talp_this_thread, name);
}

static uint32_t call(const char *function, int64_t ns) {
    talp_gpu_call_begin(function, ++last_id);
    advance(ns);
    talp_gpu_call_end();
    return last_id;
}

static uint32_t launch(void) {
    return call("cudaLaunchKernel", 0);
}

static void ran(uint32_t id, bool is_kernel, uint32_t device, int64_t start, int64_t stop) {
    talp_device_add(&(talp_gpu_work){epoch + start, epoch + stop, device, id, is_kernel});
}

static void kernel(uint32_t id, int64_t start, int64_t stop) {
    ran(id, true, 0, start, stop);
}

static talp_row check_device(const char *name, double useful, double communication) {
    talp_device_update();
    talp_row row = region_row(name);
    ASSERT_EXACT(VALUE(row, GPU_USEFUL), useful);
    ASSERT_EXACT(VALUE(row, GPU_COMMUNICATION), communication);
    return row;
}

static void assert_products(const talp_row *row) {
    ASSERT_EXACT(VALUE(*row, USEFUL) + VALUE(*row, MPI) + VALUE(*row, GPU_RUNTIME) +
                     VALUE(*row, OMP_IMBALANCE) + VALUE(*row, OMP_SCHEDULING) +
                     VALUE(*row, OMP_SERIALIZATION),
                 VALUE(*row, CPUS) * VALUE(*row, ELAPSED));
    ASSERT_NEAR(VALUE(*row, PARALLEL_EFF),
                VALUE(*row, MPI_PARALLEL_EFF) * VALUE(*row, OMP_PARALLEL_EFF) *
                    VALUE(*row, OFFLOAD_EFF),
                1e-12);
}

static void a_run_that_did_not_ask_has_no_gpu_figures(void) {
    stage_begin();
    call("cudaDeviceSynchronize", 30);
    talp_row row = region_row("Global");
    ASSERT_EXACT(VALUE(row, USEFUL), 30);
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
        CU_ASSERT(!talp_field_is_of_gpu(field) || isnan(row.value[field]));
}

static void nested_calls_count_once_and_those_of_mpi_not_at_all(void) {
    begin_run();
    talp_gpu_call_end(); /* of a call that began before we attached */
    advance(40);
    talp_gpu_call_begin("cudaMemcpy", ++last_id);
    advance(5);
    call("cuMemcpyHtoD_v2", 35);
    talp_gpu_call_end();
    talp_ledger_enter_mpi(&talp_this_thread->ledger, talp_clock_now());
    uint32_t by_mpi = call("cuMemcpyAsync", 20);
    talp_ledger_leave_mpi(&talp_this_thread->ledger, talp_clock_now());
    ran(by_mpi, false, 0, 80, 95);

    talp_row row = check_device("Global", 0, 15);
    assert_products(&row);
    ASSERT_EXACT(VALUE(row, GPU_CALLS), 1);
    ASSERT_EXACT(VALUE(row, GPU_RUNTIME), 40);
    ASSERT_EXACT(VALUE(row, MPI), 20);
    ASSERT_EXACT(VALUE(row, OFFLOAD_EFF), 0.5);
    ASSERT_EXACT(VALUE(row, MPI_PARALLEL_EFF), 0.8);
    ASSERT_EXACT(VALUE(row, PARALLEL_EFF), 0.4);
}

static void a_call_holds_up_all_cpus_outside_a_team_and_one_inside(void) {
    begin_run();
    begin("hybrid");
    call("cudaDeviceSynchronize", 50);
    talp_team *team = talp_team_fork((const void *)launch, 2);
    talp_team_begin_work(team, 0, 2);
    as_thread(1);
    talp_team_begin_work(team, 1, 2);
    kernel(launch(), 0, 7);
    talp_gpu_call_begin("cudaStreamSynchronize", ++last_id);
    advance(30);
    ASSERT_EXACT(VALUE(region_row("hybrid"), GPU_RUNTIME), 2 * 50 + 30);
    talp_gpu_call_end();
    advance(70);
    talp_runtime_enter(as_thread(1));
    as_thread(0);
    talp_team_join(team);
    end("hybrid");

    talp_row row = check_device("hybrid", 7, 0);
    assert_products(&row);
    ASSERT_EXACT(VALUE(row, GPU_CALLS), 3);
    ASSERT_EXACT(VALUE(row, GPU_RUNTIME), 130);
    ASSERT_EXACT(VALUE(row, USEFUL), 170);
    ASSERT_EXACT(VALUE(row, OMP_PARALLEL_EFF), 1);
}

static void work_goes_to_the_region_that_launched_it(void) {
    begin_run();
    begin("step");
    begin("launcher");
    uint32_t first = call("cudaLaunchKernel", 10);
    end("launcher");
    begin("waiter");
    call("cudaDeviceSynchronize", 190);
    end("waiter");
    uint32_t graph = call("cudaGraphLaunch", 0);
    end("step");
    kernel(graph, 260, 300);
    kernel(graph, 200, 250);
    kernel(first, 10, 110);
    kernel(last_id + 1, 400, 401); /* of no launch that we saw */

    check_device("Global", 191, 0);
    check_device("step", 190, 0);
    check_device("waiter", 0, 0);
    talp_row row = check_device("launcher", 100, 0);
    ASSERT_EXACT(VALUE(row, GPU_PARALLEL_EFF), 1); /* though it lasted only 10 */
    ASSERT_EXACT(VALUE(path_row("step", "launcher", NULL), GPU_USEFUL), 100);
    ASSERT_EXACT(talp_device_dropped(), 0);
    last_id++;
}

static void a_reset_a_pause_and_a_stopped_global_leave_launches_out(void) {
    begin_run();
    begin("again");
    uint32_t before = launch();
    talp_region *region = talp_region_find("again");
    dlb_monitor_t *handle = talp_handle_watch(region);
    talp_handle_reset(region);
    talp_handle_reset(&talp_global_region);
    kernel(before, 0, 100);
    kernel(call("cudaLaunchKernel", 30), 100, 110);
    talp_clock_pause(TALP_HOLD_PAUSED);
    kernel(launch(), 200, 300);
    talp_clock_resume(TALP_HOLD_PAUSED);
    talp_global_stop();
    ran(launch(), false, 0, 300, 305);
    talp_global_start();
    check_device("Global", 110, 5);
    end("again");

    check_device("again", 10, 5);
    ASSERT_EXACT(talp_device_times_of(&talp_global_region).active, 10);
    ASSERT_EXACT(handle->num_gpu_runtime_calls, 2);
    ASSERT_EXACT(handle->gpu_runtime_time, 30);
    ASSERT_EXACT(handle->gpu_useful_time, 10);
    ASSERT_EXACT(handle->gpu_communication_time, 5);
    ASSERT_EXACT(handle->gpu_inactive_time, 15);
}

/* Several windows' worth, each up to half a window from its place, against painting the time. */
static void the_union_is_exact_for_records_out_of_order(void) {
    enum { RECORDS = 5 * TALP_DEVICE_WINDOW, STEP = 8, SPREAD = STEP * TALP_DEVICE_WINDOW / 2 };
    enum { LONGEST = 16, SPAN = RECORDS * STEP + SPREAD + LONGEST };
    static unsigned char painted[SPAN];
    uint64_t seed = 9;
    begin_run();
    begin("busy");
    for (int64_t at = 0; at < RECORDS; at++) {
        int64_t start = at * STEP + (int64_t)unit_random(&seed, SPREAD);
        int64_t stop = start + (int64_t)unit_random(&seed, LONGEST);
        bool is_kernel = unit_random(&seed, 2);
        ran(launch(), is_kernel, 0, start, stop);
        for (; start < stop; start++)
            painted[start] |= is_kernel ? 2 : 1;
        if (at % 50000 == 0)
            talp_device_update();
    }
    end("busy");
    int useful = 0;
    int copying = 0;
    for (int at = 0; at < SPAN; at++) {
        useful += painted[at] > 1;
        copying += painted[at] == 1;
    }
    check_device("busy", useful, copying);
    talp_device_finish();
    check_device("busy", useful, copying);
    ASSERT_EXACT(talp_device_dropped(), 0);

    kernel(last_id, 0, 5); /* far too late to tell what it overlapped */
    talp_device_finish();
    ASSERT_EXACT(talp_device_dropped(), 1);
    talp_device_add(&(talp_gpu_work){.start_ns = epoch, .correlation = last_id}); /* unfinished */
    ASSERT_EXACT(talp_device_dropped(), 2);
    check_device("busy", useful, copying);
}

/* The worked case of doc/reference/on-request.md. */
static void two_devices_with_overlapping_streams(void) {
    begin_run();
    advance(200);
    ran(launch(), false, 0, 0, 50);
    kernel(launch(), 30, 90);
    kernel(launch(), 70, 150);
    ran(launch(), true, 1, 0, 60);
    talp_row row = check_device("Global", 180, 30);
    ASSERT_EXACT(VALUE(row, GPUS), 2);
    ASSERT_EXACT(VALUE(row, MAX_GPU_USEFUL), 120);
    ASSERT_EXACT(VALUE(row, MAX_GPU_ACTIVE), 150);
    ASSERT_EXACT(VALUE(row, GPU_BALANCE), 0.75);
    ASSERT_EXACT(VALUE(row, GPU_COMMUNICATION_EFF), 0.8);
    ASSERT_EXACT(VALUE(row, GPU_ORCHESTRATION_EFF), 0.75);
    ASSERT_EXACT(VALUE(row, GPU_PARALLEL_EFF), 0.45);
}

static int waits;

static void wait_a_while(void) {
    waits++;
    call("cuCtxSynchronize", 25);
}

static void our_waiting_is_no_call_and_spares_a_capture(void) {
    begin_run();
    talp_gpu_call_to_wait(wait_a_while);
    talp_row row = region_row("Global");
    ASSERT_EXACT(VALUE(row, GPU_RUNTIME), 25);
    ASSERT_EXACT(VALUE(row, GPU_CALLS), 0);
    call("cudaStreamBeginCapture_ptsz", 0);
    talp_gpu_call_to_wait(wait_a_while);
    ASSERT_EXACT(waits, 1);
    call("cudaStreamEndCapture_ptsz", 0);
    talp_gpu_call_to_wait(wait_a_while);
    ASSERT_EXACT(waits, 2);
}

static void after_a_failure_time_in_cuda_is_useful_again(void) {
    begin_run();
    call("cudaDeviceSynchronize", 30);
    talp_gpu_fail("a fault");
    talp_row row = region_row("Global");
    assert_parts_sum(&row);
    CU_ASSERT(isnan(VALUE(row, GPU_RUNTIME)) && isnan(VALUE(row, OFFLOAD_EFF)));
    CU_ASSERT_FALSE(talp_pop_uses_gpu(&row));
}

/* The order matters: measuring is switched on, and fails, for good, and devices stay counted. */
CU_TestInfo unit_tests[] = {UNIT_TEST(a_run_that_did_not_ask_has_no_gpu_figures),
                            UNIT_TEST(nested_calls_count_once_and_those_of_mpi_not_at_all),
                            UNIT_TEST(a_call_holds_up_all_cpus_outside_a_team_and_one_inside),
                            UNIT_TEST(work_goes_to_the_region_that_launched_it),
                            UNIT_TEST(a_reset_a_pause_and_a_stopped_global_leave_launches_out),
                            UNIT_TEST(the_union_is_exact_for_records_out_of_order),
                            UNIT_TEST(two_devices_with_overlapping_streams),
                            UNIT_TEST(our_waiting_is_no_call_and_spares_a_capture),
                            UNIT_TEST(after_a_failure_time_in_cuda_is_useful_again),
                            CU_TEST_INFO_NULL};
