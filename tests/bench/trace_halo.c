/* A solver's pattern, to be traced: regions, a halo exchange with both neighbours, and a sum. */
#include <mpi.h>
#include <stdlib.h>

#include "talp.h"

int main(int argc, char **argv) {
    int rank;
    int size;
    double halo[4][16] = {{0}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (long step = strtol(argv[1], NULL, 10); step > 0; step--) {
        MPI_Request requests[4];
        talp_region_begin("halo");
        for (int side = 0; side < 2; side++) {
            int peer = (rank + (side ? 1 : size - 1)) % size;
            MPI_Irecv(halo[side], 16, MPI_DOUBLE, peer, side, MPI_COMM_WORLD, &requests[side]);
            MPI_Isend(halo[2 + side], 16, MPI_DOUBLE, peer, !side, MPI_COMM_WORLD,
                      &requests[2 + side]);
        }
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        talp_region_end("halo");
        MPI_Allreduce(MPI_IN_PLACE, halo[2], 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
