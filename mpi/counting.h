/* Which calls have their arguments counted, and what is added once their time is known.
 *
 * Arguments are read from the C binding alone, and only after MPI has accepted them. A Fortran
 * binding calls that one through us, with handles, statuses and constants already converted. */
#ifndef TALP_MPI_COUNTING_H
#define TALP_MPI_COUNTING_H

#include "mpi/timing.h"
#include "mpi/trace/words.h"

/* How a symbol's calls are handled while nothing is recorded. */
typedef enum {
    TALP_ROUTE_TIMED,
    TALP_ROUTE_BRIEF,
    TALP_ROUTE_RECORDED, /* rare calls that change what handles mean */
    TALP_ROUTE_COUNTED,
    TALP_ROUTE_FORTRAN,      /* a counted one, whose C call has the arguments */
    TALP_ROUTE_FORTRAN_WAIT, /* only timed; its C call may pass */
    TALP_ROUTE_COUNT
} talp_mpi_route;

/* By function. Set once, when there is a plugin or a trace. */
extern talp_mpi_shape talp_mpi_shapes[] TALP_HIDDEN;

/* The function, plus 1, of the Fortran call whose C call is yet to come; or 0. */
extern TALP_THREAD_LOCAL unsigned talp_mpi_awaited TALP_HIDDEN;

/* For guarded code. */
void talp_mpi_shapes_plan(bool can_read);

/* For the call that has arrived, once arguments can be read. */
talp_mpi_route talp_mpi_route_of(const talp_mpi_symbol *symbol);

/* For a C call within another: whether it is the one that the application's Fortran call makes. */
static inline bool talp_mpi_is_awaited(unsigned function) {
    if (talp_mpi_awaited != function + 1)
        return false;
    talp_mpi_awaited = 0;
    return true;
}

/* The arguments of the thread's call could not be read. */
TALP_COLD void talp_count_unread(talp_mpi_thread *own);

/* A Fortran call has returned without making its C call. */
TALP_COLD void talp_count_no_c_call(talp_mpi_thread *own, unsigned function);

TALP_HOT_INLINE void talp_count_end_pending(talp_mpi_thread *own, talp_mpi_tally *tally,
                                            talp_count_pending *pending, talp_ticks start,
                                            talp_ticks end) {
    talp_traffic *traffic = &own->traffic;
    if (TALP_LIKELY(pending->size))
        TALP_ADD(pending->size->time, end - start);
    pending->size = NULL;
    if (!pending->ends_window)
        return;
    pending->ends_window = false;
    if (TALP_LIKELY(tally && tally->thread == TALP_LOAD(talp_windows.thread)))
        talp_windows_pass(tally->thread, (talp_window_edge){start, end, tally->site_number},
                          &traffic->counts, &tally->expected_window);
    else
        TALP_ADD(traffic->counts.edges, 1);
}

/* After the thread's outermost call has been left. */
TALP_HOT_INLINE void talp_count_end(talp_mpi_thread *own, talp_mpi_tally *tally, talp_ticks start,
                                    talp_ticks end) {
    if (TALP_LIKELY(tally) && TALP_UNLIKELY(tally->is_kept))
        TALP_ADD(own->traffic.counts.kept, end - start);
    talp_count_end_pending(own, tally, &own->traffic.pending, start, end);
}

/* Whether its arguments are to be counted. */
static inline bool talp_mpi_is_counted(const talp_mpi_shape *shape) {
    return shape->payload || (shape->communicator && !shape->only_looks) ||
           shape->meaning == TALP_SHAPE_START || shape->meaning == TALP_SHAPE_CANCEL;
}

#endif
