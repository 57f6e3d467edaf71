/* Profiles of planned runs, merged as a job merges them. */
#ifndef TALP_TESTS_RUNS_H
#define TALP_TESTS_RUNS_H

#include "metrics/wire.h"

#define MS 1e6

/* One process in one region, in CPU-milliseconds. Its elapsed time follows from the parts. */
typedef struct {
    int node;
    int cpus; /* 0: it never entered */
    double useful;
    double mpi;
    double imbalance;
    double scheduling;
    double serialization;
} planned_process;

/* A row whose fields change nothing in a merge. */
talp_row neutral_row(const char *text);

/* The process's row for the tables REGIONS, TREE and PROCESS_REGIONS. */
talp_row planned_row(const planned_process *process, int rank, const char *region);

talp_bytes encoded(const talp_profile *profile);

/* Merges `part` into `whole` through the wire format, and frees it. */
void absorb(talp_profile *whole, talp_profile *part);

/* A run in which rank r is plan[r] in Global. Ranks and nodes are merged in their order, or with
 * a seed in a random one. */
talp_profile *planned_run(const planned_process *plan, int ranks, uint64_t *seed);

talp_row global_row(const talp_profile *profile);

#endif
