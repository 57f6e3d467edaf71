#include "mpi/merge.h"

#include <stdlib.h>

/* Throughout, a NULL profile is a failure, here or on a rank below; an empty message tells of it.
 */

enum { EVERYONE = -1 }; /* as a peer: a broadcast */

static void fail(talp_profile **profile) {
    talp_profile_free(*profile);
    *profile = NULL;
}

/* Empty on failure. */
static talp_bytes encode(const talp_profile *profile, talp_table_set tables) {
    talp_bytes bytes = {0};
    if (profile) {
        talp_encoder encoder;
        talp_encoder_begin(&encoder, talp_bytes_append, &bytes, tables, 0);
        talp_encoder_profile(&encoder, profile);
        if (!talp_encoder_end(&encoder))
            bytes.size = 0;
    }
    return bytes;
}

static void absorb(talp_profile **profile, const talp_bytes *bytes, talp_table_set tables) {
    if (*profile && (!bytes || !bytes->size ||
                     talp_wire_merge(*profile, bytes->data, bytes->size, tables) != TALP_WIRE_OK))
        fail(profile);
}

static int chunk_at(uint64_t at, uint64_t size) {
    return size - at < TALP_MERGE_CHUNK ? (int)(size - at) : TALP_MERGE_CHUNK;
}

static bool put(const talp_channel *channel, int to, void *bytes, int size) {
    return to == EVERYONE ? channel->broadcast(channel, bytes, size)
                          : channel->send(channel, to, bytes, size);
}

static bool get(const talp_channel *channel, int from, void *bytes, int size) {
    return from == EVERYONE ? channel->broadcast(channel, bytes, size)
                            : channel->receive(channel, from, bytes, size);
}

static void send_profile(const talp_channel *channel, int to, talp_profile **profile,
                         talp_table_set tables) {
    talp_bytes bytes = encode(*profile, tables);
    uint64_t size = bytes.size;
    bool sent = put(channel, to, &size, sizeof size);
    for (uint64_t at = 0; at < size; at += TALP_MERGE_CHUNK)
        sent &= put(channel, to, bytes.data + at, chunk_at(at, size));
    free(bytes.data);
    if (!sent || !size)
        fail(profile);
}

static void receive_profile(const talp_channel *channel, int from, talp_profile **profile) {
    /* Takes what there is no memory for, since the sender waits until it is taken. */
    static unsigned char discarded[TALP_MERGE_CHUNK];
    uint64_t size = 0;
    bool received = get(channel, from, &size, sizeof size);
    size = received ? size : 0;
    talp_bytes bytes = {.data = *profile && size ? malloc(size) : NULL, .size = size};
    for (uint64_t at = 0; at < size; at += TALP_MERGE_CHUNK)
        received &=
            get(channel, from, bytes.data ? bytes.data + at : discarded, chunk_at(at, size));
    absorb(profile, received && bytes.data ? &bytes : NULL, TALP_WIRE_TABLES);
    free(bytes.data);
}

/* A rank's children are itself plus each power of two below this; its parent is itself less it. */
static int64_t lowest_bit(const talp_channel *channel) {
    return channel->rank ? channel->rank & -channel->rank : channel->size;
}

#define EACH_CHILD(child, channel)                         \
    for (int64_t step = 1, child = (channel)->rank + step; \
         step < lowest_bit(channel) && child < (channel)->size; child += step, step *= 2)

static void gather(const talp_channel *channel, talp_profile **profile, talp_table_set tables) {
    EACH_CHILD(child, channel) {
        receive_profile(channel, (int)child, profile);
    }
    if (channel->rank)
        send_profile(channel, channel->rank - (int)lowest_bit(channel), profile, tables);
}

static void share(const talp_channel *channel, talp_profile **profile) {
    if (channel->rank == 0) {
        send_profile(channel, EVERYONE, profile, TALP_WIRE_TABLES);
        return;
    }
    if (*profile) {
        talp_profile_free(*profile);
        *profile = talp_profile_new(TALP_PROFILE_MERGED);
    }
    receive_profile(channel, EVERYONE, profile);
}

static bool all_agree(const talp_channel *channel, bool succeeded) {
    unsigned char verdict = succeeded;
    EACH_CHILD(child, channel) {
        unsigned char theirs = 0;
        verdict &= channel->receive(channel, (int)child, &theirs, 1) && theirs;
    }
    if (channel->rank)
        channel->send(channel, channel->rank - (int)lowest_bit(channel), &verdict, 1);
    return channel->broadcast(channel, &verdict, 1) && verdict && succeeded;
}

static void keep_only(talp_profile **profile, talp_table_set tables) {
    talp_bytes bytes = encode(*profile, tables);
    talp_profile_free(*profile);
    *profile = talp_profile_new(TALP_PROFILE_MERGED);
    absorb(profile, &bytes, tables);
    free(bytes.data);
}

bool talp_merge(const talp_transport *transport, const talp_bytes *own, talp_table_set tables,
                talp_reach reach, talp_profile **profile) {
    const talp_channel *all = reach == TALP_WITHIN_NODE ? &transport->node : &transport->job;
    *profile =
        all->broadcast(all, &tables, sizeof tables) ? talp_profile_new(TALP_PROFILE_MERGED) : NULL;
    /* Closing a node analyses where its processes run. */
    talp_table_set within_node = tables | TALP_TABLE_BIT(TALP_T_PROCESSES);
    absorb(profile, own, within_node);
    gather(&transport->node, profile, within_node);
    if (transport->node.rank == 0) {
        if (*profile)
            talp_profile_close_node(*profile, transport->leaders.rank);
        if (all->rank == 0 && tables != within_node)
            keep_only(profile, tables);
        if (reach != TALP_WITHIN_NODE)
            gather(&transport->leaders, profile, tables);
    }
    if (reach != TALP_TO_ROOT)
        share(all, profile);
    bool merged = all_agree(all, *profile != NULL);
    if (!merged || (reach == TALP_TO_ROOT && all->rank != 0))
        fail(profile);
    return merged;
}
