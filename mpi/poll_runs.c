#include "mpi/poll_runs.h"

#include "metrics/hash.h"

enum {
    SLOW_NS = 400,
    LONG_NS = 20000,
    BATCH_NS = 40000,
    GAP_IN_BATCHES = 6,
    TIMED_AT_FIRST = 256,
    SMOOTHING = 16,
    LOT_BITS = 5,
    UNTIMED_FOR_EACH_DRAWN = (1 << LOT_BITS) - 1,
    MOST_IN_A_ROW = 63,
    /* Every poll stays timed while such polls take more than one part in so many of the time. */
    SLOW_SHARE = 8,
    LONG_SHARE = 100,
    MOST_OWED_DRAWS = 4,
};

TALP_READ_MOSTLY talp_poll_limits talp_poll_limit;

void talp_poll_runs_start(void) {
    talp_scale scale = talp_clock_scale();
    talp_poll_limit = (talp_poll_limits){.slow = talp_ticks_of(SLOW_NS, scale),
                                         .lasting = talp_ticks_of(LONG_NS, scale),
                                         .batch = talp_ticks_of(BATCH_NS, scale)};
}

static void time_all_for(talp_mpi_poll_run *run, talp_ticks ticks, talp_ticks now) {
    /* The limit keeps a year of long polls from overflowing it. */
    run->timed_until = talp_min(talp_max(run->timed_until, now) + ticks, INT64_MAX / 2);
}

/* Ends the untimed polls, and returns how many there were. If they and the work between them were
 * all that the thread did, they were booked up to `booked_until`; otherwise that is 0. */
static int settle(talp_thread *thread, talp_ticks booked_until, talp_ticks now) {
    talp_mpi_poll_run *run = &TALP_LOAD(thread->mpi)->polls;
    int untimed = run->granted - run->left;
    run->granted = run->left = 0;
    run->ends_by_lot = false;
    /* Each costs as much as two brief calls. */
    talp_own_cost_add_untimed(&thread->own_cost, 2 * (int64_t)untimed);
    if (untimed && booked_until && now - booked_until > GAP_IN_BATCHES * talp_poll_limit.batch)
        time_all_for(run, LONG_SHARE * (now - booked_until), now);
    return untimed;
}

/* Moves time between the latest call and the work before it. */
static void lengthen(talp_thread *thread, talp_mpi_tally *tally, talp_ticks ticks) {
    talp_span_add(&thread->ledger.slot[TALP_SLOT_MPI], ticks);
    talp_span_add(&tally->time, ticks);
    TALP_ADD(tally->compute, -ticks);
}

/* The part of time that no poll was booked with which goes to slow untimed polls. It is negative if
 * the untimed polls were quicker than their mean. */
static talp_ticks pay(talp_mpi_poll_run *run, talp_ticks unbooked) {
    talp_ticks paid = talp_min(unbooked, run->owed);
    run->owed -= talp_at_least_0(paid);
    return paid;
}

/* Each poll has the same chance, wherever it lies in a pattern. */
static int polls_before_next_drawn(uint64_t seed) {
    uint64_t drawn = UINT64_MAX;
    for (uint64_t bit = 0; bit < LOT_BITS; bit++)
        drawn &= seed = talp_hash_word(seed, bit);
    return __builtin_ctzll(drawn | UINT64_C(1) << MOST_IN_A_ROW);
}

/* The mean includes a reading of the clock, which is about what an untimed poll costs talp. */
static void learn(talp_mpi_tally *tally, talp_ticks ticks) {
    ticks = talp_min(ticks, talp_poll_limit.slow);
    tally->usual_ticks +=
        tally->usual_ticks ? ticks - tally->usual_ticks / SMOOTHING : ticks * SMOOTHING;
}

static void grant(talp_mpi_poll_run *run, talp_mpi_tally *tally, talp_ticks end, int untimed) {
    run->samples = TALP_LOAD(talp_timer_samples);
    if (TALP_LOAD(tally->calls) < TIMED_AT_FIRST || end <= run->ended)
        return;
    tally->untimed_ticks = tally->usual_ticks / SMOOTHING;
    run->tally = tally;
    run->period = (end - run->ended) / (untimed + 1) + 1;
    int drawn = polls_before_next_drawn((uint64_t)end);
    talp_ticks most = talp_poll_limit.batch / run->period;
    run->ends_by_lot = drawn < MOST_IN_A_ROW && drawn < most;
    run->granted = run->left = (int)talp_min(drawn, most);
}

/* A poll that was drawn stands for those that were not. */
static void note_slow(talp_mpi_poll_run *run, bool was_drawn, talp_ticks ticks, talp_ticks end) {
    /* Taking a sample makes a quick poll as long as this. */
    if (talp_poll_run_was_sampled(run) && ticks < GAP_IN_BATCHES * talp_poll_limit.batch)
        return;
    talp_ticks more = talp_min(ticks, talp_poll_limit.lasting) - talp_poll_limit.slow;
    if (was_drawn)
        run->owed = talp_min(run->owed + UNTIMED_FOR_EACH_DRAWN * more,
                             MOST_OWED_DRAWS * UNTIMED_FOR_EACH_DRAWN * talp_poll_limit.lasting);
    time_all_for(run, ticks > talp_poll_limit.lasting ? LONG_SHARE * ticks : SLOW_SHARE * more,
                 end);
}

void talp_poll_run_review(talp_thread *thread, talp_ticks start, bool has_failed) {
    talp_mpi_thread *own = TALP_LOAD(thread->mpi);
    talp_mpi_poll_run *run = &own->polls;
    talp_mpi_tally *tally = TALP_LOAD(own->current);
    talp_ticks end = TALP_LOAD(own->changed_at);
    bool was_drawn = run->ends_by_lot && !run->left;
    int untimed = settle(thread, run->booked_until, start);
    if (!run->booked_until || !tally)
        return;
    if (end - run->read_at > talp_poll_limit.slow)
        note_slow(run, was_drawn, end - run->read_at, end);
    talp_ticks paid = pay(run, talp_at_least_0(start - run->booked_until));
    lengthen(thread, tally, paid);
    TALP_ADD(own->traffic.counts.napped, paid);
    if (!has_failed || end <= run->timed_until)
        return;
    /* The second poll of every run is timed too, and may be unlike the rest. */
    if (was_drawn || !tally->untimed_ticks)
        learn(tally, end - run->read_at);
    grant(run, tally, end, untimed);
}

void talp_poll_run_break(talp_thread *thread) {
    settle(thread, TALP_LOAD(thread->mpi)->polls.booked_until, talp_clock_now());
}

void talp_poll_run_date(talp_thread *thread) {
    talp_mpi_thread *own = TALP_LOAD(thread->mpi);
    talp_mpi_poll_run *run = &own->polls;
    talp_mpi_tally *tally = TALP_LOAD(own->current);
    /* After a stop of the process, a bare reading would be one that the clock then skips. */
    talp_ticks now = talp_stretch_end(thread);
    talp_ticks booked_until = TALP_LOAD(own->changed_at);
    int untimed = settle(thread, booked_until, now);
    talp_ticks start = now - tally->untimed_ticks;
    if (talp_poll_run_was_sampled(run))
        start = talp_min(start, run->ended + untimed * run->period);
    /* The poll that finds a message is often the slow one, and no later reading has its time. */
    start = talp_min(start - pay(run, start - booked_until), now);
    lengthen(thread, tally, booked_until - start);
    TALP_STORE(own->changed_at, start);
}
