/* A job whose ranks are coroutines of one thread. Every send waits for its receive, as the least
 * forgiving MPI would have it. */
#ifndef TALP_TESTS_SIMULATED_JOB_H
#define TALP_TESTS_SIMULATED_JOB_H

#include "mpi/merge.h"

typedef void simulated_rank(const talp_transport *transport, void *context);

typedef struct {
    int64_t messages; /* point to point */
    int64_t bytes;
    int64_t broadcasts;
} simulated_traffic;

/* Nodes take consecutive ranks. False if the ranks deadlocked or disagreed on a message's size. */
bool simulate_job(int ranks, int ranks_per_node, simulated_rank *body, void *context,
                  simulated_traffic *traffic);

#endif
