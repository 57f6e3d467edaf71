/* Messages within a group of ranks, which form a tree under their rank 0. It knows no MPI. */
#ifndef TALP_MPI_CHANNEL_H
#define TALP_MPI_CHANNEL_H

#include "metrics/wire.h"

/* The most bytes in one call of a channel. */
enum { TALP_MERGE_CHUNK = 256 * 1024 };

/* The calls may block, and return false on failure. Messages between two ranks keep their order,
 * and are received with the size that they were sent with. */
typedef struct talp_channel {
    int rank;
    int size;
    bool (*send)(const struct talp_channel *channel, int to, const void *bytes, int size);
    bool (*receive)(const struct talp_channel *channel, int from, void *bytes, int size);
    bool (*broadcast)(const struct talp_channel *channel, void *bytes, int size); /* from rank 0 */
    void *context;
} talp_channel;

enum { TALP_EVERYONE = -1 }; /* as a peer: a broadcast */

/* A rank and those below it are consecutive, and so are its children's, one after the other. */
int talp_channel_parent(const talp_channel *channel);
int talp_channel_child_count(const talp_channel *channel);
int talp_channel_child(const talp_channel *channel, int index);

/* A message of any size. */
bool talp_channel_send(const talp_channel *channel, int to, const talp_bytes *message);

/* Replaces what `message` holds. Without memory it fails, but does not leave the sender waiting. */
bool talp_channel_receive(const talp_channel *channel, int from, talp_bytes *message);

/* Collective: whether every rank succeeded. */
bool talp_channel_all_agree(const talp_channel *channel, bool succeeded);

/* Collective: the least of the ranks' numbers, as far as they arrived. */
int64_t talp_channel_least(const talp_channel *channel, int64_t own);

#endif
