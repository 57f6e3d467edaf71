#include "mpi/counters.h"

#include "mpi/counting.h"
#include "mpi/messages.h"
#include "mpi/trace/payload.h"
#include "mpi/trace/persistent.h"
#include "src/sources/io/io.h"

TALP_HOT_INLINE void count_bytes(talp_mpi_thread *own, int64_t bytes, int group) {
    talp_mpi_tally *tally = TALP_LOAD(own->current);
    if (TALP_UNLIKELY(!tally || !TALP_LOAD(talp_clock.running)))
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
    own->traffic.size = size;
    if (group >= 0) {
        TALP_ADD(own->traffic.counts.messages, 1);
        TALP_ADD(own->traffic.counts.bytes, bytes);
        /* The same for its receivers. */
        if (TALP_UNLIKELY(group != TALP_LOAD(tally->last_group)))
            TALP_STORE(tally->last_group, group);
        talp_sent *sent = &own->traffic.sent[TALP_LOAD(tally->last_group)];
        TALP_ADD(sent->messages, 1);
        TALP_ADD(sent->bytes, bytes);
    }
}

TALP_HOT_INLINE void count_started_receive(talp_mpi_thread *own, uintptr_t handle,
                                           const talp_persistent_request *request) {
    *talp_posted_slot(&own->traffic.posted, handle) =
        (talp_posted_receive){handle, request->communicator->handle, TALP_LOAD(talp_windows.number),
                              (int)(request->numbers[1] - 1), (int)(request->numbers[2] - 1)};
}

/* It has no bytes, and needs nothing of its communicator. */
TALP_HOT_INLINE void count_receive(talp_mpi_thread *own, const talp_mpi_words *call) {
    const talp_mpi_shape *shape = call->shape;
    TALP_ADD(own->traffic.counts.in_flight, -talp_has_peer(call, shape->source));
    if (!shape->mode)
        return;
    uintptr_t request = talp_handle_behind(call, shape->request);
    *talp_posted_slot(&own->traffic.posted, request) = (talp_posted_receive){
        request, talp_word_at(call, shape->communicator), TALP_LOAD(talp_windows.number),
        talp_int_at(call, shape->source), talp_int_at(call, shape->source + 1)};
}

TALP_HOT_INLINE void count_starts(talp_mpi_thread *own, int count, talp_word requests) {
    for (int at = 0; at < count; at++) {
        const talp_persistent_request *request = talp_persistent_request_to_start(
            &own->traffic.persistent, talp_handle_in((const void *)requests, at));
        if (TALP_UNLIKELY(!request)) {
            talp_count_unread(own);
            continue;
        }
        TALP_ADD(own->traffic.counts.in_flight, request->in_flight);
        if (request->kind == TALP_TRACE_RECEIVE && request->communicator)
            count_started_receive(own, talp_handle_in((const void *)requests, at), request);
        if (request->bytes >= 0)
            count_bytes(own, request->bytes, request->group);
    }
}

static void note_request(talp_mpi_thread *own, uintptr_t handle, talp_persistent_request made) {
    talp_persistent_request *request = NULL;
    if (talp_trace_lock()) {
        request = talp_persistent_request_make(handle);
        if (request)
            *request = made;
        talp_trace_unlock();
    }
    if (!request)
        talp_count_unread(own);
}

/* For a call with a communicator or bytes. False, with nothing done, if it would have to learn. */
TALP_HOT_INLINE bool count_data(talp_mpi_thread *own, const talp_mpi_words *call, bool may_learn) {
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
    bool sends = on && talp_has_peer(call, shape->destination);
    int group = sends ? talp_group_of(&lookups, on, talp_int_at(call, shape->destination)) : -1;
    if (TALP_UNLIKELY(lookups.has_missed))
        return false;
    if (talp_mpi_is_file_access(shape))
        talp_io_add_mpi_bytes(shape->payload == TALP_PAYLOAD_TO_FILE, bytes);
    int in_flight =
        shape->meaning > TALP_SHAPE_LOCAL ? sends - talp_has_peer(call, shape->source) : 0;
    if (shape->mode == TALP_TRACE_PERSISTENT) {
        note_request(
            own, talp_handle_behind(call, shape->request),
            (talp_persistent_request){.bytes = bytes, .group = group, .in_flight = in_flight});
        return true;
    }
    if (shape->destination || shape->source)
        TALP_ADD(traffic->counts.in_flight, in_flight);
    if (shape->synchronises)
        traffic->ends_window = on && (on->is_global & (bytes != 0));
    if (bytes >= 0)
        count_bytes(own, bytes, group);
    return true;
}

