#include "mpi/call.h"

#include "mpi/brief.h"
#include "mpi/count_arguments.h"
#include "mpi/counters.h"
#include "mpi/job.h"
#include "mpi/loader.h"
#include "mpi/poll_call.h"
#include "mpi/timing.h"
#include "mpi/trace/constant_shapes.h"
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
    return TALP_PEEK(talp_tracing) || TALP_PEEK(talp_windows.is_recording);
}

/* What a path is compiled for. */
typedef struct {
    talp_mpi_route route;
    int words;
    talp_mpi_forwarder *forward;
    const talp_mpi_shape *shape; /* if it is one function's own; the replay must model that */
} path_plan;

/* The words for another function. Without the copy, a path would keep them in memory from its start
 * and load them again to forward them. GCC would unroll a loop too late to prevent that. */
TALP_HOT_INLINE talp_word *in_memory(path_plan plan, const talp_word *words, talp_word *copy) {
#define COPY(at)           \
    if ((at) < plan.words) \
        copy[(at) % TALP_MPI_MOST_WORDS] = words[(at) % TALP_MPI_MOST_WORDS];
    TALP_EACH_ARITY(COPY)
    return copy;
}

/* The same with only the words that are counted, so that the others need not outlast the call. */
TALP_HOT_INLINE talp_word *to_count(path_plan plan, const talp_word *words, talp_word *copy) {
#define COPY_IF_READ(at)                   \
    if ((at) < plan.words)                 \
        copy[(at) % TALP_MPI_MOST_WORDS] = \
            talp_count_reads(plan.shape, (at) + 1) ? words[(at) % TALP_MPI_MOST_WORDS] : 0;
    TALP_EACH_ARITY(COPY_IF_READ)
    return copy;
}

/* False, with nothing done, if something is new to the thread. */
TALP_HOT_INLINE bool count_in_place(path_plan plan, talp_count_target to, const talp_word *words) {
    talp_word copy[TALP_MPI_MOST_WORDS];
    return TALP_COUNTS_BY_CONSTANT &&
           talp_count_arguments(
               to, &(talp_mpi_words){plan.shape, to_count(plan, words, copy), false}, false);
}

TALP_HOT_INLINE void call_counter(talp_mpi_thread *own, talp_word *words, unsigned symbol) {
    TALP_PEEK(talp_mpi_entries[symbol].counter)(own, words, symbol);
}

/* Once it has been left. */
TALP_HOT_INLINE void finish(talp_mpi_route route, talp_thread *thread, talp_mpi_thread *own,
                            talp_mpi_tally *tally, talp_ticks start, talp_ticks end) {
    if (route == TALP_ROUTE_FORTRAN && TALP_UNLIKELY(talp_mpi_awaited))
        talp_count_no_c_call(own, talp_mpi_awaited - 1);
    if (route == TALP_ROUTE_FORTRAN || route == TALP_ROUTE_COUNTED)
        talp_count_end(own, tally, start, end);
    talp_event_returns(thread, TALP_TAIL_MPI);
}

/* These two keep the usual path small, so that its values stay in registers. */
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
    if (route == TALP_ROUTE_FORTRAN)
        talp_mpi_awaited = arrival.function + 1U;
    talp_word result = forward(TALP_LOAD(talp_mpi_entries[arrival.symbol].next), words);
    if (route == TALP_ROUTE_COUNTED && (int)result == 0)
        call_counter(own, words, arrival.symbol);
    leave_slowly(route, &frame, start);
    return result;
}

/* The C call of a Fortran call that is being timed. */
TALP_HOT_INLINE talp_word count_awaited(path_plan plan, talp_mpi_thread *own, talp_word *words,
                                        talp_word *copy) {
    talp_mpi_arrival arrival = talp_mpi_arrived;
    talp_mpi_code next = TALP_PEEK(talp_mpi_entries[arrival.symbol].next);
    if (!plan.shape || TALP_HAS_LISTENERS()) {
        in_memory(plan, words, copy);
        talp_word result = plan.forward(next, words);
        if (TALP_LIKELY((int)result == 0))
            call_counter(own, copy, arrival.symbol);
        return result;
    }
    talp_word result = plan.forward(next, words);
    if (TALP_UNLIKELY((int)result))
        return result;
    if (TALP_UNLIKELY(!count_in_place(plan, talp_count_for_current(own), words)))
        talp_count_function(own, to_count(plan, words, copy), arrival.function);
    return 0;
}

