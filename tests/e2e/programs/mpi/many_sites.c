/* Calls MPI_Comm_rank twice from each of 5,000 places. */
#include <mpi.h>

#define TEN(code) code code code code code code code code code code
#define THOUSAND TEN(TEN(TEN(MPI_Comm_rank(world, &rank);)))

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    for (volatile int round = 0; round < 2; round++) {
        THOUSAND THOUSAND THOUSAND THOUSAND THOUSAND
    }
    return MPI_Finalize();
}
