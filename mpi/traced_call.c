#include "mpi/traced_call.h"

#include "mpi/counting.h"
#include "mpi/poll_runs.h"
#include "mpi/waiting.h"
#include "src/core/world.h"

enum { OWN_WAIT = TALP_MPI_MAX_FUNCTIONS };
_Static_assert((int)OWN_WAIT < (int)TALP_TRACE_MAX_FUNCTIONS, "every function has a number");

static talp_ticks changed_at(const talp_thread *thread) {
    return TALP_LOAD(TALP_LOAD(thread->mpi)->changed_at);
}

static talp_traced_call call_of(const talp_thread *thread, unsigned function) {
    const talp_mpi_tally *tally = TALP_LOAD(TALP_LOAD(thread->mpi)->current);
    return (talp_traced_call){.thread = thread,
                              .site = tally && tally->is_landmark ? tally->site_number : 0,
                              .function = function,
                              .name =
                                  TALP_LOAD(talp_tracing) ? talp_mpi_function_name(function) : NULL,
                              .start = changed_at(thread)};
}

static void record_plain(const talp_traced_call *call) {
    talp_mpi_meaning meaning = talp_mpi_shapes[call->function].meaning;
    if (!talp_trace_lock())
        return;
    talp_mpi_arguments_forget_type();
    if (meaning == TALP_SHAPE_LOCAL)
        talp_trace_local_call(call);
    else if (meaning == TALP_SHAPE_KEPT_POLL)
        talp_trace_poll(call, TALP_TRACE_KEPT_POLLS);
    else
        talp_trace_call(call,
                        meaning == TALP_SHAPE_KEPT ? TALP_TRACE_KEPT_CALL : TALP_TRACE_UNREAD_CALL);
    talp_trace_unlock();
}

static inline void note_changes(const talp_mpi_shape *shape) {
    if (TALP_UNLIKELY(shape->changes_handles || shape->created))
        atomic_fetch_add(&talp_mpi_handle_changes, 1);
}

talp_word talp_mpi_trace_call(talp_mpi_forwarder *forward, talp_word *words) {
    talp_mpi_arrival arrival = talp_mpi_arrived;
    const talp_mpi_symbol *symbol = &talp_mpi_symbols[arrival.symbol];
    talp_mpi_code next = TALP_LOAD(talp_mpi_entries[arrival.symbol].next);
    unsigned function = arrival.function;
    bool is_c = symbol->binding != TALP_MPI_FORTRAN;
    talp_mpi_frame frame;
    talp_thread *thread = talp_this_thread;
    talp_mpi_thread *own = TALP_LIKELY(thread) ? TALP_LOAD(thread->mpi) : NULL;
    talp_mpi_tally *tally = NULL;
    talp_ticks start;
    if (TALP_LIKELY(own && !talp_ledger_in_mpi(&thread->ledger)))
        tally = talp_mpi_enter_quickly(&frame, thread, own, arrival.caller, function,
                                       TALP_TAIL_RECORDED_MPI, &start);
    else if (own && talp_mpi_is_within(&frame, own->frame))
        frame.thread = NULL;
    else
        talp_mpi_enter(&frame, arrival.caller, function);
    TALP_MPI_CATCH_UNWINDING();
    const talp_mpi_shape *shape = &talp_mpi_shapes[function];
    if (!frame.thread && !(is_c && talp_mpi_is_awaited(function))) {
        talp_word result = forward(next, words);
        note_changes(shape);
        return result;
    }

    own = TALP_LOAD(talp_this_thread->mpi);
    talp_traced_call call = call_of(talp_this_thread, function);
    start = call.start;
    call.start -= TALP_LOAD(own->traffic.counts.napped);
    talp_mpi_arguments arguments;
    arguments.call = (talp_mpi_words){shape, words, symbol->has_large_counts};
    arguments.posted = &own->traffic.posted;
    talp_mpi_counter *counter = TALP_ACQUIRE(talp_mpi_entries[arrival.symbol].counter);
    bool has_arguments = counter && shape->meaning > TALP_SHAPE_LOCAL;
    bool counts = counter && talp_mpi_is_counted(shape);
    bool awaits = (has_arguments || counts) && !is_c;
    bool reads = has_arguments && is_c && talp_mpi_arguments_prepare(&arguments, shape);
    talp_mpi_awaited = awaits ? function + 1 : 0;

    talp_word result = forward(next, words);
    call.end = frame.thread ? talp_mpi_leave_quickly(&frame, own, &tally, start) : talp_clock_now();

    if (counts && is_c && (int)result == 0)
        counter(own, words, arrival.symbol);
    if (reads && (int)result == 0 && talp_trace_lock()) {
        talp_mpi_arguments_record(&arguments, &call);
        talp_trace_unlock();
    } else if (!awaits || talp_mpi_awaited) {
        record_plain(&call);
    }
    note_changes(shape);
    if (talp_mpi_awaited)
        talp_count_no_c_call(own, function);
    if (frame.thread) {
        TALP_STORE(own->traffic.counts.napped, 0);
        talp_mpi_carry_rest_of_call(own, start);
        talp_count_end(own, tally, start, call.end);
    } else {
        own->c_call_ended = call.end;
    }
    if (reads)
        talp_mpi_arguments_release(&arguments);
    if (frame.thread)
        talp_event_returns(frame.thread, TALP_TAIL_RECORDED_MPI);
    return result;
}

