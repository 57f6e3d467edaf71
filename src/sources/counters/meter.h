/* A thread's counters. They run all the time; each reading ends an interval, whose counts go to the
 * thread's ledger if it was useful time. */
#ifndef TALP_COUNTERS_METER_H
#define TALP_COUNTERS_METER_H

#include "src/core/thread.h"
#include "src/sources/counters/events.h"
#include "src/sources/counters/perf_files.h"

/* Written by its thread; the atomic members are read by anyone. Never freed, but used again. */
typedef struct talp_meter {
    int set;
    bool has_refusals;                   /* of events, which PAPI then leaves out of a reading */
    long long totals[TALP_MAX_COUNTERS]; /* at the last reading, by event */
    int64_t read_at_ns;                  /* by a clock that never pauses */
    int64_t looked_at_ns;                /* for the application's own PAPI */
    _Atomic talp_ticks read_at;
    _Atomic int toggles;       /* of the clock before the last reading; odd if it stood still */
    _Atomic unsigned excluded; /* TALP_EXCLUDED_*: why the thread is not in useful time */
    _Atomic int64_t readings;
    _Atomic bool in_use;
    struct talp_meter *next; /* set before it is listed */
    talp_perf_files files;
} talp_meter;

enum { TALP_EXCLUDED_MPI = 1, TALP_EXCLUDED_RUNTIME = 2 };

/* The head of the list of all meters. */
extern _Atomic(talp_meter *) talp_meters TALP_HIDDEN;

/* How often the clock has stopped or resumed. Written under the lock. */
extern _Atomic int talp_meter_toggles TALP_HIDDEN;

/* Each returns 0 or a failure of failure.h. */

/* Starts the calling thread's meter, as talp_papi_open does. Under the lock. */
int talp_meter_open(talp_events *events, talp_meter **opened);

/* Ends the calling thread's interval. */
int talp_meter_read(talp_meter *meter, const talp_events *events, talp_thread *thread);

/* The nanoseconds that one reading takes. */
double talp_meter_cost(const talp_meter *meter);

/* Under the lock; it takes NULL. */
void talp_meter_close(talp_meter *meter);

/* The useful time that no meter has accounted for yet. Safe in a signal handler. */
talp_ticks talp_meters_unread(talp_ticks now);

#endif
