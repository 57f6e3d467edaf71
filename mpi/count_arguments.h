/* Counts what a call's arguments say: bytes, sizes, receivers and the edges of windows. With a
 * constant shape, the compiler leaves only what that function needs. */
#ifndef TALP_MPI_COUNT_ARGUMENTS_H
#define TALP_MPI_COUNT_ARGUMENTS_H

#include "mpi/counting.h"
#include "mpi/trace/payload.h"
#include "mpi/trace/persistent.h"
#include "src/sources/io/io.h"

#if defined __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define TALP_IS_SANITIZED
#endif
#endif

/* Such builds keep the shapes in memory, and would take many minutes over all the copies. The
 * analyzer loses track of them. */
#if !defined __OPTIMIZE__ || defined TALP_IS_SANITIZED || defined __SANITIZE_ADDRESS__ || \
    defined __SANITIZE_THREAD__ || defined __clang_analyzer__
#define TALP_COUNTS_BY_CONSTANT 0
#else
#define TALP_COUNTS_BY_CONSTANT 1
#endif

/* False only if counting has no use for that argument. */
TALP_HOT_INLINE bool talp_count_reads(const talp_mpi_shape *shape, int position) {
    return shape->payload > TALP_PAYLOAD_BLOCK || shape->requests ||
           position == shape->communicator || position == shape->destination ||
           position == shape->root || position == shape->request || position == shape->flag ||
           (shape->count && (position == shape->count || position == shape->count + 1)) ||
           (shape->source && (position == shape->source || position == shape->source + 1));
}

typedef struct {
    talp_mpi_thread *own;
    talp_mpi_tally *tally; /* may be NULL */
    talp_count_pending *pending;
} talp_count_target;

TALP_HOT_INLINE talp_count_target talp_count_for_current(talp_mpi_thread *own) {
    return (talp_count_target){own, TALP_LOAD(own->current), &own->traffic.pending};
}

/* For a function's calls without large counts. */
void talp_count_function(talp_mpi_thread *own, talp_word *words, unsigned function);

void talp_count_note_request(talp_mpi_thread *own, uintptr_t handle, talp_persistent_request made);

TALP_HOT_INLINE void talp_count_bytes(talp_count_target to, int64_t bytes, int group) {
    talp_mpi_thread *own = to.own;
    talp_mpi_tally *tally = to.tally;
    if (TALP_UNLIKELY(!tally || !TALP_PEEK(talp_clock.running)))
        return;
    /* A site's sizes are mostly alike, so the CPU need not wait for this one to go on. */
    uint64_t odd = (uint64_t)bytes * 2 + 1;
    if (TALP_UNLIKELY(odd - tally->last_class_from >= tally->last_class_from)) {
        /* It is another call's, if one ran on another stack meanwhile. */
        if (!tally->sizes)
            return;
        int bits = 63 - __builtin_clzll(odd);
        tally->last_class_from = 0;
        atomic_signal_fence(memory_order_release);
        tally->last_class = &tally->sizes->classes[bits];
        atomic_signal_fence(memory_order_release);
        tally->last_class_from = UINT64_C(1) << bits;
    }
    talp_size_class *size = tally->last_class;
    TALP_ADD(tally->bytes, bytes);
    TALP_ADD(size->calls, 1);
    TALP_ADD(size->bytes, bytes);
    to.pending->size = size;
    if (TALP_LIKELY(group >= 0)) {
        TALP_ADD(own->traffic.counts.messages, 1);
        TALP_ADD(own->traffic.counts.bytes, bytes);
        /* The same for its receivers. */
        if (TALP_UNLIKELY(group != TALP_PEEK(tally->last_group)))
            TALP_STORE(tally->last_group, group);
        talp_sent *sent = &own->traffic.sent[TALP_LOAD(tally->last_group)];
        TALP_ADD(sent->messages, 1);
        TALP_ADD(sent->bytes, bytes);
    }
}

TALP_HOT_INLINE void talp_count_started_receive(talp_mpi_thread *own, uintptr_t handle,
                                                const talp_persistent_request *request) {
    *talp_posted_slot(&own->traffic.posted, handle) =
        (talp_posted_receive){handle, request->communicator->handle, TALP_LOAD(talp_windows.number),
                              (int)(request->numbers[1] - 1), (int)(request->numbers[2] - 1)};
}

