/* Loops of planned stretches on a simulated kernel: what is charged to each, and what that costs.
 */
#include "src/sources/account/attribution.h"
#include "tests/unit/unit.h"

enum { US = 1000, MS = 1000 * US, SECOND = 1000 * MS, COST = 3 * US, TICK = 4 * MS, MOST = 6 };

typedef struct {
    int64_t length;
    bool is_useful;
    int blocked_percent;
    int repeats; /* 0: 1 */
} stretch;

typedef struct {
    int64_t length;
    int64_t spent;
    int64_t planned[MOST];
    int64_t charged[MOST];
} outcome;

/* The stretches' own addresses stand for their paths. */
static outcome simulate(const stretch *loop, int count, int64_t length, int64_t cost) {
    outcome out = {0};
    talp_attribution state = {0};
    talp_interval interval = {.tick = TICK};
    int64_t due = 0;
    for (int at = 0; out.length < length; at = (at + 1) % count) {
        for (int repeat = 0; repeat == 0 || repeat < loop[at].repeats; repeat++) {
            int64_t blocked = loop[at].length * loop[at].blocked_percent / 100;
            out.length += loop[at].length;
            out.planned[at] += loop[at].is_useful ? blocked : 0;
            interval.length += loop[at].length;
            interval.found[TALP_CHARGE_BLOCKED] += blocked;
            if (out.length < due)
                continue;
            int64_t wait = talp_attribution_postpone(&state, interval.length, loop[at].length);
            if (!wait) {
                int64_t charged[TALP_KERNEL_KINDS];
                interval.last = loop[at].length;
                interval.is_useful = loop[at].is_useful;
                interval.path = (struct talp_path *)&loop[at];
                talp_attribute(&state, &interval, charged);
                CU_ASSERT(charged[TALP_CHARGE_BLOCKED] >= 0 && !charged[TALP_CHARGE_SYSTEM]);
                out.charged[at] += charged[TALP_CHARGE_BLOCKED];
                out.spent += cost;
                wait = talp_attribution_wait(&state, interval.length, cost);
                interval = (talp_interval){.tick = TICK};
            }
            due = out.length + wait;
        }
    }
    const stretch *place = (const stretch *)state.pool[TALP_CHARGE_BLOCKED].path;
    if (place)
        out.charged[place - loop] += talp_attribution_drain(&state, TALP_CHARGE_BLOCKED);
    return out;
}

static void check_at(int64_t cost, const stretch *loop, int count, double within) {
    outcome out = simulate(loop, count, 10 * (int64_t)SECOND, cost);
    for (int at = 0; at < count; at++)
        ASSERT_NEAR((double)out.charged[at], (double)out.planned[at], within * (double)out.length);
    CU_ASSERT(out.spent < out.length / 950);
}

static void check(const stretch *loop, int count, double within) {
    check_at(COST, loop, count, within);
}

static void long_stretches_are_exact(void) {
    check((stretch[]){{50 * MS, true, 0, 0}, {US, false, 0, 0}, {150 * MS, true, 100, 0}}, 3, 1e-4);
}

static void short_sleeps_find_their_stretch(void) {
    for (int64_t length = 20 * US; length < 20 * MS; length *= 3) {
        check((stretch[]){{length, true, 0, 0}, {length, true, 90, 0}}, 2, 0.02);
        check((stretch[]){{length, true, 0, 0}, {length, false, 90, 0}}, 2, 0.001);
    }
}

static void a_rare_sleep_among_tiny_stretches_is_found(void) {
    check((stretch[]){{10 * US, true, 0, 60000}, {30 * MS, true, 100, 0}}, 2, 0.002);
    check((stretch[]){{10 * US, true, 0, 60000}, {30 * MS, false, 100, 0}}, 2, 0.002);
    check((stretch[]){{2 * US, false, 0, 1000}, {MS, true, 100, 0}}, 2, 0.03);
}

static void a_calm_loop_is_read_less_often_until_it_sleeps(void) {
    const stretch calm[] = {{MS, true, 0, 0}, {MS, false, 0, 0}};
    outcome out = simulate(calm, 2, 30 * (int64_t)SECOND, COST);
    CU_ASSERT(out.spent < out.length / 3000);
    for (int64_t length = 20 * US; length < 40 * MS; length *= 2) {
        check((stretch[]){{MS, true, 0, 1000}, {length, true, 100, 0}}, 2, 0.005);
        check((stretch[]){{MS, true, 0, 3000}, {length, true, 100, (int)(SECOND / length)}}, 2,
              0.01);
    }
}

static void a_long_sleep_in_mpi_does_not_take_the_short_ones(void) {
    check((stretch[]){{60 * US, true, 90, 500}, {30 * MS, false, 100, 0}}, 2, 0.05);
}

static void a_wait_at_the_start_does_not_take_the_runtimes_sleeps(void) {
    talp_attribution state = {0};
    int64_t charged[TALP_KERNEL_KINDS];
    talp_interval start = {.length = 5 * MS, .last = 5 * MS, .is_useful = true, .tick = TICK};
    start.found[TALP_CHARGE_BLOCKED] = 3 * MS;
    for (int wait = 0; wait < 2; wait++) {
        talp_attribute(&state, &start, charged);
        ASSERT_EXACT(charged[TALP_CHARGE_BLOCKED], 3 * MS);
        talp_attribution_wait(&state, start.length, COST);
    }

    talp_interval steps = {.length = 200 * MS, .last = 100 * US, .tick = TICK};
    steps.found[TALP_CHARGE_BLOCKED] = 100 * MS;
    talp_attribute(&state, &steps, charged);
    ASSERT_EXACT(talp_attribution_drain(&state, TALP_CHARGE_BLOCKED), 0);
}

static void any_loop_is_charged_roughly_right_and_cheaply(void) {
    for (uint64_t round = 1; round <= 200; round++) {
        uint64_t seed = round;
        stretch loop[MOST] = {0};
        int count = 2 + (int)unit_random(&seed, MOST - 1);
        for (int at = 0; at < count; at++)
            loop[at] = (stretch){.length = (int64_t)(20 + unit_random(&seed, 20)) * US
                                           << unit_random(&seed, 11),
                                 .is_useful = unit_random(&seed, 2),
                                 .blocked_percent = 45 * (int)unit_random(&seed, 3)};
        check(loop, count, 0.08);
        /* With cold caches in a virtual machine, the waits between readings outlast stretches. */
        check_at(4 * COST, loop, count, 0.15);
    }
}

CU_TestInfo unit_tests[] = {UNIT_TEST(long_stretches_are_exact),
                            UNIT_TEST(short_sleeps_find_their_stretch),
                            UNIT_TEST(a_rare_sleep_among_tiny_stretches_is_found),
                            UNIT_TEST(a_calm_loop_is_read_less_often_until_it_sleeps),
                            UNIT_TEST(a_long_sleep_in_mpi_does_not_take_the_short_ones),
                            UNIT_TEST(a_wait_at_the_start_does_not_take_the_runtimes_sleeps),
                            UNIT_TEST(any_loop_is_charged_roughly_right_and_cheaply),
                            CU_TEST_INFO_NULL};
