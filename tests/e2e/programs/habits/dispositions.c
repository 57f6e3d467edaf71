/* Prints what it finds of signals, and what a program that it starts inherits. */
#include "habit.h"

int main(void) {
    signal(SIGHUP, SIG_IGN);
    start_mpi();
    work();
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            printf("%d: default %d, ignored %d, blocked %d\n", number, action.sa_handler == SIG_DFL,
                   action.sa_handler == SIG_IGN, sigismember(&blocked, number));
    }
    printf("signal() finds the default: %d\n", signal(SIGUSR1, SIG_IGN) == SIG_DFL);
    stack_t stack;
    sigaltstack(NULL, &stack);
    printf("no alternate stack: %d\n", stack.ss_flags == SS_DISABLE);
    fflush(stdout);
    /* NOLINTNEXTLINE(cert-env33-c) */
    CHECK(system("kill -HUP $$; kill -USR1 $$; echo both are ignored") == 0);
    end_mpi();
    return 0;
}