/* It has no bytes, and needs nothing of its communicator. */
TALP_HOT_INLINE void talp_count_receive(talp_mpi_thread *own, const talp_mpi_words *call) {
    const talp_mpi_shape *shape = call->shape;
    TALP_ADD(own->traffic.counts.in_flight, -talp_has_peer(call, shape->source));
    if (!shape->mode)
        return;
    uintptr_t request = talp_handle_behind(call, shape->request);
    *talp_posted_slot(&own->traffic.posted, request) = (talp_posted_receive){
        request, talp_word_at(call, shape->communicator), TALP_LOAD(talp_windows.number),
        talp_int_at(call, shape->source), talp_int_at(call, shape->source + 1)};
}

TALP_HOT_INLINE void talp_count_starts(talp_count_target to, int count, talp_word requests) {
    talp_mpi_thread *own = to.own;
    for (int at = 0; at < count; at++) {
        const talp_persistent_request *request = talp_persistent_request_to_start(
            &own->traffic.persistent, talp_handle_in((const void *)requests, at));
        if (TALP_UNLIKELY(!request)) {
            talp_count_unread(own);
            continue;
        }
        TALP_ADD(own->traffic.counts.in_flight, request->in_flight);
        if (request->kind == TALP_TRACE_RECEIVE && request->communicator)
            talp_count_started_receive(own, talp_handle_in((const void *)requests, at), request);
        if (request->bytes >= 0)
            talp_count_bytes(to, request->bytes, request->group);
    }
}

/* For a call with a communicator or bytes. False, with nothing done, if it would have to learn. */
TALP_HOT_INLINE bool talp_count_data(talp_count_target to, const talp_mpi_words *call,
                                     bool may_learn) {
    talp_mpi_thread *own = to.own;
    const talp_mpi_shape *shape = call->shape;
    talp_traffic *traffic = &own->traffic;
    talp_lookups lookups = talp_lookups_begin(&traffic->cache, may_learn);
    if (lookups.has_missed)
        return false;
    talp_traced_communicator *on =
        shape->communicator
            ? talp_communicator_of(&lookups, talp_handle_at(call, shape->communicator))
            : NULL;
    if (shape->communicator && TALP_UNLIKELY(!on)) {
        if (may_learn)
            talp_count_unread(own);
        return may_learn;
    }
    int64_t bytes = talp_mpi_payload_of(call, on, &lookups);
    if (TALP_UNLIKELY(lookups.has_missed))
        return false;
    bool sends = on && talp_has_peer(call, shape->destination);
    int group = sends ? talp_group_of(&lookups, on, talp_int_at(call, shape->destination)) : -1;
    if (TALP_UNLIKELY(lookups.has_missed))
        return false;
    if (talp_mpi_is_file_access(shape))
        talp_io_add_mpi_bytes(shape->payload == TALP_PAYLOAD_TO_FILE, bytes);
    int in_flight =
        shape->meaning > TALP_SHAPE_LOCAL ? sends - talp_has_peer(call, shape->source) : 0;
    if (shape->mode == TALP_TRACE_PERSISTENT) {
        talp_count_note_request(
            own, talp_handle_behind(call, shape->request),
            (talp_persistent_request){.bytes = bytes, .group = group, .in_flight = in_flight});
        return true;
    }
    if (shape->destination || shape->source)
        TALP_ADD(traffic->counts.in_flight, in_flight);
    if (shape->synchronises)
        to.pending->ends_window = on && (on->is_global & (bytes != 0));
    if (bytes >= 0)
        talp_count_bytes(to, bytes, group);
    return true;
}

/* Returns the same. */
TALP_HOT_INLINE bool talp_count_arguments(talp_count_target to, const talp_mpi_words *call,
                                          bool may_learn) {
    talp_mpi_thread *own = to.own;
    const talp_mpi_shape *shape = call->shape;
    if (shape->flag && !*talp_ints_at(call, shape->flag))
        return true;
    if (shape->meaning == TALP_SHAPE_START)
        talp_count_starts(to, shape->requests == 1 ? 1 : talp_int_at(call, 1),
                          talp_word_at(call, shape->requests));
    else if (shape->meaning == TALP_SHAPE_CANCEL) /* only receives are, in practice */
        TALP_ADD(own->traffic.counts.in_flight, 1);
    else if (shape->source && !shape->destination && shape->mode != TALP_TRACE_PERSISTENT)
        talp_count_receive(own, call);
    else if (!shape->created && (shape->payload || shape->communicator) &&
             !talp_count_data(to, call, may_learn))
        return false;
    TALP_ADD(own->traffic.counts.operations, 1);
    return true;
}

#endif
