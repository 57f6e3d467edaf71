#include "mpi/trace/communicators.h"

#include <stdlib.h>

#include "metrics/matrix.h"
#include "src/base/guard.h"
#include "src/base/pair_map.h"
#include "src/core/world.h"
#include "src/sources/trace/windows.h"

enum { WORLD_SEED = 1, SELF_SEED };

TALP_READ_MOSTLY talp_mpi_inspector talp_mpi_abi;

static talp_pair_map by_handle;
static talp_pair_map founded; /* for each set of members, how many communicators they have made */

static void *add_entry(talp_pair_map *map, uint64_t key, size_t size) {
    void *entry = talp_pair_map_reserve(map) ? calloc(1, size) : NULL;
    if (entry)
        talp_pair_map_put(map, (const void *)key, NULL, entry);
    return entry;
}

/* A zeroed one if the key is new; NULL without memory. */
static void *entry_of(talp_pair_map *map, uint64_t key, size_t size) {
    void *entry = talp_pair_map_get(map, (const void *)key, NULL);
    return entry ? entry : TALP_GUARDED(add_entry, map, key, size);
}

/* The side with the lower leader takes the first places. */
static void put_record(const talp_traced_communicator *own, bool only_in_window) {
    const talp_mpi_sides *sides = &own->sides;
    uint64_t local = (uint64_t)sides->local.size;
    uint64_t remote = (uint64_t)sides->remote.size;
    bool comes_first = remote && sides->local.leader < sides->remote.leader;
    uint64_t place = (uint64_t)sides->local.rank + (comes_first ? 0 : remote);
    const uint64_t *numbers =
        TALP_TRACE_NUMBERS(own->slot, own->id, local + remote, place, comes_first ? local : 0);
    /* Without a file it comes to the same, and here the encoder is compiled for the kind. */
    if (only_in_window && TALP_LOAD(talp_tracing))
        talp_windows_put(TALP_TRACE_COMMUNICATOR, TALP_TRACE_BLOCKING, 0, numbers);
    else
        talp_trace_put(TALP_TRACE_COMMUNICATOR, TALP_TRACE_BLOCKING, 0, numbers);
}

void talp_traced_communicator_define_in_window(talp_traced_communicator *own) {
    if (TALP_LOAD(talp_windows.is_recording) && own->defined_in != talp_windows.number + 1) {
        own->defined_in = talp_windows.number + 1;
        put_record(own, true);
    }
}

/* `sides` is NULL for a foreign one. */
static talp_traced_communicator *define(uintptr_t handle, uint64_t id,
                                        const talp_mpi_sides *sides) {
    talp_traced_communicator *own = entry_of(&by_handle, handle, sizeof *own);
    if (!own)
        return NULL;
    if (own->groups)
        TALP_GUARDED(free, own->groups);
    *own = (talp_traced_communicator){.handle = handle,
                                      .slot = own->handle ? own->slot : by_handle.count - 1,
                                      .id = id,
                                      .is_live = true,
                                      .is_foreign = !sides};
    if (!sides)
        return NULL;
    own->sides = *sides;
    own->is_global = !sides->remote.size && sides->local.size == TALP_LOAD(talp_world.size);
    if (TALP_LOAD(talp_tracing))
        put_record(own, false);
    return own;
}

static bool describe(uintptr_t handle, bool with_members, talp_mpi_sides *sides) {
    return TALP_GUARDED(talp_mpi_abi.describe, handle, with_members, sides);
}

static uint64_t lowest_leader(const talp_mpi_sides *sides) {
    bool is_remote = sides->remote.size && sides->remote.leader < sides->local.leader;
    return (uint64_t)(is_remote ? sides->remote.leader : sides->local.leader);
}

/* The communicators of one call are disjoint, so their leaders tell them apart. */
static talp_traced_communicator *define_child(uintptr_t handle, uint64_t call,
                                              const talp_mpi_sides *known) {
    talp_mpi_sides sides;
    if (known)
        sides = *known;
    else if (!describe(handle, false, &sides))
        return define(handle, 0, NULL);
    return define(handle, talp_hash_word(call, lowest_leader(&sides)), &sides);
}

