/* The timers on a fake clock, against a model that keeps a separate set for each phase. */
#include <stdio.h>

#include "src/base/clock.h"
#include "talp.h"
#include "tests/unit/unit.h"

enum { TIMERS = 5, PHASES = 4, STEPS = 50000 };

static int64_t now_ns;

static int64_t read_fake(void) {
    return now_ns;
}

typedef struct {
    int64_t ns;
    bool running;
} model_timer;

static model_timer model[PHASES][TIMERS];
static int phase;

static talp_timer *get(int index) {
    char name[16];
    snprintf(name, sizeof name, "timer %d", index);
    return talp_timer_get(name);
}

static void pass(int64_t ns) {
    now_ns += ns;
    for (int each = 0; each <= phase; each++)
        for (int index = 0; index < TIMERS; index++)
            model[each][index].ns += model[each][index].running ? ns : 0;
}

static void take_step(uint64_t *seed, int known) {
    int index = (int)unit_random(seed, known);
    model_timer *expected = &model[phase][index];
    uint64_t choice = unit_random(seed, 12);
    if (choice < 3) {
        ASSERT_EXACT(talp_timer_start(get(index)), expected->running ? DLB_NOUPDT : DLB_SUCCESS);
        expected->running = true;
    } else if (choice < 6) {
        ASSERT_EXACT(talp_timer_stop(get(index)), expected->running ? DLB_SUCCESS : DLB_NOUPDT);
        expected->running = false;
    } else if (choice == 6) {
        ASSERT_EXACT(talp_timer_clear(get(index)), DLB_SUCCESS);
        *expected = (model_timer){0};
    } else if (choice == 7 && phase + 1 < PHASES) {
        ASSERT_EXACT(talp_timers_set_aside(), DLB_SUCCESS);
        phase++;
        for (index = 0; index < TIMERS; index++)
            model[phase][index] = (model_timer){0};
    } else if (choice == 8) {
        ASSERT_EXACT(talp_timers_restore(), phase ? DLB_SUCCESS : DLB_NOUPDT);
        phase -= phase > 0;
    } else {
        pass(1 + (int64_t)unit_random(seed, 1000000));
    }
}

static void any_sequence_agrees_with_the_model(void) {
    talp_clock_inject(read_fake);
    uint64_t seed = 7;
    for (int step = 0; step < STEPS && !CU_get_number_of_failures(); step++) {
        /* Timers keep appearing, in whatever phase that is. */
        int known = 1 + step * TIMERS / STEPS;
        take_step(&seed, known);
        for (int index = 0; index < known; index++)
            ASSERT_NEAR(1e9 * talp_timer_seconds(get(index)), model[phase][index].ns, 0.01);
    }
    while (talp_timers_restore() == DLB_SUCCESS) {
    }
    for (int index = 0; index < TIMERS; index++)
        talp_timer_stop(get(index));
}

static void a_pause_counts_in_no_timer(void) {
    talp_timer *timer = talp_timer_get("paused");
    talp_timer_start(timer);
    now_ns += 100;
    talp_measurement_pause();
    now_ns += 5000;
    talp_measurement_resume();
    now_ns += 20;
    talp_timer_stop(timer);
    ASSERT_NEAR(1e9 * talp_timer_seconds(timer), 120, 0.01);
}

static void sub_phases_nest_up_to_a_limit(void) {
    int depth = 0;
    while (depth < 2000 && talp_timers_set_aside() == DLB_SUCCESS)
        depth++;
    ASSERT_EXACT(depth, 1024);
    while (talp_timers_restore() == DLB_SUCCESS)
        depth--;
    ASSERT_EXACT(depth, 0);
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(any_sequence_agrees_with_the_model),
    UNIT_TEST(a_pause_counts_in_no_timer),
    UNIT_TEST(sub_phases_nest_up_to_a_limit),
    CU_TEST_INFO_NULL,
};
