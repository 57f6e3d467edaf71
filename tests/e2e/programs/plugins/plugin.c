/* Runs ROUNDS teams, if it is built with OpenMP, and with WITH_MPI as many barriers. */
#ifdef WITH_MPI
#include <mpi.h>
#endif
#ifndef ROUNDS
#define ROUNDS 2
#endif

int play(void);

static volatile int rounds = ROUNDS;

int play(void) {
    int failures = 0;
    for (int round = 0; round < rounds; round++) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
#ifdef WITH_MPI
        failures += MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS;
#endif
    }
    return failures;
}