/* After a call on its function's own path has succeeded. */
TALP_HOT_INLINE void leave_and_count(path_plan plan, const talp_mpi_frame *frame,
                                     talp_thread *thread, talp_mpi_thread *own,
                                     talp_mpi_tally *tally, talp_ticks start, talp_word *words,
                                     talp_word *copy) {
    talp_count_pending pending = {0};
    talp_ticks end;
    if (TALP_UNLIKELY(!talp_mpi_try_to_leave(frame, thread, own, tally, start, &end))) {
        talp_count_function(own, to_count(plan, words, copy), tally->function);
        leave_slowly(plan.route, frame, start);
    } else if (TALP_UNLIKELY(
                   !count_in_place(plan, (talp_count_target){own, tally, &pending}, words))) {
        talp_count_function(own, to_count(plan, words, copy), tally->function);
        finish(plan.route, thread, own, tally, start, end);
    } else {
        talp_count_end_pending(own, tally, &pending, start, end);
        talp_event_returns(thread, TALP_TAIL_MPI);
    }
}

TALP_HOT_INLINE talp_word measure(path_plan plan, talp_word *words) {
    talp_mpi_route route = plan.route;
    talp_word copy[TALP_MPI_MOST_WORDS];
    talp_mpi_frame frame;
    talp_thread *thread = talp_this_thread;
    talp_mpi_thread *own = TALP_LIKELY(thread) ? TALP_LOAD(thread->mpi) : NULL;
    if (TALP_UNLIKELY(!own || is_recording()))
        return talp_mpi_trace_call(plan.forward, in_memory(plan, words, copy));
    const talp_mpi_arrival *arrival = &talp_mpi_arrived;
    if (talp_ledger_in_mpi(&thread->ledger)) {
        if (route == TALP_ROUTE_COUNTED && TALP_LIKELY(talp_mpi_is_awaited(arrival->function)))
            return count_awaited(plan, own, words, copy);
        if (TALP_UNLIKELY(!talp_mpi_is_within(&frame, own->frame)))
            return talp_mpi_trace_call(plan.forward, in_memory(plan, words, copy));
        return plan.forward(TALP_LOAD(talp_mpi_entries[arrival->symbol].next), words);
    }
    talp_ticks start;
    talp_mpi_tally *tally = talp_mpi_try_to_enter(&frame, thread, own, arrival->caller,
                                                  arrival->function, TALP_TAIL_MPI, &start);
    if (TALP_UNLIKELY(!tally))
        return measure_slowly(route, plan.forward, in_memory(plan, words, copy));
    if (route == TALP_ROUTE_FORTRAN)
        talp_mpi_awaited = arrival->function + 1U;
    if (route == TALP_ROUTE_FORTRAN_WAIT)
        talp_mpi_pass_c_call();
    if (route == TALP_ROUTE_COUNTED && !plan.shape)
        in_memory(plan, words, copy);
    unsigned symbol = arrival->symbol;

    talp_word result = plan.forward(TALP_PEEK(talp_mpi_entries[symbol].next), words);

    if (route == TALP_ROUTE_FORTRAN_WAIT)
        talp_mpi_arrived.passes = 0;
    /* The CPU counts while it waits for the reading of the clock, if that comes first. */
    bool counts = route == TALP_ROUTE_COUNTED && TALP_LIKELY((int)result == 0);
    if (plan.shape && counts) {
        leave_and_count(plan, &frame, thread, own, tally, start, words, copy);
        return 0;
    }
    talp_ticks end;
    bool has_left = !plan.shape && talp_mpi_try_to_leave(&frame, thread, own, tally, start, &end);
    if (counts)
        call_counter(own, copy, symbol);
    if (TALP_LIKELY(has_left))
        finish(route, thread, own, tally, start, end);
    else
        leave_slowly(route, &frame, start);
    return result;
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
    if (TALP_UNLIKELY(!own))
        return timed;
    /* Fortran's bindings make many such calls within others. */
    if (TALP_UNLIKELY(talp_ledger_in_mpi(&thread->ledger)))
        return talp_mpi_is_within(__builtin_frame_address(0), own->frame)
                   ? TALP_LOAD(talp_mpi_entries[talp_mpi_arrived.symbol].next)
                   : timed;
    talp_mpi_tally *tally = talp_mpi_brief_tally(thread, own);
    return TALP_UNLIKELY(!tally) ? timed
           : talp_mpi_brief_book(thread, own, tally)
               ? TALP_LOAD(talp_mpi_entries[talp_mpi_arrived.symbol].next)
               : sampled;
}

/* It has room for any shape, or GCC would warn of code that it has yet to drop. */
#define WORDS(arity) ((talp_word[1 + TALP_MPI_MOST_WORDS]){0, TALP_WORDS_##arity} + 1)

