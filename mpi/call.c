#include "mpi/call.h"

#include "mpi/brief.h"
#include "mpi/counters.h"
#include "mpi/counting.h"
#include "mpi/job.h"
#include "mpi/loader.h"
#include "mpi/poll_call.h"
#include "mpi/timing.h"
#include "mpi/traced_call.h"
#include "src/base/guard.h"

TALP_THREAD_LOCAL talp_mpi_arrival talp_mpi_arrived;

/* False if there is nothing to forward to. */
static TALP_COLD bool prepare_first_call(void) {
    talp_mpi_arrival arrival = talp_mpi_arrived;
    bool found = talp_mpi_resolve(arrival) != NULL;
    /* The bindings and MPI itself use the PMPI names, even in the midst of MPI_Init. */
    if (found && talp_mpi_symbols[arrival.symbol].binding != TALP_MPI_PROFILING)
        TALP_GUARDED(talp_mpi_job_catch_up);
    talp_mpi_arrived = arrival;
    return found;
}

#define LAST_WORD(arity) ((talp_word[]){0, TALP_WORDS_##arity}[arity])

static inline bool is_recording(void) {
    return (unsigned)TALP_LOAD(talp_tracing) + TALP_LOAD(talp_windows.is_recording);
}

TALP_HOT_INLINE talp_word forward_and_count(talp_mpi_forwarder *forward, talp_word *words,
                                            talp_mpi_thread *own, unsigned symbol) {
    talp_word result = forward(TALP_LOAD(talp_mpi_entries[symbol].next), words);
    if (TALP_LIKELY((int)result == 0))
        TALP_LOAD(talp_mpi_entries[symbol].counter)(own, words, symbol);
    return result;
}

/* What differs by the number of words. */
typedef struct {
    int count;
    talp_mpi_forwarder *forward;
    talp_mpi_code choose;
} by_arity;

/* Makes a call that has been entered. It counts before it leaves, since the CPU can do that while
 * it reads the clock. */
TALP_HOT_INLINE talp_word make(talp_mpi_route route, talp_mpi_forwarder *forward, talp_word *words,
                               talp_mpi_thread *own, talp_mpi_arrival arrival) {
    if (route == TALP_ROUTE_COUNTED)
        return forward_and_count(forward, words, own, arrival.symbol);
    if (route == TALP_ROUTE_FORTRAN)
        talp_mpi_awaited = arrival.function + 1U;
    return forward(TALP_LOAD(talp_mpi_entries[arrival.symbol].next), words);
}

/* Once it has been left. */
TALP_HOT_INLINE void finish(talp_mpi_route route, talp_thread *thread, talp_mpi_thread *own,
                            talp_mpi_tally *tally, talp_ticks start, talp_ticks end) {
    if (route == TALP_ROUTE_FORTRAN && TALP_UNLIKELY(talp_mpi_awaited))
        talp_count_no_c_call(own, talp_mpi_awaited - 1);
    if (route != TALP_ROUTE_TIMED)
        talp_count_end(own, tally, start, end);
    talp_event_returns(thread, TALP_TAIL_MPI);
}

/* The usual path calls nothing but MPI and a counter before these two, so its values stay in
 * registers. */
static __attribute__((noinline)) void leave_slowly(talp_mpi_route route,
                                                   const talp_mpi_frame *frame, talp_ticks start) {
    talp_mpi_thread *own = TALP_LOAD(frame->thread->mpi);
    talp_mpi_leave(frame);
    finish(route, frame->thread, own, TALP_LOAD(own->current), start, TALP_LOAD(own->changed_at));
}

static __attribute__((noinline)) talp_word
measure_slowly(talp_mpi_route route, talp_mpi_forwarder *forward, talp_word *words) {
    TALP_MPI_CATCH_UNWINDING();
    talp_mpi_arrival arrival = talp_mpi_arrived;
    talp_mpi_frame frame;
    talp_mpi_enter(&frame, arrival.caller, arrival.function);
    if (!frame.thread)
        return forward(TALP_LOAD(talp_mpi_entries[arrival.symbol].next), words);
    talp_mpi_thread *own = TALP_LOAD(frame.thread->mpi);
    talp_ticks start = TALP_LOAD(own->changed_at);
    talp_word result = make(route, forward, words, own, arrival);
    leave_slowly(route, &frame, start);
    return result;
}

