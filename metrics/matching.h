/* Whether threads can each have a place (a CPU, or a core) to themselves. Masks that merely
 * intersect prove nothing, since the kernel moves threads apart where it can; so this finds the
 * best that any scheduler could do, a maximum matching. */
#ifndef TALP_METRICS_MATCHING_H
#define TALP_METRICS_MATCHING_H

#include "metrics/cpuset.h"

enum { TALP_NO_CONFLICT = -1 };

/* Threads that may run in the same places. */
typedef struct {
    talp_cpuset places;
    int threads;
    /* The result: TALP_NO_CONFLICT, or the index of the last group in its conflict. The groups in a
     * conflict compete for places, and have fewer between them than they have threads. */
    int conflict;
} talp_thread_group;

/* Returns how many threads can have a place of their own at once, or -1 without memory. */
int talp_match_threads(talp_thread_group *groups, int count);

#endif
