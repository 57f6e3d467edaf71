/* Spawns two copies of itself. Only they call MPI_Bcast. */
#include <mpi.h>

int main(int argc, char **argv) {
    MPI_Comm other;
    int word = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    else
        MPI_Bcast(&word, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
