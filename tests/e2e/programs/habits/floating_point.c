/* Traps errors, rounds upwards and flushes to zero, and watches its flags around every call. */
#define _GNU_SOURCE
#include <fenv.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "habit.h"

#pragma weak talp_measurement_pause
#pragma weak talp_measurement_resume
#pragma weak talp_metadata_set_double
#pragma weak talp_timer_get
#pragma weak talp_timer_start
#pragma weak talp_timer_stop
#pragma weak talp_timers_print

enum { FLUSH_TO_ZERO = 0x8040 };

static int traps;

static int has_own_modes(void) {
#ifdef __SSE__
    if ((_mm_getcsr() & FLUSH_TO_ZERO) != FLUSH_TO_ZERO)
        return 0;
#endif
    return fegetround() == FE_UPWARD && fegetexcept() == traps;
}

#define QUIETLY(call)                                           \
    do {                                                        \
        feclearexcept(FE_ALL_EXCEPT);                           \
        call;                                                   \
        CHECK(has_own_modes() && !fetestexcept(FE_ALL_EXCEPT)); \
    } while (0)

static void *visit_quietly(void *region) {
    QUIETLY(visit(region));
    return NULL;
}

static void run_team(void) {
#pragma omp parallel num_threads(2)
    visit_quietly("team");
}

__attribute__((destructor)) static void say_last(void) {
    printf("modes kept: %d\n", has_own_modes());
}

int main(void) {
    FILE *results = fopen("results", "w");
    fputs("buffered until exit\n", results);
    start_mpi();
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    traps = fegetexcept(); /* Many AArch64 processors cannot trap. */
    fesetround(FE_UPWARD);
#ifdef __SSE__
    _mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO);
#endif
    QUIETLY(work());
    QUIETLY(pthread_join(start_thread(visit_quietly, "thread"), NULL));
    run_team();
    QUIETLY(IF_LOADED(talp_measurement_pause));
    QUIETLY(IF_LOADED(talp_measurement_resume));
    QUIETLY(IF_LOADED(talp_metadata_set_double, "third", 0.3333));
    QUIETLY(IF_LOADED(talp_timer_get, "never started"));
    QUIETLY(IF_LOADED(talp_timer_start, talp_timer_get("timer")));
    QUIETLY(IF_LOADED(talp_timer_stop, talp_timer_get("timer")));
    IF_LOADED(talp_timers_print, "/dev/null");
    end_mpi();
    CHECK(has_own_modes() && !fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
    return 0;
}
