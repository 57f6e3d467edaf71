/* Loops whose requests for chunks are timed only in part. */
#include "src/core/chunks.h"
#include "tests/unit/core/stage.h"

typedef int64_t cost_of(int chunk);

static int untimed;

static void request(int64_t ns, bool gets_one) {
    talp_thread *thread = talp_this_thread;
    if (talp_chunk_untimed_begin(thread)) {
        untimed++;
        advance(ns);
        talp_chunk_untimed_end(thread, gets_one);
    } else {
        talp_chunk_timed_begin(thread);
        advance(ns);
        talp_chunk_timed_end(thread, gets_one);
    }
}

/* Runs a loop in a team of one. Checks the time in the runtime to within this share of it, and
 * returns the share of requests that went untimed. */
static double check_loop(int chunks, cost_of asking, cost_of working, double tolerance) {
    stage_begin();
    talp_thread *thread = talp_this_thread;
    thread->chunks = (talp_chunks){0};
    talp_team *team = talp_team_fork((const void *)check_loop, 1);
    talp_team_begin_work(team, 0, 1);
    int64_t asked = 0;
    untimed = 0;
    for (int chunk = 0; chunk <= chunks; chunk++) {
        int64_t ns = asking(chunk);
        request(ns, chunk < chunks);
        asked += ns;
        advance(chunk < chunks ? working(chunk) : 0);
    }
    talp_team_join(team);
    talp_row row = region_row("Global");
    assert_parts_sum(&row);
    ASSERT_NEAR(VALUE(row, OMP_SCHEDULING), (double)asked, tolerance * (double)asked);
    return (double)untimed / chunks;
}

#define COST(name, ns)               \
    static int64_t name(int chunk) { \
        (void)chunk;                 \
        return ns;                   \
    }

COST(none, 0)
COST(brief, 10)
COST(lasting, 100000)
COST(erratic, (int64_t)chunk * 389 % 977)
COST(brief_then_lasting, chunk < 5000 ? 10 : 1000000)
COST(contended_later, chunk < 100000 ? 10 : 300)
COST(each_second_misses, chunk % 2 ? 200 : 4)
COST(each_16th_misses, chunk % 16 == 15 ? 500 : 5)
COST(slow_if_timed, talp_this_thread->chunks.left ? 30 : 70)
COST(short_work, 40)
COST(short_and_erratic, (int64_t)chunk * 389 % 197)
COST(short_then_none, chunk < 500000 ? 100 : 0)
COST(waits_for_long, chunk < 100 ? 10 : 50000)

static void short_chunks_are_mostly_untimed_and_booked_to_the_last(void) {
    CU_ASSERT(check_loop(10000, brief, brief, 0) > 0.98);
    CU_ASSERT(check_loop(50, brief, none, 0) > 0.9);
}

static void long_chunks_are_all_timed(void) {
    ASSERT_EXACT(check_loop(300, erratic, lasting, 0), 0);
}

static void chunks_that_grow_long_stay_useful_and_are_timed_again(void) {
    CU_ASSERT(check_loop(10000, brief, brief_then_lasting, 0) < 0.53);
}

static void requests_that_grow_costly_are_followed(void) {
    check_loop(200000, contended_later, brief, 0.02);
    CU_ASSERT(check_loop(10000, waits_for_long, brief, 0.03) < 0.03);
}

static void a_pattern_of_costly_requests_is_not_missed(void) {
    check_loop(1000000, each_second_misses, brief, 0.1);
    check_loop(1000000, each_16th_misses, erratic, 0.1);
}

/* An untimed request overlaps with the work, and may find the counter still in its cache. */
static void work_stays_useful_where_only_timed_requests_are_slow(void) {
    check_loop(1000000, slow_if_timed, short_work, 0.05);
}

static void uneven_work_takes_nothing_from_the_requests(void) {
    check_loop(1000000, brief, each_second_misses, 0.03);
    check_loop(1000000, brief, each_16th_misses, 0.03);
    check_loop(1000000, brief, short_and_erratic, 0.03);
    check_loop(1000000, brief, short_then_none, 0.03);
}

static talp_team *team_with_untimed_requests(void) {
    stage_begin();
    talp_team *team = talp_team_fork((const void *)check_loop, 1);
    talp_team_begin_work(team, 0, 1);
    while (!talp_this_thread->chunks.left)
        request(10, true);
    return team;
}

static void an_interrupted_request_stands_for_no_others(void) {
    talp_team *team = team_with_untimed_requests();
    talp_thread *thread = talp_this_thread;
    while (thread->chunks.left)
        request(10, true);
    advance(1000000000);
    request(4000000, false);
    talp_team_join(team);
    ASSERT_NEAR(VALUE(region_row("Global"), USEFUL), 1e9, 1e5);
}

static void a_nested_team_takes_over_no_requests(void) {
    talp_team *outer = team_with_untimed_requests();
    talp_thread *thread = talp_this_thread;
    talp_team *inner = talp_team_fork((const void *)request, 1);
    talp_team_begin_work(inner, 0, 1);
    CU_ASSERT_FALSE(talp_chunk_untimed_begin(thread));
    talp_team_join(inner);
    talp_team_join(outer);
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(short_chunks_are_mostly_untimed_and_booked_to_the_last),
    UNIT_TEST(long_chunks_are_all_timed),
    UNIT_TEST(chunks_that_grow_long_stay_useful_and_are_timed_again),
    UNIT_TEST(requests_that_grow_costly_are_followed),
    UNIT_TEST(a_pattern_of_costly_requests_is_not_missed),
    UNIT_TEST(work_stays_useful_where_only_timed_requests_are_slow),
    UNIT_TEST(uneven_work_takes_nothing_from_the_requests),
    UNIT_TEST(an_interrupted_request_stands_for_no_others),
    UNIT_TEST(a_nested_team_takes_over_no_requests),
    CU_TEST_INFO_NULL,
};
