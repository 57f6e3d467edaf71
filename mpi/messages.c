#include "mpi/messages.h"

#include "mpi/counters.h"
#include "mpi/counting.h"
#include "mpi/trace/payload.h"

static void announce(talp_message_kind kind, int64_t bytes, int peer) {
    TALP_NOTIFY(message, talp_this_thread, &((talp_message){kind, bytes, peer}));
}

void talp_mpi_messages_unread(void) {
    announce(TALP_MESSAGE_UNREAD, -1, -1);
}

void talp_mpi_messages_expect(unsigned function) {
    static _Atomic bool are_replaced;
    if (!TALP_ACQUIRE(talp_mpi_reads_arguments) && talp_mpi_is_counted(&talp_mpi_shapes[function]))
        talp_mpi_messages_unread();
    if (TALP_ACQUIRE(are_replaced))
        return;
    for (unsigned symbol = 0; symbol < talp_mpi_symbol_count; symbol++)
        if (TALP_LOAD(talp_mpi_entries[symbol].counter))
            TALP_RELEASE(talp_mpi_entries[symbol].counter, talp_mpi_count_and_announce);
    TALP_RELEASE(are_replaced, true);
}

static void announce_start(const talp_persistent_request *request) {
    bool has_peer = request->kind == TALP_TRACE_SEND || request->kind == TALP_TRACE_SYNC_SEND ||
                    request->kind == TALP_TRACE_RECEIVE;
    int peer = has_peer ? (int)(request->numbers[1] - 1) : -1;
    if (request->in_flight < 0)
        announce(TALP_MESSAGE_RECEIVE, -1, peer);
    else if (request->in_flight > 0 || request->group >= 0)
        announce(TALP_MESSAGE_SEND, request->bytes, peer);
    else if (request->kind == TALP_TRACE_COLLECTIVE || request->bytes >= 0)
        announce(TALP_MESSAGE_COLLECTIVE, request->bytes, -1);
}

static void announce_starts(talp_mpi_thread *own, const talp_mpi_words *call) {
    int count = call->shape->requests == 1 ? 1 : talp_int_at(call, 1);
    for (int at = 0; at < count; at++) {
        const talp_persistent_request *request = talp_persistent_request_to_start(
            &own->traffic.persistent,
            talp_handle_in(talp_ints_at(call, call->shape->requests), at));
        if (request)
            announce_start(request);
    }
}

void talp_mpi_messages_announce(talp_mpi_thread *own, talp_word *words, unsigned symbol) {
    const talp_mpi_symbol *about = &talp_mpi_symbols[symbol];
    const talp_mpi_shape *shape = &talp_mpi_shapes[about->function];
    talp_mpi_words call = {shape, words, about->has_large_counts};
    if (shape->meaning == TALP_SHAPE_START)
        announce_starts(own, &call);
    if (!shape->communicator || shape->mode == TALP_TRACE_PERSISTENT ||
        (shape->flag && !*talp_ints_at(&call, shape->flag)))
        return;
    bool is_collective = shape->meaning == TALP_SHAPE_COLLECTIVE || shape->has_neighbours;
    if (is_collective || talp_has_peer(&call, shape->destination)) {
        talp_lookups lookups = talp_lookups_begin(&own->traffic.cache, true);
        talp_traced_communicator *on =
            talp_communicator_of(&lookups, talp_handle_at(&call, shape->communicator));
        if (on)
            announce(is_collective ? TALP_MESSAGE_COLLECTIVE : TALP_MESSAGE_SEND,
                     talp_mpi_payload_of(&call, on, &lookups),
                     is_collective ? -1 : talp_int_at(&call, shape->destination));
    }
    if (talp_has_peer(&call, shape->source))
        announce(TALP_MESSAGE_RECEIVE, -1, talp_int_at(&call, shape->source));
}
