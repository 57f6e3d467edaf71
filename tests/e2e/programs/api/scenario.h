/* What the programs that test the API share: scenarios chosen by name, and bounds on times. */
#ifndef TALP_TESTS_SCENARIO_H
#define TALP_TESTS_SCENARIO_H

#include <string.h>

#include "work.h"

/* A region lasts at least as long as the work in it, and at most as long as the calls around it. */
typedef struct {
    double least;
    double most;
} bounds;

#define TIMED(limits, start, ms, stop)      \
    do {                                    \
        double before = now_ms();           \
        start;                              \
        (limits).least += work_ms(ms);      \
        stop;                               \
        (limits).most += now_ms() - before; \
    } while (0)

static inline int is_within(double ns, bounds limits) {
    return ns / 1e6 >= 0.99 * limits.least - 0.1 && ns / 1e6 <= 1.01 * limits.most + 0.1;
}

static inline void print_bounds(const char *label, bounds limits) {
    printf("bounds %s %f %f\n", label, limits.least, limits.most);
    fflush(stdout);
}

#define SCENARIO(function)                             \
    if (argc > 1 && strcmp(argv[1], #function) == 0) { \
        function();                                    \
        return 0;                                      \
    }

#endif
