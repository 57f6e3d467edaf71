#include "mpi/poll_runs.h"

#include "metrics/hash.h"

enum {
    SLOW_NS = 400,
    BATCH_NS = 40000,
    TIMED_AT_FIRST = 256,
    MOST_IN_A_ROW = 63,
    SMOOTHING = 16,
    TIMED_FOR_EACH_TICK = 100,
};

TALP_READ_MOSTLY talp_poll_limits talp_poll_limit;

void talp_poll_runs_start(void) {
    talp_scale scale = talp_clock_scale();
    talp_poll_limit =
        (talp_poll_limits){talp_ticks_of(SLOW_NS, scale), talp_ticks_of(BATCH_NS, scale)};
}

/* So many ticks were seen to pass that an untimed poll could hide. */
static void distrust(talp_mpi_poll_run *run, talp_ticks ticks, talp_ticks now) {
    /* The limit keeps a year of long polls from overflowing it. */
    run->timed_until =
        talp_min(talp_max(run->timed_until, now) + TIMED_FOR_EACH_TICK * ticks, INT64_MAX / 2);
}

/* Ends the untimed polls, and returns how many there were. If they and the work between them were
 * all that the thread did, they were booked up to `booked_until`; otherwise that is 0. */
static int settle(talp_thread *thread, talp_ticks booked_until, talp_ticks now) {
    talp_mpi_poll_run *run = &TALP_LOAD(thread->mpi)->polls;
    int untimed = run->granted - run->left;
    run->granted = run->left = 0;
    talp_own_cost_add_untimed(&thread->own_cost, untimed);
    if (untimed && booked_until && now - booked_until > 2 * talp_poll_limit.batch)
        distrust(run, now - booked_until, now);
    return untimed;
}

/* Moves time between the latest call and the work before it. */
static void lengthen(talp_thread *thread, talp_mpi_tally *tally, talp_ticks ticks) {
    talp_span_add(&thread->ledger.slot[TALP_SLOT_MPI], ticks);
    talp_span_add(&tally->time, ticks);
    TALP_ADD(tally->compute, -ticks);
}

static void grant(talp_mpi_poll_run *run, talp_mpi_tally *tally, talp_ticks end, int untimed) {
    run->samples = TALP_LOAD(talp_timer_samples);
    if (!run->samples) {
        run->timed_until = end + talp_poll_limit.batch;
        return;
    }
    /* The mean includes a reading of the clock, which is about what an untimed poll costs talp. */
    talp_ticks ticks = talp_min(end - run->read_at, talp_poll_limit.slow);
    tally->usual_ticks +=
        tally->usual_ticks ? ticks - tally->usual_ticks / SMOOTHING : ticks * SMOOTHING;
    if (TALP_LOAD(tally->calls) < TIMED_AT_FIRST || end <= run->ended)
        return;
    tally->untimed_ticks = tally->usual_ticks / SMOOTHING;
    run->period = (end - run->ended) / (untimed + 1) + 1;
    /* Any poll of a pattern may be the next timed one. */
    int64_t drawn = (int64_t)(talp_hash_word(0, (uint64_t)end) % (MOST_IN_A_ROW + 1));
    if (drawn * run->period > talp_poll_limit.batch)
        drawn = talp_poll_limit.batch / run->period;
    run->granted = run->left = (int)drawn;
}

void talp_poll_run_review(talp_thread *thread, talp_ticks start, bool has_failed) {
    talp_mpi_thread *own = TALP_LOAD(thread->mpi);
    talp_mpi_poll_run *run = &own->polls;
    talp_mpi_tally *tally = TALP_LOAD(own->current);
    talp_ticks end = TALP_LOAD(own->changed_at);
    int untimed = settle(thread, run->booked_until, start);
    if (!run->booked_until || !tally)
        return;
    /* They were quicker than their mean. */
    if (start < run->booked_until) {
        lengthen(thread, tally, start - run->booked_until);
        TALP_ADD(own->traffic.counts.napped, start - run->booked_until);
    }
    if (end - run->read_at > talp_poll_limit.slow)
        distrust(run, end - run->read_at - talp_poll_limit.slow, end);
    if (has_failed && end > run->timed_until)
        grant(run, tally, end, untimed);
}

void talp_poll_run_break(talp_thread *thread) {
    settle(thread, TALP_LOAD(thread->mpi)->polls.booked_until, talp_clock_now());
}

void talp_poll_run_date(talp_thread *thread) {
    talp_mpi_thread *own = TALP_LOAD(thread->mpi);
    talp_mpi_poll_run *run = &own->polls;
    talp_mpi_tally *tally = TALP_LOAD(own->current);
    talp_ticks now = talp_clock_now();
    talp_ticks booked_until = TALP_LOAD(own->changed_at);
    int untimed = settle(thread, booked_until, now);
    talp_ticks start = now - tally->untimed_ticks;
    if (talp_poll_run_was_sampled(run))
        start = talp_min(start, run->ended + untimed * run->period);
    start = talp_min(talp_max(start, booked_until), now);
    lengthen(thread, tally, booked_until - start);
    TALP_STORE(own->changed_at, start);
}
