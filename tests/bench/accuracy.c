/* Two ranks spin for a given number of nanoseconds and for half of it, then meet in a barrier, over
 * and over. Prints its own account of the useful and the elapsed nanoseconds. */
#include <mpi.h>
#include <stdlib.h>

#include "batches.h"

enum { RUN_NS = 400000000, CALIBRATION_NS = 20000000 };

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    double start = now_ns();
    unsigned long long first = cycles();
    while (now_ns() < start + CALIBRATION_NS)
        continue;
    double cycles_per_ns = (double)(cycles() - first) / (now_ns() - start);

    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double work_ns = strtod(argv[1], NULL);
    unsigned long long planned = (unsigned long long)(work_ns * cycles_per_ns) >> rank;
    unsigned long long worked = 0;
    start = now_ns();
    for (long step = (long)(RUN_NS / work_ns); step > 0; step--) {
        unsigned long long begun = cycles();
        unsigned long long spun;
        do
            spun = cycles() - begun;
        while (spun < planned);
        worked += spun;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    double elapsed = now_ns() - start;
    printf("useful_%d %.0f\nelapsed_%d %.0f\n", rank, (double)worked / cycles_per_ns, rank,
           elapsed);
    return MPI_Finalize();
}
