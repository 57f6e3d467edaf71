/* Whether threads can each have a place (a CPU, or a core) to themselves. Masks that merely
 * intersect prove nothing, since the kernel moves threads apart where it can; so this finds the
 * best that any scheduler could do, a maximum matching. */
#ifndef TALP_METRICS_SEATING_H
#define TALP_METRICS_SEATING_H

#include "metrics/cpuset.h"

enum { TALP_NO_CROWD = -1 };

/* Threads that may run in the same places. */
typedef struct {
    talp_cpuset places;
    int threads;
    /* The result: TALP_NO_CROWD, or the index of one party of its crowd. The parties of a crowd
     * compete for places, and have fewer between them than they have threads. */
    int crowd;
} talp_party;

/* Returns how many threads can be seated at once, or -1 without memory. */
int talp_seat(talp_party *parties, int count);

#endif
