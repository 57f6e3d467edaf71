#include "mpi/channel.h"

/* In this base, a rank's parent is the rank without its lowest digit other than 0. A rank with
 * children must build a profile and encode it again. Base 2 would have twice as many such ranks,
 * on a path of about the same length. */
enum { BASE = 4 };

int talp_channel_parent(const talp_channel *channel) {
    int unit = 1;
    while (channel->rank && channel->rank / unit % BASE == 0)
        unit *= BASE;
    return channel->rank - channel->rank / unit % BASE * unit;
}

static int64_t unit_of_child(int index) {
    int64_t unit = 1;
    for (; index >= BASE - 1; index -= BASE - 1)
        unit *= BASE;
    return unit;
}

static int64_t child_at(const talp_channel *channel, int index) {
    return channel->rank + (1 + index % (BASE - 1)) * unit_of_child(index);
}

int talp_channel_child_count(const talp_channel *channel) {
    int count = 0;
    while (channel->rank % (unit_of_child(count) * BASE) == 0 &&
           child_at(channel, count) < channel->size)
        count++;
    return count;
}

int talp_channel_child(const talp_channel *channel, int index) {
    return (int)child_at(channel, index);
}

static int chunk_at(uint64_t at, uint64_t size) {
    return size - at < TALP_MERGE_CHUNK ? (int)(size - at) : TALP_MERGE_CHUNK;
}

static bool put(const talp_channel *channel, int to, void *bytes, int size) {
    return to == TALP_EVERYONE ? channel->broadcast(channel, bytes, size)
                               : channel->send(channel, to, bytes, size);
}

static bool get(const talp_channel *channel, int from, void *bytes, int size) {
    return from == TALP_EVERYONE ? channel->broadcast(channel, bytes, size)
                                 : channel->receive(channel, from, bytes, size);
}

bool talp_channel_send(const talp_channel *channel, int to, const talp_bytes *message) {
    uint64_t size = message->size;
    bool sent = put(channel, to, &size, sizeof size);
    for (uint64_t at = 0; at < size; at += TALP_MERGE_CHUNK)
        sent &= put(channel, to, message->data + at, chunk_at(at, size));
    return sent;
}

bool talp_channel_receive(const talp_channel *channel, int from, talp_bytes *message) {
    static unsigned char discarded[TALP_MERGE_CHUNK];
    uint64_t size = 0;
    message->size = 0;
    if (!get(channel, from, &size, sizeof size))
        return false;
    bool fits = size == 0 || talp_bytes_reserve(message, size);
    bool received = fits;
    for (uint64_t at = 0; at < size; at += TALP_MERGE_CHUNK)
        received &= get(channel, from, fits ? message->data + at : discarded, chunk_at(at, size));
    message->size = received ? size : 0;
    return received;
}

bool talp_channel_all_agree(const talp_channel *channel, bool succeeded) {
    unsigned char verdict = succeeded;
    for (int child = 0; child < talp_channel_child_count(channel); child++) {
        unsigned char theirs = 0;
        verdict &=
            channel->receive(channel, talp_channel_child(channel, child), &theirs, 1) && theirs;
    }
    if (channel->rank)
        channel->send(channel, talp_channel_parent(channel), &verdict, 1);
    return channel->broadcast(channel, &verdict, 1) && verdict && succeeded;
}

int64_t talp_channel_least(const talp_channel *channel, int64_t own) {
    int64_t least = own;
    for (int child = 0; child < talp_channel_child_count(channel); child++) {
        int64_t theirs = 0;
        if (channel->receive(channel, talp_channel_child(channel, child), &theirs, sizeof theirs))
            least = theirs < least ? theirs : least;
    }
    if (channel->rank)
        channel->send(channel, talp_channel_parent(channel), &least, sizeof least);
    return channel->broadcast(channel, &least, sizeof least) ? least : own;
}