/* For a rare branch. Without the copy, every call would store its words for that one's sake. */
TALP_HOT_INLINE talp_word *in_memory(talp_mpi_route route, by_arity to, talp_word *words,
                                     talp_word *copy) {
    if (route == TALP_ROUTE_COUNTED)
        return words;
#pragma GCC unroll 14
    for (int at = 0; at < to.count; at++)
        copy[at] = words[at];
    return copy;
}

TALP_HOT_INLINE talp_word measure(talp_mpi_route route, by_arity to, talp_word *words) {
    talp_word copy[TALP_MPI_MOST_WORDS];
    talp_mpi_frame frame;
    talp_thread *thread = talp_this_thread;
    talp_mpi_thread *own = TALP_LIKELY(thread) ? TALP_LOAD(thread->mpi) : NULL;
    if (TALP_UNLIKELY(!own || is_recording()))
        return talp_mpi_trace_call(to.forward, in_memory(route, to, words, copy));
    talp_mpi_arrival arrival = talp_mpi_arrived;
    if (TALP_UNLIKELY(talp_ledger_in_mpi(&thread->ledger))) {
        if (TALP_UNLIKELY(!talp_mpi_is_within(&frame, own->frame)))
            return talp_mpi_trace_call(to.forward, in_memory(route, to, words, copy));
        return to.forward(route == TALP_ROUTE_COUNTED && talp_mpi_awaited == arrival.function + 1U
                              ? to.choose
                              : TALP_LOAD(talp_mpi_entries[arrival.symbol].next),
                          words);
    }
    talp_ticks start;
    talp_mpi_tally *tally = talp_mpi_try_to_enter(&frame, thread, own, arrival.caller,
                                                  arrival.function, TALP_TAIL_MPI, &start);
    if (TALP_UNLIKELY(!tally))
        return measure_slowly(route, to.forward, in_memory(route, to, words, copy));
    talp_word result = make(route, to.forward, words, own, arrival);
    talp_ticks end;
    if (TALP_LIKELY(talp_mpi_try_to_leave(&frame, thread, own, tally, start, &end)))
        finish(route, thread, own, tally, start, end);
    else
        leave_slowly(route, &frame, start);
    return result;
}

/* The Fortran call around it is being timed. */
TALP_HOT_INLINE talp_word count_awaited(talp_mpi_forwarder *forward, talp_mpi_code otherwise,
                                        talp_word *words) {
    unsigned symbol = talp_mpi_arrived.symbol;
    if (TALP_UNLIKELY(is_recording() || !talp_mpi_is_awaited(talp_mpi_arrived.function)))
        return forward(otherwise, words);
    return forward_and_count(forward, words, TALP_LOAD(talp_this_thread->mpi), symbol);
}

/* C code may call a function that Fortran calls too. No branch, as in a stub. */
TALP_HOT_INLINE talp_mpi_code by_language(talp_mpi_code from_c, talp_mpi_code from_fortran) {
    __asm__("" : "+r"(from_c), "+r"(from_fortran));
    return talp_mpi_awaited ? from_fortran : from_c;
}

/* For a call that talp_mpi_brief_book has declined. */
TALP_HOT_INLINE talp_word sample_brief(talp_mpi_forwarder *forward, talp_mpi_code timed,
                                       talp_word *words) {
    talp_mpi_tally *tally =
        talp_mpi_brief_tally(talp_this_thread, TALP_LOAD(talp_this_thread->mpi));
    talp_ticks before = tally ? talp_span_read(&tally->time, 0) : 0;
    talp_word result = forward(timed, words);
    if (tally)
        talp_mpi_brief_learn(tally, talp_span_read(&tally->time, 0) - before);
    return result;
}

/* Where such a call goes on. */
TALP_HOT_INLINE talp_mpi_code after_brief(talp_mpi_code timed, talp_mpi_code sampled) {
    talp_thread *thread = talp_this_thread;
    talp_mpi_thread *own = TALP_LIKELY(thread) ? TALP_LOAD(thread->mpi) : NULL;
    talp_mpi_tally *tally = TALP_LIKELY(own && !talp_ledger_in_mpi(&thread->ledger))
                                ? talp_mpi_brief_tally(thread, own)
                                : NULL;
    return TALP_UNLIKELY(!tally) ? timed
           : talp_mpi_brief_book(thread, own, tally)
               ? TALP_LOAD(talp_mpi_entries[talp_mpi_arrived.symbol].next)
               : sampled;
}

