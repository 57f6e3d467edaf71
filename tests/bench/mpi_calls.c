/* Nanoseconds per MPI call, each the best of many batches, as lines of `name ns`. Run it bare and
 * under the monitor; `floor` is two readings of the cycle counter. Ping-pong needs two ranks. */
#include <mpi.h>

#include "batches.h"

enum { LOCAL_CALLS = 2000, MESSAGES = 100 };

static int rank;
static MPI_Request pending;

static void comm_rank(int calls) {
    for (int call = 0; call < calls; call++)
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

static void test(int calls) {
    int done;
    for (int call = 0; call < calls; call++)
        MPI_Test(&pending, &done, MPI_STATUS_IGNORE);
}

/* Twelve arguments, half of them on the stack. */
static void sendrecv_to_nobody(int calls) {
    int out = 0;
    int in;
    for (int call = 0; call < calls; call++)
        MPI_Sendrecv(&out, 1, MPI_INT, MPI_PROC_NULL, 0, &in, 1, MPI_INT, MPI_PROC_NULL, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void ping_pong(int calls) {
    int ball = 0;
    for (int call = 0; call < calls && rank < 2; call++) {
        if (call % 2 == rank)
            MPI_Send(&ball, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(&ball, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void allreduce(int calls) {
    double part = 1;
    double sum;
    for (int call = 0; call < calls; call++)
        MPI_Allreduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void measure(const char *name, void (*batch)(int), int calls) {
    MPI_Barrier(MPI_COMM_WORLD);
    double best = best_ns(batch, calls);
    if (rank == 0)
        printf("%s %.2f\n", name, best);
}

int main(int argc, char **argv) {
    int size;
    int never;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Irecv(&never, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &pending);

    measure("floor", read_twice, LOCAL_CALLS);
    measure("comm_rank", comm_rank, LOCAL_CALLS);
    measure("test", test, LOCAL_CALLS);
    measure("sendrecv_null", sendrecv_to_nobody, LOCAL_CALLS);
    if (size > 1)
        measure("ping_pong", ping_pong, MESSAGES);
    measure("allreduce", allreduce, MESSAGES);

    MPI_Cancel(&pending);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
