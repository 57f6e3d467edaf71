/* When snapshots are taken, and the moves of the state machine. */
#include "src/core/state.h"
#include "src/job/saving/snapshots.h"
#include "tests/unit/unit.h"

static const int64_t second = 1000000000;

static void check_moments(talp_snapshot_plan plan, const double *expected_s, int count) {
    int64_t moment = 0;
    for (int at = 0; at < count; at++) {
        ASSERT_EXACT(talp_snapshot_after(&plan, moment), expected_s[at] * 1e9);
        moment = talp_snapshot_after(&plan, moment);
        ASSERT_EXACT(talp_snapshot_after(&plan, moment - 1), moment);
    }
}

static void intervals_double_up_to_ten_minutes(void) {
    const double moments[] = {2, 6, 14, 30, 62, 126, 254, 510, 1022, 1622, 2222};
    check_moments((talp_snapshot_plan){.fixed_s = -1, .size = 4}, moments, 11);
}

static void a_given_interval_stays(void) {
    check_moments((talp_snapshot_plan){.fixed_s = 900, .size = 4}, (double[]){2, 902, 1802}, 3);
    check_moments((talp_snapshot_plan){.fixed_s = 0.5, .size = 4}, (double[]){0.5, 1, 1.5}, 3);
}

static void no_job_writes_more_than_fifty_files_a_second(void) {
    const double flags[] = {-1, 0.001, 30};
    for (int size = 1; size <= 1000000; size *= 10) {
        for (int flag = 0; flag < 3; flag++) {
            talp_snapshot_plan plan = {.fixed_s = flags[flag], .size = size};
            int64_t moment = talp_snapshot_after(&plan, 0);
            CU_ASSERT(moment <= 10 * second);
            for (int round = 0; round < 20; round++) {
                int64_t last_write = moment + talp_snapshot_delay_ns(size - 1);
                moment = talp_snapshot_after(&plan, moment);
                CU_ASSERT(moment - last_write >= second / 50);
            }
        }
        CU_ASSERT(talp_snapshot_delay_ns(size) - talp_snapshot_delay_ns(size - 1) >= second / 50);
    }
}

static void nothing_leads_back_once_measuring_has_closed(void) {
    for (talp_monitor_state from = TALP_CLOSED; from <= TALP_FINISHED; from++)
        for (talp_monitor_state to = 0; to <= from; to++)
            CU_ASSERT_FALSE(talp_state_may_move(from, to));
    CU_ASSERT(talp_state_move(TALP_ON) && talp_monitor_owes_report());
    CU_ASSERT(talp_state_move(TALP_SAVED) && !talp_monitor_owes_report());
    CU_ASSERT(!talp_state_move(TALP_STOPPED) && talp_state == TALP_SAVED);
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(intervals_double_up_to_ten_minutes), UNIT_TEST(a_given_interval_stays),
    UNIT_TEST(no_job_writes_more_than_fifty_files_a_second),
    UNIT_TEST(nothing_leads_back_once_measuring_has_closed), CU_TEST_INFO_NULL};
