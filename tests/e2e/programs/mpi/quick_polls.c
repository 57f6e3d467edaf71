/* Polls in quick succession on one rank. The arguments are: rounds; in each the quick polls, the
 * milliseconds of work and those of a long poll; and how it ends. Prints how often it polled. A
 * poll is made long by a tool beneath talp, which AS_TOOL builds. With a negative length, the
 * process is stopped within it for a second. */
#include <mpi.h>
#include <signal.h>

#include "work.h"

static void spin_ms(double ms) {
    if (ms > 0)
        for (double until = now_ms() + ms; now_ms() < until;) {
        }
}

#ifdef AS_TOOL

double next_poll_ms;
int next_poll_sends;

static void stop_for_a_second(void) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){{1, 0}, {1, 0}}, NULL) == 0);
    raise(SIGSTOP);
    timer_delete(timer);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
    if (next_poll_ms < 0)
        stop_for_a_second();
    spin_ms(next_poll_ms);
    if (next_poll_sends)
        PMPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    next_poll_ms = 0;
    next_poll_sends = 0;
    return PMPI_Test(request, flag, status);
}

#else

extern double next_poll_ms;
extern int next_poll_sends;

enum { NO_MESSAGE, MESSAGE_FOLLOWS, MESSAGE_IN_LONG_POLL };

static MPI_Request request;
static long polls;

static __attribute__((noinline)) int has_come(void) {
    int flag;
    polls++;
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    return flag;
}

static void fail(int times) {
    while (times--)
        CHECK(!has_come());
}

static void post(void) {
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
}

static void await(void) {
    while (!has_come()) {
    }
}

static void complete(void) {
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    await();
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    CHECK(argc == 6);
    int quick_polls = atoi(argv[2]);
    double work = atof(argv[3]);
    double long_poll = atof(argv[4]);
    int ending = atoi(argv[5]);
    post();
    /* Polls go untimed only after the thread's first sample. */
    for (clock_t until = clock() + CLOCKS_PER_SEC / 30; clock() < until;)
        spin_ms(1);
    fail(1000);
    for (int round = atoi(argv[1]); round; round--) {
        fail(quick_polls);
        if (ending == MESSAGE_IN_LONG_POLL) {
            next_poll_ms = long_poll;
            next_poll_sends = 1;
            await();
            spin_ms(work);
            post();
            continue;
        }
        spin_ms(work);
        next_poll_ms = long_poll;
        fail(2);
        if (ending == MESSAGE_FOLLOWS) {
            complete();
            post();
        }
    }
    complete();
    printf("{\"polls\": %ld}\n", polls);
    return MPI_Finalize();
}

#endif
