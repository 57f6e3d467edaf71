#include "mpi/call.h"

#include "mpi/job.h"
#include "mpi/loader.h"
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

/* Several functions, so that the one that every call passes needs no stack frame. */
#define DEFINE_CALL(arity)                                                                     \
    static __attribute__((noinline)) talp_word timed_##arity(TALP_PARAMETERS_##arity) {        \
        talp_mpi_arrival arrival = talp_mpi_arrived;                                           \
        talp_mpi_code next = TALP_LOAD(talp_mpi_next[arrival.symbol]);                         \
        talp_mpi_frame frame;                                                                  \
        talp_mpi_enter(&frame, arrival.caller, talp_mpi_symbols[arrival.symbol].function);     \
        TALP_MPI_CATCH_UNWINDING();                                                            \
        talp_word result = TALP_FORWARD(next, arity);                                          \
        talp_mpi_leave(&frame);                                                                \
        return result;                                                                         \
    }                                                                                          \
    static talp_word forward_##arity(talp_mpi_code next, const talp_word *words) {             \
        (void)words;                                                                           \
        return ((talp_word(*)(TALP_PARAMETERS_##arity))next)(TALP_ITEMS_##arity);              \
    }                                                                                          \
    static __attribute__((noinline)) talp_word traced_##arity(TALP_PARAMETERS_##arity) {       \
        return talp_mpi_trace_call(forward_##arity, (talp_word[]){0, TALP_WORDS_##arity} + 1); \
    }                                                                                          \
    static TALP_COLD talp_word first_##arity(TALP_PARAMETERS_##arity) {                        \
        if (!prepare_first_call())                                                             \
            return talp_mpi_refuse(talp_mpi_arrived.symbol, LAST_WORD(arity));                 \
        if (TALP_UNLIKELY(TALP_ACQUIRE(talp_tracing)))                                         \
            return traced_##arity(TALP_WORDS_##arity);                                         \
        return timed_##arity(TALP_WORDS_##arity);                                              \
    }                                                                                          \
    talp_word talp_mpi_call_##arity(TALP_PARAMETERS_##arity) {                                 \
        talp_mpi_code next = TALP_ACQUIRE(talp_mpi_next[talp_mpi_arrived.symbol]);             \
        if (TALP_UNLIKELY(!next))                                                              \
            return first_##arity(TALP_WORDS_##arity);                                          \
        if (TALP_ACQUIRE(talp_state) != TALP_ON)                                               \
            return TALP_FORWARD(next, arity);                                                  \
        if (TALP_UNLIKELY(TALP_ACQUIRE(talp_tracing)))                                         \
            return traced_##arity(TALP_WORDS_##arity);                                         \
        return timed_##arity(TALP_WORDS_##arity);                                              \
    }

TALP_EACH_ARITY(DEFINE_CALL)
