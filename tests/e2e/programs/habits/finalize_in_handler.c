/* A timer's handler finalizes and exits, while the program makes one short call after another. */
#include <sys/time.h>

#include "habit.h"

#pragma weak talp_metadata_set_int

static void finish(int unused) {
    (void)unused;
    end_mpi();
    exit(0);
}

int main(void) {
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    /* MPI's own threads inherit the mask, and must not take the signal. */
    sigprocmask(SIG_BLOCK, &alarm_only, NULL);
    start_mpi();
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    work();
    puts("buffered until exit");
    handle(SIGALRM, finish, 0);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    for (int step = 0;; step = (step + 1) % 100) {
        IF_LOADED(talp_metadata_set_int, "step", step);
        if (step == 0)
            visit("step");
    }
}
