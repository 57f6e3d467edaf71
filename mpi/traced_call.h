/* The path of an MPI call while a trace or a window is being recorded, and of the calls that make
 * handles which later records need. */
#ifndef TALP_MPI_TRACED_CALL_H
#define TALP_MPI_TRACED_CALL_H

#include "mpi/call.h"
#include "mpi/plugin/inspector.h"
#include "mpi/sites.h"
#include "mpi/trace/operations.h"

/* In MPI_Init, before the components learn of it: finding it asks the loader, and they hold the
 * monitor's lock. NULL if arguments cannot be read. */
void talp_mpi_set_inspector(const talp_mpi_inspector *found);

/* Measures, makes and records the call that has arrived. */
talp_word talp_mpi_trace_call(talp_mpi_forwarder *forward, talp_word *words);

/* Records a poll that another path has measured, and the polls before it that have no record.
 * `arguments` is NULL if they are unknown. */
void talp_mpi_trace_poll(talp_ticks start, talp_ticks end, bool has_failed,
                         const talp_mpi_arguments *arguments);

/* After a Fortran call that began at `start` has been left. If its record ended with its C call,
 * the rest goes into the next record, so that a window has all of the ledger's time in MPI. */
static inline void talp_mpi_carry_rest_of_call(talp_mpi_thread *own, talp_ticks start) {
    if (own->c_call_ended > start && !TALP_LOAD(talp_tracing))
        TALP_ADD(own->traffic.counts.napped, TALP_LOAD(own->changed_at) - own->c_call_ended);
}

/* Records our own waiting for the other ranks, from `start` until now. */
void talp_mpi_trace_own_wait(talp_ticks start);

#endif
