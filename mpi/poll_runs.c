#include "mpi/poll_runs.h"

#include "metrics/hash.h"

enum { SLOW_NS = 400, BATCH_NS = 40000, TIMED_AT_FIRST = 256, MOST_IN_A_ROW = 63, SMOOTHING = 16 };

TALP_READ_MOSTLY talp_poll_limits talp_poll_limit;

void talp_poll_runs_start(void) {
    talp_scale scale = talp_clock_scale();
    talp_poll_limit = (talp_poll_limits){talp_ticks_of(SLOW_NS, scale),
                                         talp_ticks_of(BATCH_NS, scale)};
}

/* What the untimed polls have left of the time up to `now`. */
static void judge(talp_mpi_poll_run *run, talp_ticks unbooked, talp_ticks now) {
    if (unbooked > 2 * talp_poll_limit.batch)
        talp_poll_run_distrust(run, unbooked, now);
}

/* Moves time between the latest call and the work before it. */
static void lengthen(talp_thread *thread, talp_mpi_tally *tally, talp_ticks ticks) {
    talp_span_add(&thread->ledger.slot[TALP_SLOT_MPI], ticks);
    talp_span_add(&tally->time, ticks);
    TALP_ADD(tally->compute, -ticks);
}

void talp_poll_run_review(talp_thread *thread, int untimed, talp_ticks booked_until,
                          talp_ticks start) {
    talp_mpi_thread *own = TALP_LOAD(thread->mpi);
    talp_mpi_tally *tally = TALP_LOAD(own->current);
    talp_own_cost_add_untimed(&thread->own_cost, untimed);
    if (!booked_until || !tally)
        return;
    judge(&own->polls, start - booked_until, start);
    if (start < booked_until) {
        lengthen(thread, tally, start - booked_until);
        TALP_ADD(own->traffic.counts.napped, start - booked_until);
    }
}

void talp_poll_run_grant(talp_mpi_poll_run *run, talp_mpi_tally *tally, talp_ticks ticks,
                         talp_ticks since, int untimed) {
    tally->usual_ticks += talp_min(ticks, talp_poll_limit.slow) - tally->usual_ticks / SMOOTHING;
    run->samples = TALP_LOAD(talp_timer_samples);
    if (TALP_LOAD(tally->calls) < TIMED_AT_FIRST || !run->samples || since <= 0)
        return;
    /* An untimed poll costs talp about as much as the reading that is part of a timed one. */
    tally->untimed_ticks = tally->usual_ticks / SMOOTHING;
    run->period = since / (untimed + 1) + 1;
    /* Any poll of a pattern may be the next timed one. */
    int64_t drawn = (int64_t)(talp_hash_word(0, (uint64_t)run->ended) % (MOST_IN_A_ROW + 1));
    if (drawn * run->period > talp_poll_limit.batch)
        drawn = talp_poll_limit.batch / run->period;
    run->granted = run->left = (int)drawn;
}

void talp_poll_run_date(talp_thread *thread) {
    talp_mpi_thread *own = TALP_LOAD(thread->mpi);
    talp_mpi_poll_run *run = &own->polls;
    talp_mpi_tally *tally = TALP_LOAD(own->current);
    talp_ticks now = talp_clock_now();
    talp_ticks booked_until = TALP_LOAD(own->changed_at);
    int untimed = talp_poll_run_interrupt(run);
    talp_own_cost_add_untimed(&thread->own_cost, untimed);
    judge(run, now - booked_until, now);
    talp_ticks start = now - tally->untimed_ticks;
    if (talp_poll_run_was_sampled(run))
        start = talp_min(start, run->ended + untimed * run->period);
    start = talp_min(talp_max(start, booked_until), now);
    lengthen(thread, tally, booked_until - start);
    TALP_STORE(own->changed_at, start);
}