/* Returns the same. */
TALP_HOT_INLINE bool count_arguments(talp_mpi_thread *own, const talp_mpi_words *call,
                                     bool may_learn) {
    const talp_mpi_shape *shape = call->shape;
    if (shape->flag && !*talp_ints_at(call, shape->flag))
        return true;
    if (shape->meaning == TALP_SHAPE_START)
        count_starts(own, shape->requests == 1 ? 1 : talp_int_at(call, 1),
                     talp_word_at(call, shape->requests));
    else if (shape->meaning == TALP_SHAPE_CANCEL) /* only receives are, in practice */
        TALP_ADD(own->traffic.counts.in_flight, 1);
    else if (shape->source && !shape->destination && shape->mode != TALP_TRACE_PERSISTENT)
        count_receive(own, call);
    else if (!shape->created && (shape->payload || shape->communicator) &&
             !count_data(own, call, may_learn))
        return false;
    TALP_ADD(own->traffic.counts.operations, 1);
    return true;
}

static __attribute__((noinline)) void count_any(talp_mpi_thread *own, talp_word *words,
                                                unsigned number) {
    const talp_mpi_symbol *symbol = &talp_mpi_symbols[number];
    count_arguments(
        own, &(talp_mpi_words){&talp_mpi_shapes[symbol->function], words, symbol->has_large_counts},
        true);
}

void talp_mpi_count_and_announce(talp_mpi_thread *own, talp_word *words, unsigned symbol) {
    count_any(own, words, symbol);
    talp_mpi_messages_announce(own, words, symbol);
}

#if defined __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define IS_SANITIZED
#endif
#endif

/* Such builds keep the shapes in memory, and would take many minutes over all the copies. */
#if !defined __OPTIMIZE__ || defined IS_SANITIZED || defined __SANITIZE_ADDRESS__ || \
    defined __SANITIZE_THREAD__

talp_mpi_counter *talp_mpi_counter_for(const talp_mpi_symbol *symbol) {
    (void)symbol;
    return count_any;
}

#else

/* With a constant shape, the compiler leaves only what that function needs. But it copies all of
 * it first, which takes long. */
#define ONLY_OFTEN_COUNTED
#define COUNTER(name, constant, is_large)                                             \
    static void name(talp_mpi_thread *own, talp_word *words, unsigned symbol) {       \
        const talp_mpi_shape shape = constant;                                        \
        if (!count_arguments(own, &(talp_mpi_words){&shape, words, is_large}, false)) \
            count_any(own, words, symbol);                                            \
    }
#define COUNTERS(name, shape) \
    COUNTER(count_##name, shape, false) COUNTER(count_##name##_c, shape, true)
#define SINGLE(name, ...) COUNTERS(name, ((talp_mpi_shape){__VA_ARGS__}))
#define FAMILY(name, ...)                           \
    COUNTERS(name, ((talp_mpi_shape){__VA_ARGS__})) \
    COUNTERS(I##name, talp_mpi_twin_of((talp_mpi_shape){__VA_ARGS__}, TALP_TRACE_REQUEST))
#include "mpi/trace/shapes.def"

/* A table would cost every process its relocations. */
talp_mpi_counter *talp_mpi_counter_for(const talp_mpi_symbol *symbol) {
    const talp_mpi_shape *shape = &talp_mpi_shapes[symbol->function];
    bool is_large = symbol->has_large_counts;
    if (shape->mode == TALP_TRACE_PERSISTENT)
        return count_any;
    switch (shape->row) {
#define EITHER(name) (is_large ? count_##name##_c : count_##name)
#define SINGLE(name, ...) \
    case TALP_ROW_##name: \
        return EITHER(name);
#define FAMILY(name, ...) \
    case TALP_ROW_##name: \
        return shape->mode ? EITHER(I##name) : EITHER(name);
#include "mpi/trace/shapes.def"
    default:
        return count_any;
    }
}

#endif
