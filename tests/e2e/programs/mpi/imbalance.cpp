// Rank 0 works 50 ms and rank 1 200 ms; an error handler then throws through an MPI call, and rank
// 0 works 100 ms more.
#include <mpi.h>

#include <stdexcept>

#include "work.h"

static void raise_error(MPI_Comm *, int *, ...) {
    throw std::runtime_error("MPI failed");
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double worked = work_ms(rank ? 200 : 50);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Errhandler thrower;
    MPI_Comm_create_errhandler(raise_error, &thrower);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, thrower);
    try {
        MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER);
        CHECK(!"it threw");
    } catch (const std::runtime_error &) {
        worked += work_ms(rank ? 0 : 100);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Errhandler_free(&thrower);
    MPI_Finalize();
    printf("{\"worked\": %d, \"ms\": %f}\n", rank, worked);
}
