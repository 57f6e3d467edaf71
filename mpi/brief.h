/* Calls such as MPI_Comm_rank take less time than reading the clock. All are counted, but once a
 * site has made many, only some are timed. Each of the others is booked with the shortest time
 * seen. */
#ifndef TALP_MPI_BRIEF_H
#define TALP_MPI_BRIEF_H

#include "mpi/call.h"
#include "mpi/timing.h"

/* Whether the call that has arrived is one of them, and no tool beneath us makes more of it. */
bool talp_mpi_is_brief(const talp_mpi_symbol *symbol);

/* After a timed call that took `ticks`. */
void talp_mpi_brief_learn(talp_mpi_tally *tally, talp_ticks ticks);

/* The tally of the call that has arrived; NULL if it must be timed in any case. */
TALP_HOT_INLINE talp_mpi_tally *talp_mpi_brief_tally(talp_thread *thread, talp_mpi_thread *own) {
    if (TALP_UNLIKELY(talp_mpi_needs_more(thread) | TALP_LOAD(talp_tracing)) ||
        TALP_UNLIKELY(!TALP_LOAD(talp_clock.direct)))
        return NULL;
    talp_mpi_arrival arrival = talp_mpi_arrived;
    return talp_mpi_recent_tally(own, arrival.caller, arrival.function);
}

/* False, with nothing done, if this one is to be timed. */
TALP_HOT_INLINE bool talp_mpi_brief_book(talp_thread *thread, talp_mpi_thread *own,
                                         talp_mpi_tally *tally) {
    if (TALP_UNLIKELY(!tally->untimed_left))
        return false;
    tally->untimed_left--;
    TALP_RELEASE(own->current, tally);
    talp_span_add(&thread->ledger.slot[TALP_SLOT_MPI_CALLS], 1);
    TALP_ADD(tally->calls, 1);
    talp_mpi_book_afterwards(thread, own, tally, tally->untimed_ticks);
    return true;
}

#endif
