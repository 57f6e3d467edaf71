#include "mpi/poll_call.h"

#include "mpi/counting.h"
#include "mpi/poll_runs.h"
#include "mpi/polls.h"
#include "mpi/trace/constant_shapes.h"
#include "mpi/traced_call.h"

/* The flag is a count of completed requests in some calls, and Fortran also sets it to 0 for none.
 * Only C returns an error, and may then have been given no address. */
TALP_HOT_INLINE bool has_failed(int flag, bool is_c, talp_word result, const talp_word *words) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): arguments pass through as words
    return (!is_c || (int)result == 0) && !*(const int *)words[flag];
}

/* That word, from 0. */
TALP_HOT_INLINE int flag_of(const talp_mpi_shape *shape) {
    return (shape->flag ? shape->flag : shape->done_count) - 1;
}

TALP_HOT_INLINE talp_word poll_plainly(talp_mpi_forwarder *forward, talp_word *words) {
    const talp_mpi_symbol *symbol = &talp_mpi_symbols[talp_mpi_arrived.symbol];
    talp_mpi_code path = TALP_ACQUIRE(talp_mpi_entries[talp_mpi_arrived.symbol].plain_path);
    if (TALP_UNLIKELY(talp_mpi_has_slept))
        talp_mpi_poll_again();
    talp_word result = forward(path ? path : talp_mpi_timed_path(symbol->words), words);
    talp_poll_failed = has_failed(symbol->flag, symbol->binding != TALP_MPI_FORTRAN, result, words);
    return result;
}

TALP_HOT_INLINE bool prepare(talp_mpi_arguments *arguments, talp_mpi_thread *own, unsigned function,
                             const talp_mpi_shape *shape, talp_word *words) {
    arguments->call = (talp_mpi_words){&talp_mpi_shapes[function], words, false};
    arguments->posted = &own->traffic.posted;
    return talp_mpi_arguments_prepare(arguments, shape);
}

/* A Fortran poll leaves its arguments to the C call that it makes. */
TALP_HOT_INLINE void await_c_call(talp_mpi_thread *own, unsigned function, bool is_untimed) {
    talp_mpi_awaited = function + 1;
    own->polls.awaiting = own->frame;
    own->polls.awaits_untimed = is_untimed;
}

/* Returns whether the poll has yet to be recorded. */
TALP_HOT_INLINE bool stop_awaiting(talp_mpi_thread *own) {
    bool is_unrecorded = own->polls.awaiting;
    talp_mpi_awaited = 0;
    own->polls.awaiting = NULL;
    return is_unrecorded;
}

TALP_HOT_INLINE talp_word poll_within_fortran(const talp_mpi_shape *shape,
                                              talp_mpi_forwarder *forward, talp_word *words) {
    talp_mpi_arrival arrival = talp_mpi_arrived;
    talp_thread *thread = talp_this_thread;
    talp_mpi_thread *own = TALP_PEEK(thread->mpi);
    talp_mpi_arguments arguments;
    bool reads = prepare(&arguments, own, arrival.function, shape, words);
    talp_mpi_awaited = 0;
    talp_word result = forward(TALP_PEEK(talp_mpi_entries[arrival.symbol].next), words);
    if (TALP_UNLIKELY(!has_failed(flag_of(shape), true, result, words)) && reads &&
        (int)result == 0 && own->frame == own->polls.awaiting) {
        if (own->polls.awaits_untimed)
            talp_poll_run_date(thread);
        own->c_call_ended = talp_clock_now();
        talp_mpi_trace_poll(TALP_LOAD(own->changed_at), own->c_call_ended, false, &arguments);
        own->polls.awaiting = NULL;
    }
    if (reads)
        talp_mpi_arguments_release(&arguments);
    return result;
}

