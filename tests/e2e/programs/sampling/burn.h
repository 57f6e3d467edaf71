/* Uses CPU time, however loaded the machine is. */
#ifndef BURN_H
#define BURN_H

#include <time.h>

#define NOT_INLINED __attribute__((noinline))

static inline double cpu_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void burn(double seconds) {
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (volatile int turn = 0; turn < 300000; turn = turn + 1) /* the busy line */
            continue;
}

#endif
