/* Work that takes CPU time, and the kernel's own account of it. */
#ifndef TALP_TESTS_BUSY_H
#define TALP_TESTS_BUSY_H

#include "work.h"

static inline double cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline void burn_ms(double ms) {
    for (double end = cpu_ms() + ms; cpu_ms() < end;) {
    }
}

/* How long the calling thread has been ready to run without a CPU. */
static inline double queued_ms(void) {
    char line[96];
    char *second;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    strtod(line, &second);
    return strtod(second, NULL) / 1e6;
}

#endif