#define MEASURE(route, arity)                                                         \
    measure(TALP_ROUTE_##route,                                                       \
            (by_arity){arity, forward_##arity, (talp_mpi_code)talp_mpi_call_##arity}, \
            TALP_WORD_ARRAY(arity))

#define DEFINE_PATHS(arity)                                                                       \
    TALP_DEFINE_FORWARDER(arity)                                                                  \
    TALP_DEFINE_PATH(traced, arity, talp_mpi_trace_call(forward_##arity, TALP_WORD_ARRAY(arity))) \
    TALP_DEFINE_PATH(timed, arity, MEASURE(TIMED, arity))                                         \
    TALP_DEFINE_PATH(counted, arity, MEASURE(COUNTED, arity))                                     \
    TALP_DEFINE_PATH(fortran, arity, MEASURE(FORTRAN, arity))                                     \
    TALP_DEFINE_PATH(                                                                             \
        within_fortran, arity,                                                                    \
        count_awaited(forward_##arity, (talp_mpi_code)counted_##arity, TALP_WORD_ARRAY(arity)))   \
    static talp_word awaited_##arity(TALP_PARAMETERS_##arity) {                                   \
        return TALP_FORWARD(                                                                      \
            by_language((talp_mpi_code)counted_##arity, (talp_mpi_code)within_fortran_##arity),   \
            arity);                                                                               \
    }

TALP_EACH_ARITY(DEFINE_PATHS)

#define DEFINE_BRIEF(arity)                                                                    \
    TALP_DEFINE_PATH(                                                                          \
        sampled, arity,                                                                        \
        sample_brief(forward_##arity, (talp_mpi_code)timed_##arity, TALP_WORD_ARRAY(arity)))   \
    static talp_word brief_##arity(TALP_PARAMETERS_##arity) {                                  \
        return TALP_FORWARD(                                                                   \
            after_brief((talp_mpi_code)timed_##arity, (talp_mpi_code)sampled_##arity), arity); \
    }

TALP_EACH_ARITY(DEFINE_BRIEF)

#define PATHS_OF(arity)                                               \
    [arity] = {[TALP_ROUTE_TIMED] = (talp_mpi_code)timed_##arity,     \
               [TALP_ROUTE_BRIEF] = (talp_mpi_code)brief_##arity,     \
               [TALP_ROUTE_RECORDED] = (talp_mpi_code)traced_##arity, \
               [TALP_ROUTE_COUNTED] = (talp_mpi_code)counted_##arity, \
               [TALP_ROUTE_FORTRAN] = (talp_mpi_code)fortran_##arity, \
               [TALP_ROUTE_AWAITED] = (talp_mpi_code)awaited_##arity},

static const talp_mpi_code paths[][TALP_ROUTE_COUNT] = {TALP_EACH_ARITY(PATHS_OF)};

talp_mpi_code talp_mpi_timed_path(unsigned words) {
    return paths[words][TALP_ROUTE_TIMED];
}

/* Where the call that has arrived goes on; NULL if there is nothing to forward to. */
static talp_mpi_code choose_path(void) {
    unsigned number = talp_mpi_arrived.symbol;
    const talp_mpi_symbol *symbol = &talp_mpi_symbols[number];
    if (TALP_UNLIKELY(!TALP_ACQUIRE(talp_mpi_entries[number].next)) && !prepare_first_call())
        return NULL;
    if (TALP_ACQUIRE(talp_state) != TALP_ON)
        return TALP_LOAD(talp_mpi_entries[number].next);
    if (!TALP_ACQUIRE(talp_mpi_reads_arguments))
        return symbol->flag ? talp_mpi_plain_poll_path(symbol) : talp_mpi_timed_path(symbol->words);
    talp_mpi_code code = paths[symbol->words][talp_mpi_route_of(symbol)];
    TALP_RELEASE(talp_mpi_entries[number].counter, TALP_LOAD(talp_wants_messages)
                                                       ? talp_mpi_count_and_announce
                                                       : talp_mpi_counter_for(symbol));
    if (symbol->flag) {
        TALP_RELEASE(talp_mpi_entries[number].plain_path, code);
        code = talp_mpi_poll_path(symbol);
    }
    TALP_RELEASE(talp_mpi_entries[number].path, code);
    return code;
}

#define DEFINE_CALL(arity)                                                     \
    talp_word talp_mpi_call_##arity(TALP_PARAMETERS_##arity) {                 \
        talp_mpi_code code = choose_path();                                    \
        if (!code)                                                             \
            return talp_mpi_refuse(talp_mpi_arrived.symbol, LAST_WORD(arity)); \
        return TALP_FORWARD(code, arity);                                      \
    }

TALP_EACH_ARITY(DEFINE_CALL)
