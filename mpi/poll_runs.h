/* In a run of quick polls that fail, all are counted but only a random few are timed. Each of the
 * others is booked with the mean of its site.
 *
 * A poll that moves a message on takes far longer, and so may the work between two. Without the
 * clock these look alike. So any sign of either makes the thread time every poll for a hundred
 * times as long as it lasted. For the first one, the sampler's timer tells where the thread was. */
#ifndef TALP_MPI_POLL_RUNS_H
#define TALP_MPI_POLL_RUNS_H

#include "mpi/timing.h"

/* Whether the thread has had no event since its latest timed poll. */
TALP_HOT_INLINE bool talp_poll_run_goes_on(const talp_thread *thread,
                                           const talp_mpi_poll_run *run) {
    return TALP_LOAD(thread->stretch_began) == run->ended;
}

TALP_HOT_INLINE bool talp_poll_run_was_sampled(const talp_mpi_poll_run *run) {
    return TALP_LOAD(talp_timer_samples) != run->samples;
}

TALP_HOT_INLINE bool talp_poll_may_go_untimed(const talp_thread *thread,
                                              const talp_mpi_poll_run *run) {
    return run->left && talp_poll_run_goes_on(thread, run) && !talp_poll_run_was_sampled(run) &&
           TALP_LOAD(talp_clock.direct);
}

/* Ends the untimed polls, and returns how many there were. */
TALP_HOT_INLINE int talp_poll_run_interrupt(talp_mpi_poll_run *run) {
    int untimed = run->granted - run->left;
    run->granted = run->left = 0;
    return untimed;
}

/* In ticks. All are 0 until talp_poll_runs_start. */
typedef struct {
    talp_ticks slow;    /* a poll that takes longer has done more than look */
    talp_ticks batch;   /* the untimed polls in a row are planned to end within this */
} talp_poll_limits;

extern talp_poll_limits talp_poll_limit TALP_HIDDEN;

/* For guarded code, before arguments can be read. */
void talp_poll_runs_start(void);

/* After a timed poll that began at `start` and followed `untimed` others, which were booked up to
 * `booked_until`. */
void talp_poll_run_review(talp_thread *thread, int untimed, talp_ticks booked_until,
                          talp_ticks start);

/* Time that an untimed poll could hide was seen to pass. */
TALP_HOT_INLINE void talp_poll_run_distrust(talp_mpi_poll_run *run, talp_ticks ticks,
                                            talp_ticks now) {
    enum { TIMED_FOR_EACH_TICK = 100 };
    /* The limit keeps years of such polls from overflowing it. */
    run->timed_until =
        talp_min(talp_max(run->timed_until, now) + TIMED_FOR_EACH_TICK * ticks, INT64_MAX / 2);
}

/* After a timed poll that failed in a run. `ticks` is the time between its two readings, and
 * `since` that since the end of the timed one before. */
void talp_poll_run_grant(talp_mpi_poll_run *run, talp_mpi_tally *tally, talp_ticks ticks,
                         talp_ticks since, int untimed);

/* Within an untimed poll that has found something or was sampled: gives it a start, which makes
 * it a call like any other. */
void talp_poll_run_date(talp_thread *thread);

#endif
