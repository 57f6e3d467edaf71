/* A timer's handler jumps out of whatever runs, as a time-out in an interpreter does. */
#include <setjmp.h>
#include <sys/time.h>

#include "habit.h"

static sigjmp_buf before;

static void time_out(int unused) {
    (void)unused;
    siglongjmp(before, 1);
}

static void *exit_here(void *unused) {
    exit(unused != NULL);
}

/* With an argument, another thread ends the program. */
int main(int argc, char **argv) {
    /* MPI's threads must not get the signal. */
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &timer, NULL);
    start_mpi();
    pthread_sigmask(SIG_UNBLOCK, &timer, NULL);
    work();
    handle(SIGALRM, time_out, 0);
    for (volatile int round = 0; round < 200; round++) {
        if (sigsetjmp(before, 1) == 0) {
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
            for (;;)
                visit("step");
        }
    }
    work();
    end_mpi();
    puts("done");
    if (argc > 1)
        pthread_join(start_thread(exit_here, NULL), NULL);
    return 0;
}
