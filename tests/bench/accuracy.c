/* Two ranks spin for a given number of nanoseconds and for half of it, then meet in a barrier, over
 * and over. Prints its own account in nanoseconds: of its spinning, of the rest of its loop outside
 * MPI, which is mostly one reading of its clock, and of the elapsed time. */
#include <mpi.h>
#include <stdlib.h>

#include "batches.h"

enum { RUN_NS = 400000000, CALIBRATION_NS = 20000000, STEPS_IN_A_BATCH = 1000 };

static inline unsigned long long spin(unsigned long long planned) {
    unsigned long long begun = cycles();
    unsigned long long spun;
    do
        spun = cycles() - begun;
    while (spun < planned);
    return spun;
}

/* The cycles of a step that spin() does not see, in the best of a few batches without MPI. */
static double unseen_cycles(unsigned long long planned) {
    unsigned long long best = ~0ULL;
    for (int batch = 0; batch < 10; batch++) {
        unsigned long long begun = cycles();
        for (int step = 0; step < STEPS_IN_A_BATCH; step++)
            begun += spin(planned);
        unsigned long long unseen = cycles() - begun;
        best = unseen < best ? unseen : best;
    }
    return (double)best / STEPS_IN_A_BATCH;
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    double start = now_ns();
    unsigned long long first = cycles();
    while (now_ns() < start + CALIBRATION_NS)
        continue;
    double cycles_per_ns = (double)(cycles() - first) / (now_ns() - start);
    double unseen = unseen_cycles((unsigned long long)(1000 * cycles_per_ns));

    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double work_ns = strtod(argv[1], NULL);
    unsigned long long planned = (unsigned long long)(work_ns * cycles_per_ns) >> rank;
    unsigned long long worked = 0;
    long steps = (long)(RUN_NS / work_ns);
    start = now_ns();
    for (long step = 0; step < steps; step++) {
        worked += spin(planned);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    double elapsed = now_ns() - start;
    printf("spun_%d %.0f\nunseen_%d %.0f\nelapsed_%d %.0f\n", rank, (double)worked / cycles_per_ns,
           rank, (double)steps * unseen / cycles_per_ns, rank, elapsed);
    return MPI_Finalize();
}
