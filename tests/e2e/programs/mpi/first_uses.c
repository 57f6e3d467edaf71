/* Makes its first team and its first calls of several MPI functions, and enough to fill a trace's
 * buffer. Prints how much stack that took, and whether errno or a floating-point flag changed. */
#include <errno.h>
#include <fenv.h>
#include <mpi.h>
#include <ucontext.h>

#include "work.h"

enum { STACK_BYTES = 256 << 10, PATTERN = 0x5A, CALLS = 100000 };

static char stack[STACK_BYTES];
static int error;
static int flags;

static void use(void) {
    int rank;
    errno = EDOM;
    feclearexcept(FE_ALL_EXCEPT);
#pragma omp parallel num_threads(1)
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int call = 0; call < CALLS; call++)
        MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Pcontrol(0);
    MPI_Pcontrol(1);
    error = errno;
    flags = fetestexcept(FE_ALL_EXCEPT);
}

int main(int argc, char **argv) {
    ucontext_t outer;
    ucontext_t inner;
    MPI_Init(&argc, &argv);
    for (size_t at = 0; at < sizeof stack; at++)
        stack[at] = PATTERN;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, use, 0);
    swapcontext(&outer, &inner);
    size_t untouched = 0;
    while (stack[untouched] == PATTERN)
        untouched++;
    printf("{\"stack\": %zu, \"errno\": %d, \"flags\": %d}\n", sizeof stack - untouched,
           error != EDOM, flags);
    return MPI_Finalize();
}