/* `records` is whether a window is being recorded. */
TALP_HOT_INLINE talp_word poll_timed(bool is_c, bool records, talp_mpi_forwarder *forward,
                                     talp_mpi_code plain, talp_word *words) {
    talp_mpi_arrival arrival = talp_mpi_arrived;
    talp_thread *thread = talp_this_thread;
    talp_mpi_thread *own = TALP_PEEK(thread->mpi);
    talp_mpi_poll_run *run = &own->polls;
    run->booked_until = talp_poll_run_goes_on(thread, run) ? TALP_LOAD(own->changed_at) : 0;
    talp_mpi_frame frame;
    talp_ticks start;
    talp_mpi_tally *tally = TALP_UNLIKELY(talp_mpi_has_slept | TALP_LOAD(talp_tracing))
                                ? NULL
                                : talp_mpi_try_to_enter(&frame, thread, own, arrival.caller,
                                                        arrival.function, TALP_TAIL_MPI, &start);
    if (TALP_UNLIKELY(!tally)) {
        if (run->granted)
            talp_poll_run_break(thread);
        return forward(plain, words);
    }
    run->read_at = TALP_LOAD(thread->stretch_began);
    run->samples = TALP_LOAD(talp_timer_samples);
    talp_mpi_arguments arguments;
    bool reads =
        is_c && records &&
        prepare(&arguments, own, arrival.function, &talp_mpi_shapes[arrival.function], words);
    if (!is_c && records)
        await_c_call(own, arrival.function, false);

    talp_word result = forward(TALP_LOAD(talp_mpi_entries[arrival.symbol].next), words);

    bool failed = talp_poll_failed =
        has_failed(talp_mpi_symbols[arrival.symbol].flag, is_c, result, words);
    talp_ticks end;
    if (TALP_UNLIKELY(!talp_mpi_try_to_leave(&frame, thread, own, tally, start, &end))) {
        talp_mpi_leave(&frame);
        end = TALP_LOAD(own->changed_at);
    }
    if (TALP_UNLIKELY(talp_poll_run_needs_review(run, end)))
        talp_poll_run_review(thread, start, failed);
    run->ended = end;
    if (records && (is_c || stop_awaiting(own))) {
        if (failed && run->booked_until && end - run->recorded_at < talp_poll_limit.batch) {
            TALP_ADD(own->traffic.counts.napped, end - start);
        } else {
            talp_mpi_trace_poll(start, end, failed, reads && (int)result == 0 ? &arguments : NULL);
            run->recorded_at = end;
        }
    } else if (records) {
        talp_mpi_carry_rest_of_call(own, start);
    }
    if (reads)
        talp_mpi_arguments_release(&arguments);
    talp_event_returns(thread, TALP_TAIL_MPI);
    return result;
}

static __attribute__((noinline)) void end_otherwise(const talp_mpi_frame *frame, bool records,
                                                    const talp_mpi_arguments *arguments) {
    talp_mpi_thread *own = TALP_LOAD(frame->thread->mpi);
    if (own->frame == frame && own->polls.granted)
        talp_poll_run_date(frame->thread);
    talp_ticks start = TALP_LOAD(own->changed_at);
    talp_mpi_leave(frame);
    if (records)
        talp_mpi_trace_poll(start, TALP_LOAD(own->changed_at), talp_poll_failed, arguments);
    else
        talp_mpi_carry_rest_of_call(own, start);
}

/* It begins where the thread's last call was booked to end. The work in between is left to the
 * next call that reads the clock. */
TALP_HOT_INLINE talp_word poll_untimed(const talp_mpi_shape *shape, bool is_c, bool records,
                                       talp_mpi_forwarder *forward, talp_mpi_code timed,
                                       talp_word *words) {
    talp_mpi_arrival arrival = talp_mpi_arrived;
    talp_thread *thread = talp_this_thread;
    talp_mpi_thread *own = TALP_PEEK(thread->mpi);
    talp_mpi_tally *tally = talp_mpi_recent_tally(own, arrival.caller, arrival.function);
    if (TALP_UNLIKELY(!tally || !tally->untimed_ticks))
        return forward(timed, words);
    talp_mpi_frame frame;
    talp_ticks start = TALP_PEEK(own->changed_at);
    talp_mpi_claim(&frame, thread, own);
    TALP_RELEASE(own->current, tally);
    talp_mpi_book_call(thread, tally, start, 1);
    own->polls.left--;
    talp_mpi_arguments arguments;
    bool reads = is_c && records && prepare(&arguments, own, arrival.function, shape, words);
    if (!is_c && records)
        await_c_call(own, arrival.function, true);
    if (!is_c && !records)
        talp_mpi_pass_c_call();

    talp_word result = forward(TALP_PEEK(talp_mpi_entries[arrival.symbol].next), words);

    if (!is_c && !records)
        talp_mpi_arrived.passes = 0;
    bool failed = has_failed(flag_of(shape), is_c, result, words);
    bool is_unrecorded = records && (is_c || stop_awaiting(own));
    if (TALP_LIKELY(failed && !talp_poll_run_was_sampled(&own->polls) && own->frame == &frame)) {
        if (records)
            TALP_ADD(own->traffic.counts.napped, tally->untimed_ticks);
        talp_mpi_book_end(thread, own, tally, start, start + tally->untimed_ticks);
    } else {
        talp_poll_failed = failed;
        end_otherwise(&frame, is_unrecorded, reads && (int)result == 0 ? &arguments : NULL);
    }
    if (reads)
        talp_mpi_arguments_release(&arguments);
    return result;
}

typedef struct {
    talp_mpi_code plain, within_fortran, timed, timed_in_record, untimed, untimed_in_record;
} poll_paths;

TALP_HOT_INLINE talp_mpi_code choose(poll_paths paths) {
    talp_thread *thread = talp_this_thread;
    const talp_mpi_thread *own = TALP_LIKELY(thread) ? TALP_PEEK(thread->mpi) : NULL;
    if (TALP_UNLIKELY(!own))
        return paths.plain;
    if (talp_ledger_in_mpi(&thread->ledger)) {
        if (TALP_LIKELY(talp_mpi_awaited == talp_mpi_arrived.function + 1U))
            return own->polls.awaiting == own->frame ? paths.within_fortran : paths.plain;
        return talp_mpi_is_within(__builtin_frame_address(0), own->frame)
                   ? TALP_LOAD(talp_mpi_entries[talp_mpi_arrived.symbol].next)
                   : paths.plain;
    }
    bool is_untimed = talp_poll_may_go_untimed(thread, &own->polls);
    if (TALP_PEEK(talp_windows.is_recording))
        return is_untimed ? paths.untimed_in_record : paths.timed_in_record;
    return is_untimed ? paths.untimed : paths.timed;
}

