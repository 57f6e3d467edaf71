/* Uses all three interval timers, as gprof and watchdogs do, up to its end. */
#include <sys/time.h>

#include "habit.h"

static volatile sig_atomic_t ticks[NSIG];

static void tick(int number) {
    ticks[number]++;
}

int main(void) {
    const int timers[] = {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF};
    const int numbers[] = {SIGALRM, SIGVTALRM, SIGPROF};
    for (int at = 0; at < 3; at++) {
        handle(numbers[at], tick, SA_RESTART);
        setitimer(timers[at], &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    }
    while (ticks[SIGALRM] < 5 || ticks[SIGVTALRM] < 5 || ticks[SIGPROF] < 5)
        work();
    for (int at = 0; at < 3; at++) {
        struct itimerval timer;
        getitimer(timers[at], &timer);
        printf("every %ld us\n", (long)timer.it_interval.tv_usec);
    }
    return 0;
}
