/* Regions, their handles and the tree. */
#include <stdio.h>

#include "dlb_talp.h"
#include "src/core/capture.h"
#include "src/core/handle.h"
#include "tests/unit/core/stage.h"

static void a_region_is_the_difference_of_two_readings(void) {
    stage_begin();
    dlb_monitor_t *region = dlb_monitoring_region_register("plain");
    mpi_call(7);
    for (int visit = 0; visit < 2; visit++) {
        CU_ASSERT_EQUAL(dlb_monitoring_region_start(region), DLB_SUCCESS);
        advance(30);
        mpi_call(10);
        CU_ASSERT_EQUAL(dlb_monitoring_region_stop(region), DLB_SUCCESS);
        advance(5);
        /* The first stop takes the general path and the second the inline one. */
        ASSERT_EXACT(region->elapsed_time, 40 * (visit + 1));
        ASSERT_EXACT(region->useful_time, 30 * (visit + 1));
        ASSERT_EXACT(region->mpi_time, 10 * (visit + 1));
        ASSERT_EXACT(region->num_mpi_calls, visit + 1);
        ASSERT_EXACT(region->num_measurements, visit + 1);
        ASSERT_EXACT(region->stop_time - region->start_time, 40);
    }
    talp_row row = region_row("plain");
    ASSERT_EXACT(VALUE(row, ELAPSED), 80);
    ASSERT_EXACT(VALUE(row, PARALLEL_EFF), 0.75);
    row = region_row("Global");
    ASSERT_EXACT(VALUE(row, ELAPSED), 97);
    ASSERT_EXACT(VALUE(row, MPI), 27);
}

static void an_open_region_and_call_are_read_up_to_now(void) {
    stage_begin();
    talp_ledger *ledger = &as_thread(0)->ledger;
    talp_region_begin("open");
    advance(10);
    talp_ledger_enter_mpi(ledger, talp_clock_now());
    advance(90);
    talp_row row = region_row("open");
    ASSERT_EXACT(VALUE(row, ELAPSED), 100);
    ASSERT_EXACT(VALUE(row, MPI), 90);
    talp_ledger_leave_mpi(ledger, talp_clock_now());
    talp_region_end("open");
}

static void overlapping_regions_keep_their_times(void) {
    stage_begin();
    talp_region_begin("a");
    advance(10);
    talp_region_begin("b");
    advance(20);
    talp_region_end("a");
    mpi_call(40);
    talp_region_end("b");
    talp_region_begin("c");
    advance(1);
    talp_region_end("c");
    ASSERT_EXACT(VALUE(region_row("a"), ELAPSED), 30);
    ASSERT_EXACT(VALUE(region_row("b"), ELAPSED), 60);
    ASSERT_EXACT(VALUE(region_row("b"), MPI), 40);
    ASSERT_EXACT(VALUE(region_row("b"), MEASUREMENTS), 1);
    ASSERT_EXACT(VALUE(path_row("a", NULL), EXCLUSIVE), 10);
    ASSERT_EXACT(VALUE(path_row("a", "b", NULL), INCLUSIVE), 20);
    ASSERT_EXACT(VALUE(path_row("b", NULL), INCLUSIVE), 40);
    ASSERT_EXACT(VALUE(path_row("c", NULL), INCLUSIVE), 1);
}

static void recursion_nests_in_the_tree_and_counts_once(void) {
    stage_begin();
    for (int depth = 0; depth < 3; depth++) {
        talp_region_begin("self");
        advance(10);
    }
    CU_ASSERT_EQUAL(dlb_monitoring_region_start(dlb_monitoring_region_register("self")),
                    DLB_NOUPDT);
    for (int depth = 0; depth < 3; depth++)
        CU_ASSERT_EQUAL(talp_region_end("self"), DLB_SUCCESS);
    CU_ASSERT_EQUAL(talp_region_end("self"), DLB_ERR_NOENT);
    ASSERT_EXACT(VALUE(region_row("self"), ELAPSED), 30);
    ASSERT_EXACT(VALUE(region_row("self"), MEASUREMENTS), 1);
    ASSERT_EXACT(VALUE(path_row("self", "self", NULL), INCLUSIVE), 20);
    ASSERT_EXACT(VALUE(path_row("self", "self", NULL), EXCLUSIVE), 10);
}

