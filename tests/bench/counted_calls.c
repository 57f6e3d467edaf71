/* What point-to-point calls and collectives cost late in a run, on one rank and a communicator of
 * the program's own. Each batch is followed by the same calls straight into MPI's C binding, past
 * any preload. Prints the median of the difference, in ns a call, as lines of `name ns`.
 *
 * With an argument it times nothing, and makes each batch a few times within `count_instructions`.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "batches.h"

enum {
    CALLS = 120,
    ROUNDS = 1001,
    COUNTED_ROUNDS = 5,
    WINDOWS_TO_FORGET = 1000,
    /* With default settings, few calls are recorded after so many, or after windows for so long. */
    EARLIER_WINDOWS_NS = 500000000,
    EARLIER_CALLS = 300000
};

static int out, in, zero, one = 1, error;
static MPI_Comm on, ring;
static MPI_Datatype type;
static MPI_Request pending, persistent[2], made[2];
static MPI_Status statuses[2];

/* Fortran's handles, and its binding as `use mpi` calls it. */
static MPI_Fint f_on, f_type, f_sum, f_pending, f_made[2], f_statuses[16], two = 2;
typedef void fortran_call(void *, ...);
extern fortran_call mpi_irecv_, mpi_isend_, mpi_waitall_, mpi_sendrecv_, mpi_test_, mpi_bcast_,
    mpi_barrier_, mpi_allreduce_, mpi_allgatherv_, mpi_alltoallv_;

#define MESSAGE(buffer) &buffer, 1, type, 0, 1
#define BLOCK(buffer) &buffer, 1, type
#define BLOCKS(buffer) &buffer, &one, &zero, type
#define SUM &out, &in, 1, type, MPI_SUM
#define F_MESSAGE(buffer) &buffer, &one, &f_type, &zero, &one
#define F_BLOCKS(buffer) &buffer, &one, &zero, &f_type
#define WAITED(C, name, ...) (C(name)(__VA_ARGS__, made), C(Wait)(made, statuses))
#define EXCHANGE(C)                                                         \
    (C(Irecv)(MESSAGE(in), on, made), C(Isend)(MESSAGE(out), on, &made[1]), \
     C(Waitall)(2, made, statuses))

/* X(name, calls in a step, the step) */
// clang-format off
#define EACH_IN_C(X, C) \
    X(Irecv_Isend_Waitall, 3, EXCHANGE(C)) \
    X(Irecv_Send_Wait, 3, (C(Irecv)(MESSAGE(in), on, made), C(Send)(MESSAGE(out), on), C(Wait)(made, statuses))) \
    X(Isend_Probe_Recv_Wait, 4, (C(Isend)(MESSAGE(out), on, made), C(Probe)(0, 1, on, statuses), \
                                 C(Recv)(MESSAGE(in), on, statuses), C(Wait)(made, statuses))) \
    X(Startall_Waitall, 2, (C(Startall)(2, persistent), C(Waitall)(2, persistent, statuses))) \
    X(Sendrecv, 1, C(Sendrecv)(MESSAGE(out), MESSAGE(in), on, statuses)) \
    X(Sendrecv_replace, 1, C(Sendrecv_replace)(MESSAGE(out), 0, 1, on, statuses)) \
    X(Test, 1, C(Test)(&pending, &in, statuses)) \
    X(Iprobe, 1, C(Iprobe)(0, 2, on, &in, statuses)) \
    X(Barrier, 1, C(Barrier)(on)) \
    X(Bcast, 1, C(Bcast)(BLOCK(out), 0, on)) \
    X(Reduce, 1, C(Reduce)(SUM, 0, on)) \
    X(Allreduce, 1, C(Allreduce)(SUM, on)) \
    X(Scan, 1, C(Scan)(SUM, on)) \
    X(Reduce_scatter, 1, C(Reduce_scatter)(&out, &in, &one, type, MPI_SUM, on)) \
    X(Gather, 1, C(Gather)(BLOCK(out), BLOCK(in), 0, on)) \
    X(Scatterv, 1, C(Scatterv)(BLOCKS(out), BLOCK(in), 0, on)) \
    X(Allgather, 1, C(Allgather)(BLOCK(out), BLOCK(in), on)) \
    X(Allgatherv, 1, C(Allgatherv)(BLOCK(out), BLOCKS(in), on)) \
    X(Alltoall, 1, C(Alltoall)(BLOCK(out), BLOCK(in), on)) \
    X(Alltoallv, 1, C(Alltoallv)(BLOCKS(out), BLOCKS(in), on)) \
    X(Alltoallw, 1, C(Alltoallw)(&out, &one, &zero, &type, &in, &one, &zero, &type, on)) \
    X(Neighbor_allgather, 1, C(Neighbor_allgather)(BLOCK(out), BLOCK(in), ring)) \
    X(Iallreduce_Wait, 2, WAITED(C, Iallreduce, SUM, on)) \
    X(Ialltoallv_Wait, 2, WAITED(C, Ialltoallv, BLOCKS(out), BLOCKS(in), on))