void talp_traced_communicator_derive(talp_traced_communicator *parent, uintptr_t handle,
                                     bool is_pending) {
    uint64_t call = parent ? talp_hash_word(parent->id, ++parent->children) : 0;
    if (handle == talp_mpi_abi.no_communicator)
        return;
    if (parent)
        define_child(handle, call, is_pending ? &parent->sides : NULL);
    else
        define(handle, 0, NULL);
}

talp_traced_communicator *talp_traced_communicator_found(uintptr_t handle) {
    talp_mpi_sides sides;
    if (handle == talp_mpi_abi.no_communicator)
        return NULL;
    if (!describe(handle, true, &sides))
        return define(handle, 0, NULL);
    uint64_t members = sides.local.members + sides.remote.members;
    uint64_t *count = entry_of(&founded, members, sizeof *count);
    return count ? define(handle, talp_hash_word(members, ++*count), &sides) : NULL;
}

static TALP_COLD talp_traced_communicator *meet(uintptr_t handle) {
    if (handle == talp_mpi_abi.world || handle == talp_mpi_abi.self)
        return define_child(
            handle, talp_hash_word(0, handle == talp_mpi_abi.world ? WORLD_SEED : SELF_SEED), NULL);
    return talp_traced_communicator_found(handle);
}

talp_traced_communicator *talp_traced_communicator_of(uintptr_t handle) {
    static talp_traced_communicator *own;
    if (TALP_UNLIKELY(!own || own->handle != handle))
        own = talp_pair_map_get(&by_handle, (const void *)handle, NULL);
    if (TALP_UNLIKELY(!own || !own->is_live))
        return meet(handle);
    return own->is_foreign ? NULL : own;
}

talp_traced_communicator *talp_traced_communicator_if_live(uintptr_t handle) {
    talp_traced_communicator *own = talp_pair_map_get(&by_handle, (const void *)handle, NULL);
    return own && own->is_live && !own->is_foreign ? own : NULL;
}

void talp_traced_communicator_forget(uintptr_t handle) {
    talp_traced_communicator *own = talp_pair_map_get(&by_handle, (const void *)handle, NULL);
    if (own)
        own->is_live = false;
}

talp_traced_communicator *talp_traced_communicator_find(uintptr_t handle) {
    talp_traced_communicator *own = talp_traced_communicator_of(handle);
    if (own || !(own = talp_pair_map_get(&by_handle, (const void *)handle, NULL)))
        return own;
    if (!own->sides.local.size)
        describe(handle, false, &own->sides);
    return own->is_live ? own : NULL;
}

TALP_COLD void talp_traced_communicator_learn_neighbours(talp_traced_communicator *own) {
    own->neighbours = TALP_GUARDED(talp_mpi_abi.neighbours, own->handle) + 1;
}

static int learn_group(talp_traced_communicator *own, int peer) {
    int peers = own->sides.remote.size ? own->sides.remote.size : own->sides.local.size;
    int rank =
        own->handle == talp_mpi_abi.world ? peer : talp_mpi_abi.world_rank(own->handle, peer);
    int group = rank < 0 ? -1 : (int)(rank / talp_matrix_group_size(TALP_LOAD(talp_world.size)));
    if (peer < 0 || peer >= peers || group >= TALP_MAX_RANK_GROUPS)
        return -1;
    if (!talp_trace_lock())
        return group;
    if (!own->groups && (own->groups = calloc((size_t)peers, sizeof *own->groups)))
        TALP_RELEASE(own->peer_count, (unsigned)peers);
    if (own->groups)
        TALP_STORE(own->groups[peer], (uint16_t)(group + 2));
    talp_trace_unlock();
    return group;
}

TALP_COLD int talp_traced_communicator_learn_group(talp_traced_communicator *own, int peer) {
    return TALP_GUARDED(learn_group, own, peer);
}