static void a_pause_counts_nowhere(void) {
    stage_begin();
    talp_region_begin("paused");
    advance(10);
    talp_measurement_pause();
    mpi_call(500);
    talp_region_begin("within the pause");
    advance(500);
    talp_region_end("within the pause");
    talp_measurement_resume();
    mpi_call(5);
    talp_region_end("paused");
    talp_row row = region_row("paused");
    ASSERT_EXACT(VALUE(row, ELAPSED), 15);
    ASSERT_EXACT(VALUE(row, MPI), 5);
    ASSERT_EXACT(VALUE(row, MPI_CALLS), 1);
    ASSERT_EXACT(VALUE(region_row("within the pause"), MEASUREMENTS), 0);
    ASSERT_EXACT(VALUE(region_row("Global"), ELAPSED), 15);
}

static void the_handle_of_global_cannot_cut_the_run(void) {
    stage_begin();
    dlb_monitor_t *global = dlb_monitoring_region_register("gLoBaL");
    advance(100);
    CU_ASSERT_EQUAL(dlb_monitoring_region_reset(global), DLB_SUCCESS);
    advance(20);
    CU_ASSERT_EQUAL(dlb_monitoring_region_start(global), DLB_SUCCESS);
    advance(3);
    CU_ASSERT_EQUAL(dlb_monitoring_region_stop(global), DLB_SUCCESS);
    ASSERT_EXACT(global->elapsed_time, 3);
    ASSERT_EXACT(VALUE(region_row("Global"), ELAPSED), 123);
}

/* Against a model that adds every step to each region that is open. */
static void any_order_of_starts_and_stops(void) {
    enum { REGIONS = 5, STEPS = 3000 };
    stage_begin();
    uint64_t seed = 20;
    struct {
        dlb_monitor_t *handle;
        bool open;
        int64_t elapsed, mpi, visits;
    } model[REGIONS] = {0};
    for (int at = 0; at < REGIONS; at++) {
        char name[16];
        snprintf(name, sizeof name, "random %d", at);
        model[at].handle = dlb_monitoring_region_register(name);
    }
    talp_region_begin("around");
    for (int step = 0; step < STEPS + REGIONS; step++) {
        int at = step < STEPS ? (int)unit_random(&seed, REGIONS) : step - STEPS;
        bool start = step < STEPS && unit_random(&seed, 2);
        int code =
            (start ? dlb_monitoring_region_start : dlb_monitoring_region_stop)(model[at].handle);
        CU_ASSERT_EQUAL(code, start == model[at].open ? DLB_NOUPDT : DLB_SUCCESS);
        model[at].visits += start && !model[at].open;
        model[at].open = start;
        int64_t work = (int64_t)unit_random(&seed, 100);
        int64_t mpi = (int64_t)unit_random(&seed, 100);
        advance(work);
        mpi_call(mpi);
        for (at = 0; at < REGIONS; at++) {
            model[at].elapsed += model[at].open ? work + mpi : 0;
            model[at].mpi += model[at].open ? mpi : 0;
        }
    }
    talp_region_end("around");

    double children = 0;
    for (int at = 0; at < REGIONS; at++) {
        talp_row row = region_row(model[at].handle->name);
        assert_parts_sum(&row);
        ASSERT_EXACT(VALUE(row, ELAPSED), model[at].elapsed);
        ASSERT_EXACT(VALUE(row, MPI), model[at].mpi);
        ASSERT_EXACT(VALUE(row, MEASUREMENTS), model[at].visits);
        ASSERT_EXACT(model[at].handle->useful_time, model[at].elapsed - model[at].mpi);
        children += VALUE(path_row("around", model[at].handle->name, NULL), INCLUSIVE);
    }
    talp_row around = path_row("around", NULL);
    ASSERT_EXACT(VALUE(around, EXCLUSIVE) + children, VALUE(around, INCLUSIVE));
}

static void visit_as(int number, dlb_monitor_t *handle, int64_t ns) {
    as_thread(number);
    dlb_monitoring_region_start(handle);
    advance(ns);
    dlb_monitoring_region_stop(handle);
}

/* Makes 100 visits so far apart that find another thread filling the handle, and one that does not.
 * Returns whether the handle then lags. */
static bool lags_after_collisions(dlb_monitor_t *handle, int64_t ns) {
    visit_as(0, handle, 1);
    int before = handle->num_measurements;
    TALP_STORE(talp_region_of(handle)->refreshes, 1);
    for (int visit = 0; visit < 100; visit++)
        visit_as(1 + visit % 2, handle, ns);
    TALP_STORE(talp_region_of(handle)->refreshes, 0);
    visit_as(1, handle, 7);
    return handle->num_measurements != before + 101;
}