/* Each has a step of the same name in C. */
#define EACH_IN_FORTRAN(X) \
    X(Irecv_Isend_Waitall, 3, (mpi_irecv_(F_MESSAGE(in), &f_on, f_made, &error), \
                               mpi_isend_(F_MESSAGE(out), &f_on, &f_made[1], &error), \
                               mpi_waitall_(&two, f_made, f_statuses, &error))) \
    X(Sendrecv, 1, mpi_sendrecv_(F_MESSAGE(out), F_MESSAGE(in), &f_on, f_statuses, &error)) \
    X(Test, 1, mpi_test_(&f_pending, &in, f_statuses, &error)) \
    X(Barrier, 1, mpi_barrier_(&f_on, &error)) \
    X(Bcast, 1, mpi_bcast_(&out, &one, &f_type, &zero, &f_on, &error)) \
    X(Allreduce, 1, mpi_allreduce_(&out, &in, &one, &f_type, &f_sum, &f_on, &error)) \
    X(Allgatherv, 1, mpi_allgatherv_(&out, &one, &f_type, F_BLOCKS(in), &f_on, &error)) \
    X(Alltoallv, 1, mpi_alltoallv_(F_BLOCKS(out), F_BLOCKS(in), &f_on, &error))
// clang-format on

#define LINKED(name) MPI_##name
/* dlsym passes over the version of talp's stubs. */
#define DIRECT(name)                                                                   \
    ({                                                                                 \
        static void *found;                                                            \
        (__typeof__(&MPI_##name))(found ?: (found = dlsym(RTLD_NEXT, "PMPI_" #name))); \
    })

#define BATCH(function, calls_in_step, step)                      \
    static void function(int calls) {                             \
        for (int call = 0; call < calls; call += (calls_in_step)) \
            step;                                                 \
    }
#define LINKED_BATCH(name, calls, step) BATCH(linked_##name, calls, step)
#define DIRECT_BATCH(name, calls, step) BATCH(direct_##name, calls, step)
#define FORTRAN_BATCH(name, calls, step) BATCH(fortran_##name, calls, step)
EACH_IN_C(LINKED_BATCH, LINKED)
EACH_IN_C(DIRECT_BATCH, DIRECT)
EACH_IN_FORTRAN(FORTRAN_BATCH)

static void nothing(int calls) {
    (void)calls;
}

#define C_ROW(name, calls, step) {#name, linked_##name, direct_##name},
#define FORTRAN_ROW(name, calls, step) {"fortran:" #name, fortran_##name, direct_##name},
static const struct {
    const char *name;
    void (*batch)(int);
    void (*direct)(int);
} kinds[] = {{"floor", read_twice, nothing}, EACH_IN_C(C_ROW, LINKED) EACH_IN_FORTRAN(FORTRAN_ROW)};
enum { KINDS = sizeof kinds / sizeof *kinds };

static int by_value(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* The first few calls bring the code back into the caches. Without the barrier, a collective would
 * open a window that holds another batch, and its next ones would be recorded for that. */
static double ns_per_call(void (*batch)(int), bool ends_window) {
    batch(CALLS / 10);
    double start = now_ns();
    batch(CALLS);
    double each = (now_ns() - start) / CALLS;
    if (ends_window)
        MPI_Barrier(on);
    return each;
}

static bool ends_window(int kind) {
    const char *name = strchr(kinds[kind].name, ':');
    name = name ? name + 1 : kinds[kind].name;
    return strcmp(name, "Barrier") == 0 || strcmp(name, "Allreduce") == 0 ||
           strcmp(name, "Allgather") == 0 || strcmp(name, "Alltoall") == 0;
}

/* Some calls take tens of nanoseconds longer at certain addresses of the stack, and a wrapper moves
 * them to others. So each round has another depth. */
static __attribute__((noinline)) double ns_more(int kind, int round, bool ending_windows) {
    char above[1 + round * 80 % 4096];
    __asm__ volatile("" : : "r"(above));
    return ns_per_call(kinds[kind].batch, ending_windows) -
           ns_per_call(kinds[kind].direct, ending_windows);
}

static void time_all(bool ending_windows) {
    static double more[KINDS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (int kind = 0; kind < KINDS; kind++)
            if (ends_window(kind) == ending_windows)
                more[kind][round] = ns_more(kind, round, ending_windows);
    for (int kind = 0; kind < KINDS; kind++) {
        qsort(more[kind], ROUNDS, sizeof **more, by_value);
        if (ends_window(kind) == ending_windows)
            printf("%s %.2f\n", kinds[kind].name, more[kind][ROUNDS / 2]);
    }
}

__attribute__((noinline)) void count_instructions(void (*batch)(int)) {
    batch(CALLS);
    __asm__ volatile("");
}

static void count_all(bool ending_windows) {
    for (int round = 0; round < COUNTED_ROUNDS; round++)
        for (int kind = 0; kind < KINDS; kind++) {
            if (ends_window(kind) != ending_windows)
                continue;
            /* Valgrind's pauses make long windows, after which those of the site are recorded. */
            if (ending_windows)
                kinds[kind].batch(WINDOWS_TO_FORGET);
            count_instructions(kinds[kind].batch);
            if (ending_windows)
                MPI_Barrier(on);
            printf("%s %d\n", kinds[kind].name, CALLS);
        }
}

int main(int argc, char **argv) {
    int never;
    MPI_Init(&argc, &argv);
    type = MPI_INT;
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &on);
    MPI_Dist_graph_create_adjacent(on, 1, &zero, &one, 1, &zero, &one, MPI_INFO_NULL, 0, &ring);
    MPI_Irecv(&never, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &pending);
    MPI_Recv_init(MESSAGE(in), on, &persistent[0]);
    MPI_Send_init(MESSAGE(out), on, &persistent[1]);
    f_on = MPI_Comm_c2f(on);
    f_type = MPI_Type_c2f(type);
    f_sum = MPI_Op_c2f(MPI_SUM);
    f_pending = MPI_Request_c2f(pending);
    /* Collectives that end a window come last, so that the others lie in one long window. */
    void (*measure_all)(bool) = argc > 1 ? count_all : time_all;
    linked_Sendrecv(EARLIER_CALLS);
    measure_all(false);
    linked_Barrier(EARLIER_CALLS);
    for (double until = now_ns() + EARLIER_WINDOWS_NS; now_ns() < until;)
        linked_Barrier(CALLS);
    measure_all(true);
    MPI_Request_free(&persistent[0]);
    MPI_Request_free(&persistent[1]);
    MPI_Cancel(&pending);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
