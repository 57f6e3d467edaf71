/* This node's cores, NUMA nodes and packages, from hwloc. */
#ifndef TALP_PLACEMENT_TOPOLOGY_H
#define TALP_PLACEMENT_TOPOLOGY_H

#include "metrics/placement.h"

typedef struct {
    char *levels[TALP_LEVEL_COUNT]; /* each object's CPUs, as in "0,4;1,5" */
    int cpus;
    int cores;
    /* Those that this process's cgroup allows. */
    int allowed_cpus;
    int allowed_cores;
} talp_topology;

/* False without hwloc 2.1 or a later 2, or without memory. The texts are the caller's. Call under
 * the lock. */
bool talp_topology_discover(talp_topology *topology);

#endif
