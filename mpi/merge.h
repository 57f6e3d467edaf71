/* Merges the ranks' rows within each node and then over the nodes, each time in a tree.
 * It knows no MPI. Every rank makes the same calls whatever fails, so that none is left waiting. */
#ifndef TALP_MPI_MERGE_H
#define TALP_MPI_MERGE_H

#include "mpi/channel.h"
#include "src/core/world.h"

/* The job's rank 0 is the first of its node, and the first of the leaders. */
typedef struct {
    talp_channel job;
    talp_channel node;
    talp_channel leaders; /* used only on the first rank of each node */
} talp_transport;

/* Collective, and like a talp_reducer. `own` holds this rank's rows of at least those tables and
 * PROCESSES, or is NULL if they could not be had. All ranks get the same result. */
bool talp_merge(const talp_transport *transport, const talp_bytes *own, talp_table_set tables,
                talp_reach reach, talp_profile **profile);

#endif
