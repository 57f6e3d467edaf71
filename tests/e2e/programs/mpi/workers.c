/* Each of three OpenMP threads calls MPI once in each of ten parallel regions. */
#include <mpi.h>

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    for (int round = 0; round < 10; round++) {
#pragma omp parallel num_threads(3)
        {
            int rank;
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        }
    }
    return MPI_Finalize();
}
