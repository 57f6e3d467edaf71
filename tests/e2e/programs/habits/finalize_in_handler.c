/* A timer's handler finalizes and exits, while the program waits for a message. */
#include <mpi.h>
#include <sys/time.h>

#include "habit.h"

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
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50000}, NULL);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return 1;
}
