/* Hands the monitor's events to what the running configs need. Until one needs any, there is no
 * listener, and regions cost what they cost without Caliper's interface. */
#ifndef TALP_CALIPER_EVENTS_H
#define TALP_CALIPER_EVENTS_H

#include "src/api/caliper/trace.h"

enum {
    TALP_CALI_WANT_MPI = 1,
    TALP_CALI_WANT_MEMORY = 2,
    TALP_CALI_WANT_IO = 4,
    TALP_CALI_WANT_TRACE = 8,
    TALP_CALI_WANT_MPI_TRACE = 16,
    TALP_CALI_WANT_IO_TRACE = 32,
    TALP_CALI_WANT_NVTX = 64,
    TALP_CALI_WANT_CUDA = 128,
    TALP_CALI_WANT_CUDA_TRACE = 256,
};

/* Written under the lock. */
extern _Atomic unsigned talp_cali_wants TALP_HIDDEN;

static inline bool talp_cali_events_wanted(unsigned any_of) {
    return TALP_ACQUIRE(talp_cali_wants) & any_of;
}

/* A config starts (+1) or stops (-1) wanting these; under the lock. */
void talp_cali_events_want(unsigned wants, int change);

/* Books the calling thread's memory and I/O so far. */
void talp_cali_events_settle(void);

/* A change of an attribute that is neither nested nor global, while a trace runs. */
void talp_cali_events_attribute(talp_cali_event_kind kind, const talp_cali_attribute *attribute,
                                talp_cali_value value);

#endif
