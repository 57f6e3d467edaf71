/* What measuring costs, on a clock whose every reading takes READING. */
#include "src/core/stretch.h"
#include "tests/unit/unit.h"

enum { READING = 10, TAIL = 30, SHORTER_TAIL = 15, SETTLED = 100 * TALP_TAIL_PERIOD };

static int64_t now_ns;
static talp_thread thread;

static int64_t slow_clock(void) {
    return now_ns += READING;
}

static void ignore(bool running) {
    (void)running;
}

static void begin(void) {
    talp_clock_inject(slow_clock);
    talp_clock_start(ignore);
    talp_own_cost_calibrate();
    thread = (talp_thread){.stretch_due = INT64_MAX};
}

static void events(int count, int64_t tail) {
    for (; count; count--) {
        talp_stretch_end(&thread);
        now_ns += tail - READING;
        talp_event_returns(&thread, TALP_TAIL_MPI);
    }
}

static int64_t typical(talp_tail_kind kind) {
    return thread.own_cost.tails[kind].typical;
}

static void an_event_costs_its_tail_and_a_reading(void) {
    begin();
    events(SETTLED, TAIL);
    ASSERT_EXACT(thread.own_cost.spent, SETTLED * (TAIL + READING));
    ASSERT_EXACT(typical(TALP_TAIL_MPI), TAIL);
    ASSERT_EXACT(typical(TALP_TAIL_TEAM), 0);
    events(SETTLED, SHORTER_TAIL);
    ASSERT_EXACT(typical(TALP_TAIL_MPI), SHORTER_TAIL);
}

static void a_lost_cpu_is_taken_from_no_later_event(void) {
    enum { SECOND = 1000000000 };
    begin();
    events(SETTLED, TAIL);
    events(TALP_TAIL_PERIOD, SECOND);
    ASSERT_EXACT(typical(TALP_TAIL_MPI), TAIL);
    CU_ASSERT(thread.own_cost.spent < SECOND / 100);
}

static void an_event_begins_early_but_within_its_stretch(void) {
    begin();
    events(SETTLED, TAIL);
    TALP_STORE(talp_clock.direct, true);
    TALP_STORE(talp_clock.offset, talp_cycle_counter());
    TALP_STORE(thread.stretch_began, -1000);
    talp_ticks start = talp_stretch_end_early(&thread, TALP_TAIL_MPI);
    ASSERT_EXACT(thread.stretch_began - start, TAIL);

    thread.own_cost.tails[TALP_TAIL_MPI].typical = UINT16_MAX;
    for (int event = 0; event < 1000; event++) {
        talp_ticks began = thread.stretch_began;
        CU_ASSERT_FATAL(talp_stretch_end_early(&thread, TALP_TAIL_MPI) >= began);
    }
}

CU_TestInfo unit_tests[] = {UNIT_TEST(an_event_costs_its_tail_and_a_reading),
                            UNIT_TEST(a_lost_cpu_is_taken_from_no_later_event),
                            UNIT_TEST(an_event_begins_early_but_within_its_stretch),
                            CU_TEST_INFO_NULL};
