/* Planned work for test programs. It sleeps, so that two cores can stand in for many. */
#ifndef TALP_TESTS_WORK_H
#define TALP_TESTS_WORK_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Returns the milliseconds that it really took, which on a busy machine are more. */
static inline double work_ms(long ms) {
    double start = now_ms();
    struct timespec left = {ms / 1000, ms % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0) {
    }
    return now_ms() - start;
}

static inline void check_at(int holds, const char *condition, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
        exit(1);
    }
}

#define CHECK(condition) check_at(!!(condition), #condition, __FILE__, __LINE__)

#endif
