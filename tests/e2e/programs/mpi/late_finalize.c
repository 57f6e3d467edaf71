/* Finalizes MPI after main, from an exit handler or, with an argument, from a destructor. */
#include <mpi.h>
#include <stdlib.h>

static int in_destructor;

static void finalize(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

__attribute__((destructor)) static void destroy(void) {
    if (in_destructor)
        finalize();
}

int main(int argc, char **argv) {
    in_destructor = argc > 1;
    if (!in_destructor)
        atexit(finalize);
    return MPI_Init(&argc, &argv);
}
