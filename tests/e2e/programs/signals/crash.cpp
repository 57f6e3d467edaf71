// After the region "phase", rank 1 fails as argv[1] says while the other waits for it.
#include <mpi.h>

#include <stdexcept>
#include <string>

#include "signals/phase.h"

static int *volatile nowhere;

__attribute__((noinline)) static void fail(const std::string &how) {
    if (how == "fault")
        *nowhere = 1; // fault
    if (how == "abort")
        abort(); // abort
    if (how == "throw")
        throw std::runtime_error("uncaught"); // throw
    if (how == "error")
        MPI_Send(nullptr, 0, MPI_INT, 99, 0, MPI_COMM_WORLD);
    if (how == "returned") {
        int kind;
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        MPI_Error_class(MPI_Send(nullptr, 0, MPI_INT, 99, 0, MPI_COMM_WORLD), &kind);
        printf("error %d\n", kind);
    }
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    finish_phase();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        fail(argv[1]);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
