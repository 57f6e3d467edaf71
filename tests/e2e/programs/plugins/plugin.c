/* Runs ROUNDS rounds: with OpenMP of a critical section and, unless NO_TEAM is set, a team; with
 * WITH_MPI of a barrier. */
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
#pragma omp critical
        __asm__ volatile("");
#ifndef NO_TEAM
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
#endif
#ifdef WITH_MPI
        failures += MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS;
#endif
    }
    return failures;
}
