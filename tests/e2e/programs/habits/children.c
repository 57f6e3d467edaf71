/* Counts its children, by wait() until ECHILD and by SIGCHLD. With an argument, ignores SIGCHLD. */
#include "habit.h"

static volatile sig_atomic_t signals;

static void count(int unused) {
    (void)unused;
    signals++;
}

__attribute__((destructor)) static void say_last(void) {
    printf("signals: %d\n", signals);
}

int main(int argc, char **argv) {
    (void)argv;
    handle(SIGCHLD, argc > 1 ? SIG_IGN : count, SA_RESTART);
    start_mpi();
    work();
    if (fork() == 0)
        _exit(0);
    int reaped = 0;
    while (wait(NULL) > 0)
        reaped++;
    CHECK(errno == ECHILD);
    end_mpi();
    CHECK(wait(NULL) == -1 && errno == ECHILD);
    printf("reaped: %d\n", reaped);
    return 0;
}