#define MEASURE(route, arity) \
    measure((path_plan){TALP_ROUTE_##route, arity, forward_##arity, NULL}, WORDS(arity))

#define DEFINE_PATHS(arity)                                                                       \
    TALP_DEFINE_FORWARDER(arity)                                                                  \
    TALP_DEFINE_PATH(traced, arity, talp_mpi_trace_call(forward_##arity, TALP_WORD_ARRAY(arity))) \
    TALP_DEFINE_PATH(timed, arity, MEASURE(TIMED, arity))                                         \
    TALP_DEFINE_PATH(counted, arity, MEASURE(COUNTED, arity))                                     \
    TALP_DEFINE_PATH(fortran, arity, MEASURE(FORTRAN, arity))

TALP_EACH_ARITY(DEFINE_PATHS)

#define DEFINE_FORTRAN_WAIT(arity) \
    TALP_DEFINE_PATH(fortran_wait, arity, MEASURE(FORTRAN_WAIT, arity))
#define EACH_FORTRAN_WAIT(X) X(3) X(4) X(5) X(6)

EACH_FORTRAN_WAIT(DEFINE_FORTRAN_WAIT)

#define DEFINE_BRIEF(arity)                                                                    \
    TALP_DEFINE_PATH(                                                                          \
        sampled, arity,                                                                        \
        sample_brief(forward_##arity, (talp_mpi_code)timed_##arity, TALP_WORD_ARRAY(arity)))   \
    static talp_word brief_##arity(TALP_PARAMETERS_##arity) {                                  \
        return TALP_FORWARD(                                                                   \
            after_brief((talp_mpi_code)timed_##arity, (talp_mpi_code)sampled_##arity), arity); \
    }

TALP_EACH_ARITY(DEFINE_BRIEF)

// clang-format off
#define PATH(arity, route, name) [arity][TALP_ROUTE_##route] = (talp_mpi_code)name##_##arity,
#define PATHS_OF(arity) \
    PATH(arity, TIMED, timed) PATH(arity, BRIEF, brief) PATH(arity, RECORDED, traced) \
    PATH(arity, COUNTED, counted) PATH(arity, FORTRAN, fortran)
#define FORTRAN_WAIT_OF(arity) PATH(arity, FORTRAN_WAIT, fortran_wait)

static const talp_mpi_code paths[][TALP_ROUTE_COUNT] = {
    TALP_EACH_ARITY(PATHS_OF) EACH_FORTRAN_WAIT(FORTRAN_WAIT_OF)};
// clang-format on

talp_mpi_code talp_mpi_timed_path(unsigned words) {
    return paths[words][TALP_ROUTE_TIMED];
}

#if TALP_COUNTS_BY_CONSTANT

/* The calls that programs make most have a path of their own, with their counter in it. That saves
 * a sixth of their cost, for 2 to 4 kB of code each. */
// clang-format off
#define EACH_FREQUENT(X) \
    X(Send, BLOCKING, 6) X(Send, REQUEST, 7) X(Recv, BLOCKING, 7) X(Recv, REQUEST, 7) \
    X(Sendrecv, BLOCKING, 12) X(Sendrecv_replace, BLOCKING, 9) X(Start, BLOCKING, 1) \
    X(Startall, BLOCKING, 2) X(Barrier, BLOCKING, 1) X(Bcast, BLOCKING, 5) X(Reduce, BLOCKING, 7) \
    X(Allreduce, BLOCKING, 6) X(Gather, BLOCKING, 8) X(Gatherv, BLOCKING, 9) \
    X(Scatter, BLOCKING, 8) X(Scatterv, BLOCKING, 9) X(Allgather, BLOCKING, 7) \
    X(Allgatherv, BLOCKING, 8) X(Alltoall, BLOCKING, 7) X(Alltoallv, BLOCKING, 9) \
    X(Alltoallw, BLOCKING, 9)
// clang-format on

#define DEFINE_FREQUENT(name, mode, arity)                                           \
    TALP_DEFINE_PATH(name##_##mode, arity,                                           \
                     measure((path_plan){TALP_ROUTE_COUNTED, arity, forward_##arity, \
                                         TALP_CONSTANT_SHAPE(name, mode)},           \
                             WORDS(arity)))

EACH_FREQUENT(DEFINE_FREQUENT)

#else
#define EACH_FREQUENT(X)
#endif

static talp_mpi_code path_of(const talp_mpi_symbol *symbol) {
    talp_mpi_route route = talp_mpi_route_of(symbol);
#define RETURN_OWN(name, how, arity)                                                            \
    if (talp_mpi_shapes[symbol->function].row == TALP_ROW_##name &&                             \
        talp_mpi_shapes[symbol->function].mode == TALP_TRACE_##how && symbol->words == (arity)) \
        return (talp_mpi_code)name##_##how##_##arity;
    if (route == TALP_ROUTE_COUNTED && !symbol->has_large_counts) {
        EACH_FREQUENT(RETURN_OWN)
    }
    return paths[symbol->words][route];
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
    talp_mpi_code code = path_of(symbol);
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
