/* A tool whose MPI_Barrier is an indirect function, which the loader resolves; AS_TOOL builds it.
 * The program prints how often the tool was called. */
#include <mpi.h>
#include <stdio.h>

#ifdef AS_TOOL

int barriers;

static int count_barrier(MPI_Comm communicator) {
    barriers++;
    return PMPI_Barrier(communicator);
}

static __typeof__(MPI_Barrier) *choose_barrier(void) {
    return count_barrier;
}

int MPI_Barrier(MPI_Comm communicator) __attribute__((ifunc("choose_barrier")));

#else

extern int barriers;

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("%d\n", barriers);
    return MPI_Finalize();
}

#endif
