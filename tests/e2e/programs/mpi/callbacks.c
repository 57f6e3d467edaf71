/* MPI calls from inside MPI calls: in a reduction, an attribute callback and an error handler, each
 * of which also sleeps 30 ms. With an argument, an error handler then leaves by longjmp. */
#include <mpi.h>
#include <setjmp.h>

#include "work.h"

static double slept;
static jmp_buf recovery;

static void nested_call(void) {
    int size;
    MPI_Type_size(MPI_INT, &size);
    slept += work_ms(30);
}

static void reduce(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
    nested_call();
}

static int delete_attribute(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    nested_call();
    return MPI_SUCCESS;
}

static int refuse_to_copy(MPI_Comm comm, int key, void *state, void *in, void *out, int *copied) {
    (void)comm, (void)key, (void)state, (void)in, (void)out, (void)copied;
    CHECK(!"nobody duplicates the world");
    return MPI_SUCCESS;
}

/* Libraries clean up in this way, with collectives of their own. */
static int sum_at_finalize(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    int one = 1;
    int sum = 0;
    MPI_Request request;
    MPI_Iallreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("{\"sum\": %d}\n", sum);
    return MPI_SUCCESS;
}

static void handle_error(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    if (*code == MPI_ERR_OTHER)
        longjmp(recovery, 1);
    nested_call();
}

static __attribute__((noinline)) void barrier_from_deeper(void) {
    volatile char frame[4096] = {0};
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(frame[0] == 0);
}

int main(int argc, char **argv) {
    int key;
    int values[2] = {0};
    MPI_Op op;
    MPI_Errhandler handler;
    MPI_Init(&argc, &argv);
    double start = now_ms();
    MPI_Op_create(reduce, 1, &op);
    MPI_Reduce_local(&values[0], &values[1], 1, MPI_INT, op);
    MPI_Op_free(&op);
    MPI_Comm_create_keyval(refuse_to_copy, delete_attribute, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    MPI_Comm_create_keyval(refuse_to_copy, sum_at_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_create_errhandler(handle_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_ARG);
    if (argc > 1) {
        if (!setjmp(recovery))
            MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER);
        barrier_from_deeper();
        printf("{\"worked\": 0, \"ms\": %f}\n", work_ms(100));
    }
    MPI_Errhandler_free(&handler);
    printf("{\"slept\": %f, \"elapsed\": %f}\n", slept, now_ms() - start);
    return MPI_Finalize();
}
