/* Node records: Global's useful and MPI time on each process, grouped by node. */
#ifndef TALP_OUTPUT_NODES_H
#define TALP_OUTPUT_NODES_H

#include "metrics/profile.h"

typedef struct {
    double useful;
    double mpi;
} talp_node_times;

typedef struct {
    double node;
    int64_t rank;
    double pid;
    talp_node_times times;
} talp_node_process;

typedef struct {
    double id;
    const talp_node_process *processes; /* by rank */
    size_t count;
    talp_node_times average;
    talp_node_times maximum;
} talp_node;

typedef void talp_node_visitor(void *context, const talp_node *node);

/* In the order of their ids. False without memory. */
bool talp_nodes_visit(const talp_profile *profile, talp_node_visitor *visit, void *context);

#endif