void talp_mpi_trace_poll(talp_ticks start, talp_ticks end, bool has_failed,
                         const talp_mpi_arguments *arguments) {
    talp_mpi_thread *own = TALP_LOAD(talp_this_thread->mpi);
    const talp_mpi_tally *tally = TALP_LOAD(own->current);
    if (!tally) {
        talp_count_unread(own);
        return;
    }
    talp_traced_call call = call_of(talp_this_thread, tally->function);
    call.start = start - TALP_LOAD(own->traffic.counts.napped);
    call.end = end;
    TALP_STORE(own->traffic.counts.napped, 0);
    if (!has_failed && !arguments) {
        record_plain(&call);
    } else if (talp_trace_lock()) {
        if (has_failed)
            talp_trace_poll(&call, TALP_TRACE_POLLS);
        else
            talp_mpi_arguments_record(arguments, &call);
        talp_trace_unlock();
    }
}

void talp_mpi_trace_own_wait(talp_ticks start) {
    talp_mpi_thread *own = talp_this_thread ? TALP_LOAD(talp_this_thread->mpi) : NULL;
    if (!own)
        return;
    TALP_ADD(own->traffic.counts.kept, talp_clock_now() - start);
    if (!(TALP_LOAD(talp_tracing) || TALP_LOAD(talp_windows.is_recording)) || !talp_trace_lock())
        return;
    talp_trace_call(&(talp_traced_call){talp_this_thread, OWN_WAIT, 0, "talp's collective query",
                                        start, talp_clock_now()},
                    TALP_TRACE_KEPT_CALL);
    talp_trace_unlock();
}

static const char *open_call(talp_ticks *since) {
    const talp_mpi_thread *own = TALP_ACQUIRE(talp_followed_thread()->mpi);
    const talp_mpi_tally *tally = own ? TALP_ACQUIRE(own->current) : NULL;
    if (!tally || !talp_span_is_open(&tally->time))
        return NULL;
    *since = TALP_LOAD(own->changed_at);
    return talp_mpi_function_name(tally->function);
}

static const talp_mpi_inspector *inspector;

void talp_mpi_set_inspector(const talp_mpi_inspector *found) {
    inspector = found;
}

/* When the monitor starts and when MPI has, whichever comes last. */
static void prepare(void) {
    if (TALP_LOAD(talp_world.rank) < 0 || TALP_LOAD(talp_mpi_reads_arguments))
        return;
    talp_trace_open_call = open_call;
    bool can_read = inspector && talp_trace_lock();
    if (can_read) {
        talp_mpi_abi = *inspector;
        can_read = talp_trace_make_buffer();
        talp_trace_unlock();
    }
    talp_poll_runs_start();
    talp_mpi_shapes_plan(can_read);
    if (can_read)
        talp_mpi_waiting_start();
}

TALP_COMPONENT(mpi_trace_component) = {.start = prepare, .mpi_begin = prepare};
