/* Untimed polls that were booked with more time than has passed. */
#include "mpi/poll_runs.h"
#include "tests/unit/unit.h"

enum { MEAN = 100, UNTIMED = 10, RUN_BEGAN = 1000, RUN_ENDED = 1200 };

static talp_thread thread;
static talp_mpi_thread own;
static talp_mpi_tally polls;
static talp_mpi_tally barrier;

static void begin_call(talp_mpi_tally *tally, talp_ticks now) {
    talp_ticks began = thread.stretch_began;
    thread.stretch_began = now;
    own.current = tally;
    talp_mpi_book_start(&thread, &own, tally, began, now, 1);
}

static void end_call(talp_mpi_tally *tally, talp_ticks now) {
    thread.stretch_began = now;
    talp_mpi_book_end(&thread, &own, tally, own.changed_at, now);
}

/* Two timed polls of MEAN each, and then the untimed ones. */
static void make_run(void) {
    thread = (talp_thread){.mpi = &own};
    own = (talp_mpi_thread){.changed_at = RUN_BEGAN};
    polls = (talp_mpi_tally){.is_landmark = true, .calls = 1000};
    barrier = (talp_mpi_tally){.is_landmark = true};
    talp_poll_limit = (talp_poll_limits){.slow = 400, .lasting = 20000, .batch = 40000};
    talp_sample_credit[TALP_SAMPLE_MPI] = INT64_MAX;
    for (talp_ticks start = RUN_BEGAN; start < RUN_ENDED; start += MEAN) {
        own.polls.booked_until = own.polls.ended;
        own.polls.read_at = start;
        begin_call(&polls, start);
        end_call(&polls, start + MEAN);
        talp_poll_run_review(&thread, start, true);
        own.polls.ended = start + MEAN;
    }
    own.polls.granted = own.polls.left = UNTIMED; /* in place of the lot */
    for (int poll = 0; poll < UNTIMED; poll++, own.polls.left--) {
        talp_ticks start = own.changed_at;
        talp_mpi_book_call(&thread, &polls, start, 1);
        talp_mpi_book_end(&thread, &own, &polls, start, start + polls.untimed_ticks);
    }
    ASSERT_EXACT(talp_span_read(&polls.time, 0), (2 + UNTIMED) * MEAN);
}

static talp_ticks in_mpi(void) {
    return talp_ledger_slot(&thread.ledger, TALP_SLOT_MPI, 0);
}

static void another_call_gives_back_what_was_overbooked(void) {
    make_run();
    begin_call(&barrier, RUN_ENDED + 300);
    end_call(&barrier, RUN_ENDED + 350);
    ASSERT_EXACT(talp_span_read(&polls.time, 0), 2 * MEAN + 300);
    ASSERT_EXACT(talp_span_read(&barrier.time, 0), 50);
    ASSERT_EXACT(barrier.compute, 0);
    ASSERT_EXACT(in_mpi(), 2 * MEAN + 350);
}

static void a_timed_poll_gives_it_back_once(void) {
    make_run();
    own.polls.booked_until = own.changed_at;
    own.polls.read_at = RUN_ENDED + 300;
    begin_call(&polls, RUN_ENDED + 300);
    end_call(&polls, RUN_ENDED + 350);
    talp_poll_run_review(&thread, RUN_ENDED + 300, true);
    ASSERT_EXACT(talp_span_read(&polls.time, 0), 2 * MEAN + 350);
    ASSERT_EXACT(polls.compute, 0);
    ASSERT_EXACT(in_mpi(), 2 * MEAN + 350);
}

static void time_that_is_left_over_is_work(void) {
    make_run();
    begin_call(&barrier, RUN_ENDED + UNTIMED * MEAN + 70);
    ASSERT_EXACT(talp_span_read(&polls.time, 0), (2 + UNTIMED) * MEAN);
    ASSERT_EXACT(barrier.compute, 70);
}

static void a_later_region_loses_nothing(void) {
    make_run();
    talp_ticks before = in_mpi();
    thread.stretch_began = RUN_ENDED + 200;
    begin_call(&barrier, RUN_ENDED + 300);
    end_call(&barrier, RUN_ENDED + 350);
    ASSERT_EXACT(in_mpi() - before, 50);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(another_call_gives_back_what_was_overbooked),
                            UNIT_TEST(a_timed_poll_gives_it_back_once),
                            UNIT_TEST(time_that_is_left_over_is_work),
                            UNIT_TEST(a_later_region_loses_nothing), CU_TEST_INFO_NULL};
