/* Records the main thread's regions, and the MPI calls that mpi/ hands it. */
#ifndef TALP_TRACE_RECORDER_H
#define TALP_TRACE_RECORDER_H

#include "src/core/thread.h"
#include "src/sources/trace/buffer.h"

typedef struct {
    const talp_thread *thread;
    unsigned function;
    unsigned site;    /* from 1; 0 if it is no landmark */
    const char *name; /* NULL will do without a trace file */
    talp_ticks start;
    talp_ticks end;
} talp_traced_call;

/* For guarded code, before the first call. */
void talp_trace_prepare_recorder(void);

/* The rest is for the holder of the buffer's lock. */

/* As a CALL, KEPT_CALL or UNREAD_CALL. Its operations follow. */
void talp_trace_call(const talp_traced_call *call, talp_trace_kind kind);

/* As POLLS or KEPT_POLLS: a call that found nothing. Those in quick succession share a record. */
void talp_trace_poll(const talp_traced_call *call, talp_trace_kind kind);

/* A call that concerns no other process. It does not end a run of polls. */
void talp_trace_local_call(const talp_traced_call *call);

/* Writes the record of the polls that have none yet. */
void talp_trace_end_polls(void);

/* After a stretch without records: the next gap counts from `now`. */
void talp_trace_resume(talp_ticks now);

#endif
