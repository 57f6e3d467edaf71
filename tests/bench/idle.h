/* Instructions that touch no memory, for the preloads that talp is set against. */
#ifndef TALP_BENCH_IDLE_H
#define TALP_BENCH_IDLE_H

#ifndef IDLE_STEPS
#define IDLE_STEPS 0
#endif

/* Each step is four additions that depend neither on each other nor on the call. */
static inline __attribute__((always_inline)) void idle(void) {
    unsigned long sums[4] = {0};
#pragma GCC unroll 100
    for (int step = IDLE_STEPS; step; step--) {
        sums[0]++, sums[1]++, sums[2]++, sums[3]++;
        __asm__ volatile("" : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]));
    }
}

#endif
