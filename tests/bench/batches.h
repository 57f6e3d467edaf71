/* Times a batch of events many times over, and prints the best as `name ns`. The best batch is the
 * one that nothing disturbed. */
#ifndef TALP_BENCH_BATCHES_H
#define TALP_BENCH_BATCHES_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 300 };

static inline unsigned long long cycles(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    unsigned long long count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (unsigned long long)now.tv_nsec;
#endif
}

static inline double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The floor: what any monitor must pay for one interval. */
static inline void read_twice(int events) {
    static volatile unsigned long long sink;
    for (int event = 0; event < events; event++) {
        sink = cycles();
        sink = cycles();
    }
    (void)sink;
}

static inline int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts them. */
static inline double median_of(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

static inline double best_ns_of(int batches, void (*batch)(int), int events) {
    double best = 1e300;
    for (int round = 0; round < batches; round++) {
        double start = now_ns();
        batch(events);
        double each = (now_ns() - start) / events;
        best = each < best ? each : best;
    }
    return best;
}

static inline double best_ns(void (*batch)(int), int events) {
    return best_ns_of(BATCHES, batch, events);
}

static inline void print_best(const char *name, void (*batch)(int), int events) {
    printf("%s %.2f\n", name, best_ns(batch, events));
}

#endif
