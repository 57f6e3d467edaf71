/* Polls in quick succession on one rank, in the pattern that the argument names. Prints how often
 * it polled, and by its own clock the time of its long work and of its long polls. A poll is made
 * long by a tool beneath talp, which AS_TOOL builds. */
#include <mpi.h>
#include <string.h>

#include "work.h"

static double spin_ms(double ms) {
    double start = now_ms();
    double now = start;
    while (now < start + ms)
        now = now_ms();
    return now - start;
}

#ifdef AS_TOOL

double next_poll_ms, in_long_polls_ms;

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
    if (next_poll_ms > 0)
        in_long_polls_ms += spin_ms(next_poll_ms);
    next_poll_ms = 0;
    return PMPI_Test(request, flag, status);
}

#else

extern double next_poll_ms, in_long_polls_ms;

static MPI_Request request;
static long polls;
static double worked_ms;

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

static void send(void) {
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const char *how = argv[1];
    int rounds = atoi(argv[2]);
    int quick_polls = atoi(argv[3]);
    double ms = atof(argv[4]);
    post();
    /* Polls go untimed only after the thread's first sample. */
    while (worked_ms < 50)
        worked_ms += spin_ms(1);
    fail(1000);
    for (int round = 0; round < rounds; round++) {
        fail(quick_polls);
        if (strstr(how, "work"))
            worked_ms += spin_ms(ms);
        if (strstr(how, "progress"))
            next_poll_ms = ms;
        fail(2);
        if (strstr(how, "message")) {
            send();
            while (!has_come()) {
            }
            post();
        }
    }
    send();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("{\"polls\": %ld, \"worked\": %f, \"inLongPolls\": %f}\n", polls, worked_ms,
           in_long_polls_ms);
    return MPI_Finalize();
}

#endif
