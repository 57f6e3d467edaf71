/* A worker initialises MPI, and the first thread goes on to use it. */
#include <mpi.h>
#include <omp.h>

#include "work.h"

int main(int argc, char **argv) {
    int provided;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    work_ms(100);
    MPI_Barrier(MPI_COMM_WORLD);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        MPI_Finalize();
    return 0;
}