static void a_handle_lags_only_while_stops_keep_colliding(void) {
    stage_begin();
    dlb_monitor_t *handle = dlb_monitoring_region_register("shared");
    for (int visit = 1; visit <= 1000; visit++) {
        visit_as(1 + visit % 2, handle, 1);
        CU_ASSERT_EQUAL(handle->num_measurements, visit);
    }
    CU_ASSERT_FALSE(lags_after_collisions(handle, 10000));

    CU_ASSERT(lags_after_collisions(handle, 10));
    visit_as(2, handle, 250000);
    ASSERT_EXACT(handle->num_measurements, 1205);

    CU_ASSERT(lags_after_collisions(handle, 10));
    talp_handles_catch_up(as_thread(1));
    talp_handles_catch_up(as_thread(2));
    ASSERT_EXACT(handle->num_measurements, 1307);
    ASSERT_EXACT(handle->stop_time - handle->start_time, 7);

    CU_ASSERT(lags_after_collisions(handle, 10));
    visit_as(2, handle, 9);
    as_thread(0);
    DLB_MonitoringRegionsUpdate();
    ASSERT_EXACT(handle->num_measurements, 1410);
    ASSERT_EXACT(handle->stop_time - handle->start_time, 9);
    ASSERT_EXACT(handle->stop_time, talp_clock_origin_ns() + talp_clock_now());
}

static void a_lag_that_begins_with_a_threads_last_stop_ends_when_that_waits(void) {
    stage_begin();
    dlb_monitor_t *handle = dlb_monitoring_region_register("left behind");
    talp_region *region = talp_region_of(handle);
    visit_as(0, handle, 250000);
    TALP_STORE(region->refreshes, 1);
    int visits = 1;
    for (; visits < 100 && !TALP_LOAD(region->lags_until); visits++)
        visit_as(1, handle, 10);
    CU_ASSERT(visits < 100);
    TALP_STORE(region->refreshes, 0);
    talp_handles_catch_up(as_thread(1));
    visit_as(0, handle, 10);
    ASSERT_EXACT(handle->num_measurements, visits + 1);
}

/* All through one buffer, in an order that repeats and then in the opposite one. */
static void names_that_differ_in_any_one_letter_are_told_apart(void) {
    enum { LONGEST = 26, ROUNDS = 3 };
    stage_begin();
    char name[LONGEST + 1];
    for (int round = 0; round < ROUNDS; round++)
        for (int length = 1; length <= LONGEST; length++)
            for (int step = 0; step <= length; step++) {
                int odd = round < ROUNDS - 1 ? step : length - step;
                memset(name, '=', sizeof name);
                name[odd] = '~';
                name[length] = '\0';
                ASSERT_EXACT(talp_region_begin(name), DLB_SUCCESS);
                const talp_region *entered = talp_stack_path(talp_this_thread)->region;
                CU_ASSERT_STRING_EQUAL(talp_region_name(entered), name);
                CU_ASSERT_PTR_EQUAL(talp_region_find(name), entered);
                name[odd % length] ^= 1;
                ASSERT_EXACT(talp_region_end(name), DLB_ERR_NOENT);
                name[odd % length] ^= 1;
                ASSERT_EXACT(talp_region_end(name), DLB_SUCCESS);
                ASSERT_EXACT(TALP_LOAD(TALP_LOAD(entered->tallies)->visits), round + 1);
            }
}

/* OpenMP stays unmeasured, so this is the last test. */
static void a_handle_never_lags_while_teams_are_unseen(void) {
    stage_begin();
    talp_set_unmeasured(TALP_SOURCE_OPENMP, "switched off");
    CU_ASSERT_FALSE(lags_after_collisions(dlb_monitoring_region_register("of a team"), 10));
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(a_handle_lags_only_while_stops_keep_colliding),
    UNIT_TEST(a_lag_that_begins_with_a_threads_last_stop_ends_when_that_waits),
    UNIT_TEST(a_region_is_the_difference_of_two_readings),
    UNIT_TEST(an_open_region_and_call_are_read_up_to_now),
    UNIT_TEST(overlapping_regions_keep_their_times),
    UNIT_TEST(recursion_nests_in_the_tree_and_counts_once),
    UNIT_TEST(a_pause_counts_nowhere),
    UNIT_TEST(the_handle_of_global_cannot_cut_the_run),
    UNIT_TEST(any_order_of_starts_and_stops),
    UNIT_TEST(names_that_differ_in_any_one_letter_are_told_apart),
    UNIT_TEST(a_handle_never_lags_while_teams_are_unseen),
    CU_TEST_INFO_NULL,
};
