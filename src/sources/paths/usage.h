/* Resident memory and I/O of each path of the region tree, from what Linux counts in /proc. That is
 * read whenever a region begins or ends, so only while an output asks for it. */
#ifndef TALP_PATHS_USAGE_H
#define TALP_PATHS_USAGE_H

#include "src/core/path.h"

typedef enum { TALP_USAGE_IO, TALP_USAGE_MEMORY, TALP_USAGE_KINDS } talp_usage_kind;

/* Part of a path's tally, in bytes. I/O excludes the path's children, and peaks include them. */
typedef struct talp_usage {
    _Atomic int64_t read;
    _Atomic int64_t written;
    _Atomic int64_t peak;
    _Atomic int64_t recent_peak; /* window.c takes it and leaves 0 */
} talp_usage;

/* An output begins (+1) or ceases (-1) to need it; under the lock. */
void talp_usage_request(talp_usage_kind kind, int change);

/* Whether there are readings of it, and none has failed. */
bool talp_usage_is_measured(talp_usage_kind kind);

/* Charges what the calling thread has used since its last reading to the path that it is in. */
void talp_usage_update(void);

/* The calling thread's I/O since its last reading was talp's own. */
void talp_usage_discard_io(void);

/* So were these bytes of it. Safe in a signal handler. */
void talp_usage_exclude(int64_t read, int64_t written);

#endif
