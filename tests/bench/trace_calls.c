/* Nanoseconds per call of the kinds that a trace records, as lines of `name ns`. Run it bare, under
 * the monitor and with a trace. Batches are long, so that each includes writing the buffer. */
#include <mpi.h>

#include "batches.h"

enum { CALLS = 48000 };

static int out;
static int in;
static MPI_Request pending;

static void comm_rank(int calls) {
    for (int call = 0; call < calls; call++)
        MPI_Comm_rank(MPI_COMM_WORLD, &in);
}

static void failed_test(int calls) {
    for (int call = 0, done; call < calls; call++)
        MPI_Test(&pending, &done, MPI_STATUS_IGNORE);
}

static void exchange(int calls) {
    for (int call = 0; call < calls; call += 3) {
        MPI_Request requests[2];
        MPI_Irecv(&in, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&out, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static void sendrecv(int calls) {
    for (int call = 0; call < calls; call++)
        MPI_Sendrecv(&out, 1, MPI_INT, 0, 1, &in, 1, MPI_INT, 0, 1, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

static void allreduce(int calls) {
    for (int call = 0; call < calls; call++)
        MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    int never;
    MPI_Init(&argc, &argv);
    MPI_Irecv(&never, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &pending);
    print_best("floor", read_twice, CALLS);
    print_best("comm_rank", comm_rank, CALLS);
    print_best("failed_test", failed_test, CALLS);
    print_best("exchange", exchange, CALLS);
    print_best("sendrecv", sendrecv, CALLS);
    print_best("allreduce", allreduce, CALLS);
    MPI_Cancel(&pending);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
