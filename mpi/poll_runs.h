/* In a run of quick polls that fail, all are counted but only one in 32 is timed, by lot. Each of
 * the others is booked with the mean of its site. See doc/internals/polls.md for the polls that
 * take longer. */
#ifndef TALP_MPI_POLL_RUNS_H
#define TALP_MPI_POLL_RUNS_H

#include "mpi/timing.h"

/* Whether the thread has had no event since its latest timed poll. */
TALP_HOT_INLINE bool talp_poll_run_goes_on(const talp_thread *thread,
                                           const talp_mpi_poll_run *run) {
    return TALP_PEEK(thread->stretch_began) == run->ended;
}

TALP_HOT_INLINE bool talp_poll_run_was_sampled(const talp_mpi_poll_run *run) {
    return TALP_LOAD(talp_timer_samples) != run->samples;
}

TALP_HOT_INLINE bool talp_poll_may_go_untimed(const talp_thread *thread,
                                              const talp_mpi_poll_run *run) {
    return run->left && talp_poll_run_goes_on(thread, run) && !talp_poll_run_was_sampled(run) &&
           TALP_PEEK(talp_clock.direct);
}

/* In ticks. All are 0 until talp_poll_runs_start. */
typedef struct {
    talp_ticks slow;    /* a poll that takes longer has done more than look */
    talp_ticks lasting; /* and beyond this, a sample of such polls would be too uncertain */
    talp_ticks batch;   /* the untimed polls in a row are planned to end within this */
} talp_poll_limits;

extern talp_poll_limits talp_poll_limit TALP_HIDDEN;

/* For guarded code, before arguments can be read. */
void talp_poll_runs_start(void);

/* After a timed poll that has ended there. None goes untimed without the sampler. */
TALP_HOT_INLINE bool talp_poll_run_needs_review(const talp_mpi_poll_run *run, talp_ticks end) {
    return run->granted || (run->booked_until && TALP_LOAD(talp_timer_samples) &&
                            (end - run->read_at > talp_poll_limit.slow || end > run->timed_until));
}

/* Settles the untimed polls before it, and decides how many may follow. */
void talp_poll_run_review(talp_thread *thread, talp_ticks start, bool has_failed);

/* Settles them before a poll that takes the plain path. */
void talp_poll_run_break(talp_thread *thread);

/* Within an untimed poll that has found something or was sampled: gives it a start, which makes
 * it a call like any other. */
void talp_poll_run_date(talp_thread *thread);

#endif
