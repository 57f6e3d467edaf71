/* Merges the ranks' rows within each node and then over the nodes, each time in a binomial tree.
 * It knows no MPI. Every rank makes the same calls whatever fails, so that none is left waiting. */
#ifndef TALP_MPI_MERGE_H
#define TALP_MPI_MERGE_H

#include "src/world.h"

/* The most bytes in one call of a channel. */
enum { TALP_MERGE_CHUNK = 256 * 1024 };

/* A group of ranks. The calls may block, and return false on failure. Messages between two ranks
 * keep their order, and are received with the size that they were sent with. */
typedef struct talp_channel {
    int rank;
    int size;
    bool (*send)(const struct talp_channel *channel, int to, const void *bytes, int size);
    bool (*receive)(const struct talp_channel *channel, int from, void *bytes, int size);
    bool (*broadcast)(const struct talp_channel *channel, void *bytes, int size); /* from rank 0 */
    void *context;
} talp_channel;

/* The job's rank 0 is the first of its node, and the first of the leaders. */
typedef struct {
    talp_channel job;
    talp_channel node;
    talp_channel leaders; /* used only on the first rank of each node */
} talp_transport;

/* Collective, and like a talp_reducer. `own` holds this rank's rows of all tables, or is NULL if
 * they could not be had. All ranks get the same result. */
bool talp_merge(const talp_transport *transport, const talp_bytes *own, talp_table_set tables,
                talp_reach reach, talp_profile **profile);

#endif
