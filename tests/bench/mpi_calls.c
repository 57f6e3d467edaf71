/* Nanoseconds per MPI call, each the best of many batches, as lines of `name ns`. Run it bare and
 * under the monitor; `floor` is two readings of the cycle counter. One rank times local calls, and
 * two time messages. `early:name` is the figure at the start of the run.
 *
 * With an argument it times nothing, and the last rank makes each batch a few times within
 * `count_instructions`. */
#include <mpi.h>

#include "batches.h"

enum { LOCAL_CALLS = 2000, MESSAGES = 100, EARLY_BATCHES = 15, COUNTED_BATCHES = 5 };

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

typedef struct {
    const char *name;
    void (*batch)(int);
    int calls;
    int calls_to_settle; /* after so many, talp has had a sample and records few or none */
} kind;

static const kind alone[] = {{"floor", read_twice, LOCAL_CALLS, 0},
                             {"sendrecv_null", sendrecv_to_nobody, LOCAL_CALLS, 800000},
                             {"comm_rank", comm_rank, LOCAL_CALLS, 0},
                             {"test", test, LOCAL_CALLS, 200000},
                             {0}};
static const kind together[] = {{"floor", read_twice, LOCAL_CALLS, 0},
                                {"ping_pong", ping_pong, MESSAGES, 400000},
                                {"allreduce", allreduce, MESSAGES, 400000},
                                {0}};

static void time_all(const kind *kinds) {
    for (const kind *each = kinds; each->name; each++) {
        double best = best_ns_of(EARLY_BATCHES, each->batch, each->calls);
        if (rank == 0)
            printf("early:%s %.2f\n", each->name, best);
    }
    for (const kind *each = kinds; each->name; each++) {
        each->batch(each->calls_to_settle);
        double best = best_ns(each->batch, each->calls);
        if (rank == 0)
            printf("%s %.2f\n", each->name, best);
    }
}

__attribute__((noinline)) void count_instructions(const kind *each) {
    each->batch(each->calls);
    __asm__ volatile("");
}

static void count_all(const kind *kinds, int prints) {
    for (const kind *each = kinds; each->name; each++) {
        each->batch(each->calls_to_settle);
        for (int batch = 0; batch < COUNTED_BATCHES; batch++) {
            /* Valgrind's pauses make long windows, after which those of the site are recorded. */
            each->batch(10 * MESSAGES);
            count_instructions(each);
            if (prints)
                printf("%s %d\n", each->name, each->calls);
        }
    }
}

int main(int argc, char **argv) {
    int size;
    int never;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Irecv(&never, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &pending);
    if (argc > 1)
        count_all(size > 1 ? together : alone, rank == size - 1);
    else
        time_all(size > 1 ? together : alone);
    MPI_Cancel(&pending);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
