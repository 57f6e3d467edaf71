/* A thread's memory of the datatypes and communicators that it has used, so that a call needs
 * neither a lock nor MPI to look them up. */
#ifndef TALP_MPI_TRACE_HANDLE_CACHE_H
#define TALP_MPI_TRACE_HANDLE_CACHE_H

#include "mpi/trace/communicators.h"

enum { TALP_HANDLE_CACHE_BITS = 6 };

/* All zero is empty. */
typedef struct {
    uint64_t changes; /* the talp_mpi_handle_changes for which it holds */
    struct {
        uintptr_t handle;
        int64_t size;
    } types[1 << TALP_HANDLE_CACHE_BITS];
    struct {
        uintptr_t handle;
        talp_traced_communicator *known;
    } communicators[1 << TALP_HANDLE_CACHE_BITS];
} talp_handle_cache;

/* Rises whenever a handle may get another meaning. */
extern _Atomic uint64_t talp_mpi_handle_changes TALP_HIDDEN;

void talp_handle_cache_clear(talp_handle_cache *cache);
TALP_COLD int64_t talp_handle_cache_learn_type(talp_handle_cache *cache, uintptr_t handle);
TALP_COLD talp_traced_communicator *talp_handle_cache_learn(talp_handle_cache *cache,
                                                            uintptr_t handle);

/* The lookups of one call. Those that may not learn call nothing; they note a miss instead, and
 * then their results mean nothing. */
typedef struct {
    talp_handle_cache *cache;
    bool may_learn;
    bool has_missed;
} talp_lookups;

TALP_HOT_INLINE talp_lookups talp_lookups_begin(talp_handle_cache *cache, bool may_learn) {
    bool is_stale = TALP_UNLIKELY(cache->changes != TALP_PEEK(talp_mpi_handle_changes));
    if (is_stale && may_learn)
        talp_handle_cache_clear(cache);
    return (talp_lookups){cache, may_learn, is_stale && !may_learn};
}

/* For what is not known yet. */
TALP_HOT_INLINE bool talp_lookups_learn(talp_lookups *lookups) {
    lookups->has_missed = !lookups->may_learn;
    return lookups->may_learn;
}

TALP_HOT_INLINE unsigned talp_handle_slot(uintptr_t handle) {
    return (uint32_t)handle * 0x9E3779B1U >> (32 - TALP_HANDLE_CACHE_BITS);
}

/* Only for what MPI has just accepted. A type without elements may be invalid, and is not read. */
TALP_HOT_INLINE int64_t talp_bytes_of(talp_lookups *lookups, int64_t count, uintptr_t type) {
    if (TALP_UNLIKELY(count <= 0))
        return 0;
    talp_handle_cache *cache = lookups->cache;
    unsigned slot = talp_handle_slot(type);
    int64_t size = TALP_LIKELY(cache->types[slot].handle == type) ? cache->types[slot].size
                   : talp_lookups_learn(lookups) ? talp_handle_cache_learn_type(cache, type)
                                                 : 0;
    return (int64_t)((uint64_t)count * (uint64_t)size & INT64_MAX);
}

/* Not for the holder of the trace's lock. It may be foreign; NULL without memory. */
TALP_HOT_INLINE talp_traced_communicator *talp_communicator_of(talp_lookups *lookups,
                                                               uintptr_t handle) {
    talp_handle_cache *cache = lookups->cache;
    unsigned slot = talp_handle_slot(handle);
    return TALP_LIKELY(cache->communicators[slot].handle == handle)
               ? cache->communicators[slot].known
           : talp_lookups_learn(lookups) ? talp_handle_cache_learn(cache, handle)
                                         : NULL;
}

/* How many a neighbourhood collective sends to. */
TALP_HOT_INLINE int talp_neighbours_of(talp_lookups *lookups, talp_traced_communicator *on) {
    if (TALP_UNLIKELY(!on->neighbours) && talp_lookups_learn(lookups))
        talp_traced_communicator_learn_neighbours(on);
    return on->neighbours - 1;
}

/* The group of the communication matrix that a peer is in; -1 for none. */
TALP_HOT_INLINE int talp_group_of(talp_lookups *lookups, talp_traced_communicator *on, int peer) {
    int known = TALP_LIKELY((unsigned)peer < TALP_ACQUIRE(on->peer_count))
                    ? TALP_LOAD(on->groups[(unsigned)peer])
                    : 0;
    return TALP_LIKELY(known)            ? known - 2
           : talp_lookups_learn(lookups) ? talp_traced_communicator_learn_group(on, peer)
                                         : -1;
}

#endif