#define CODE(name, arity) ((talp_mpi_code)name##_##arity)

#define DEFINE_TIMED(name, is_c, records, arity) \
    TALP_DEFINE_PATH(                            \
        timed_##name, arity,                     \
        poll_timed(is_c, records, forward_##arity, CODE(plain, arity), TALP_WORD_ARRAY(arity)))

#define DEFINE_TIMED_C(arity) \
    DEFINE_TIMED(c, true, false, arity) DEFINE_TIMED(in_record_c, true, true, arity)
#define DEFINE_TIMED_FORTRAN(arity) \
    DEFINE_TIMED(fortran, false, false, arity) DEFINE_TIMED(in_record_fortran, false, true, arity)

#define DEFINE_PLAIN(arity)                                           \
    TALP_DEFINE_FORWARDER(arity)                                      \
    static talp_word plain_##arity(TALP_PARAMETERS_##arity) {         \
        return poll_plainly(forward_##arity, TALP_WORD_ARRAY(arity)); \
    }

#define DEFINE_UNTIMED(row, name, is_c, records, arity)                              \
    TALP_DEFINE_PATH(row##_untimed_##name, arity,                                    \
                     poll_untimed(TALP_CONSTANT_SHAPE(row, BLOCKING), is_c, records, \
                                  forward_##arity, CODE(timed_##name, arity),        \
                                  TALP_WORD_ARRAY(arity)))

#define DEFINE_BINDING(row, binding, is_c, arity, within)                                         \
    DEFINE_UNTIMED(row, binding, is_c, false, arity)                                              \
    DEFINE_UNTIMED(row, in_record_##binding, is_c, true, arity)                                   \
    static talp_word row##_##binding##_##arity(TALP_PARAMETERS_##arity) {                         \
        return TALP_FORWARD(choose((poll_paths){CODE(plain, arity), CODE(within, arity),          \
                                                CODE(timed_##binding, arity),                     \
                                                CODE(timed_in_record_##binding, arity),           \
                                                CODE(row##_untimed_##binding, arity),             \
                                                CODE(row##_untimed_in_record_##binding, arity)}), \
                            arity);                                                               \
    }

#define DEFINE_ROW(row, in_c, in_fortran)                                                    \
    TALP_DEFINE_PATH(row##_within_fortran, in_c,                                             \
                     poll_within_fortran(TALP_CONSTANT_SHAPE(row, BLOCKING), forward_##in_c, \
                                         TALP_WORD_ARRAY(in_c)))                             \
    DEFINE_BINDING(row, c, true, in_c, row##_within_fortran)                                 \
    DEFINE_BINDING(row, fortran, false, in_fortran, plain)

/* The words of all polls; then the polls that the replay models and nothing counts, and their
 * words. */
// clang-format off
#define EACH_ARITY(X) X(2) X(3) X(4) X(5) X(6) X(7)
#define EACH_ROW(X) \
    X(Iprobe, 5, 6) X(Test, 3, 4) X(Testall, 4, 5) X(Testany, 5, 6) X(Testsome, 5, 6) \
    X(Request_get_status, 3, 4) X(Request_get_status_all, 4, 5) X(Request_get_status_any, 5, 6) \
    X(Request_get_status_some, 5, 6)
// clang-format on
#define EACH_IN_C(X) X(3) X(4) X(5)
#define EACH_IN_FORTRAN(X) X(4) X(5) X(6)

EACH_ARITY(DEFINE_PLAIN)
EACH_IN_C(DEFINE_TIMED_C)
EACH_IN_FORTRAN(DEFINE_TIMED_FORTRAN)
EACH_ROW(DEFINE_ROW)

#define RETURN_FOR(name, arity)   \
    if (symbol->words == (arity)) \
        return CODE(name, arity);
#define RETURN_PLAIN(arity) RETURN_FOR(plain, arity)
#define RETURN_ROW(name, in_c, in_fortran)                                            \
    case TALP_ROW_##name:                                                             \
        return symbol->binding == TALP_MPI_FORTRAN ? CODE(name##_fortran, in_fortran) \
                                                   : CODE(name##_c, in_c);

talp_mpi_code talp_mpi_plain_poll_path(const talp_mpi_symbol *symbol) {
    EACH_ARITY(RETURN_PLAIN)
    return talp_mpi_timed_path(symbol->words);
}

talp_mpi_code talp_mpi_poll_path(const talp_mpi_symbol *symbol) {
    switch (talp_mpi_shapes[symbol->function].row) {
        EACH_ROW(RETURN_ROW)
    default:
        return talp_mpi_plain_poll_path(symbol);
    }
}
