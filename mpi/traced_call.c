#include "mpi/traced_call.h"

#include <errno.h>
#include <stdlib.h>

#include "mpi/loader.h"
#include "mpi/timing.h"
#include "mpi/trace/communicators.h"
#include "mpi/trace/operations.h"
#include "src/core/settings.h"
#include "src/core/world.h"

enum { OWN_WAIT = TALP_MPI_MAX_FUNCTIONS };
_Static_assert((int)OWN_WAIT < (int)TALP_TRACE_MAX_FUNCTIONS, "every function has a number");

static talp_mpi_shape shapes[TALP_MPI_MAX_FUNCTIONS];
static _Atomic bool can_read;

/* The function, plus 1, of the Fortran call whose C call is yet to come; or 0. */
static TALP_THREAD_LOCAL unsigned awaited;

static talp_ticks changed_at(const talp_thread *thread) {
    return TALP_LOAD(TALP_LOAD(thread->mpi)->changed_at);
}

static talp_traced_call call_of(const talp_thread *thread, unsigned function) {
    return (talp_traced_call){.thread = thread,
                              .function = function,
                              .name = talp_mpi_function_name(function),
                              .start = changed_at(thread)};
}

static void record_plain(const talp_traced_call *call) {
    talp_mpi_meaning meaning = shapes[call->function].meaning;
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

/* As in MPI_Send_c and PMPI_Send_c. */
static bool has_large_counts(const talp_mpi_symbol *symbol) {
    size_t length = shapes[symbol->function].name_length + (symbol->binding == TALP_MPI_PROFILING);
    return talp_mpi_names[symbol->name + length] != '\0';
}

talp_word talp_mpi_trace_call(talp_mpi_forwarder *forward, talp_word *words) {
    talp_mpi_arrival arrival = talp_mpi_arrived;
    const talp_mpi_symbol *symbol = &talp_mpi_symbols[arrival.symbol];
    talp_mpi_code next = TALP_LOAD(talp_mpi_next[arrival.symbol]);
    unsigned function = symbol->function;
    bool is_c = symbol->binding != TALP_MPI_FORTRAN;
    talp_mpi_frame frame;
    talp_mpi_enter(&frame, arrival.caller, function);
    TALP_MPI_CATCH_UNWINDING();
    if (!frame.thread && !(is_c && awaited == function + 1))
        return forward(next, words);

    talp_traced_call call = call_of(talp_this_thread, function);
    talp_mpi_arguments arguments;
    arguments.shape = &shapes[function];
    arguments.words = words;
    bool has_arguments = arguments.shape->meaning > TALP_SHAPE_LOCAL && TALP_ACQUIRE(can_read);
    bool awaits = has_arguments && !is_c;
    bool reads = has_arguments && is_c && talp_mpi_arguments_prepare(&arguments);
    awaited = awaits ? function + 1 : 0;

    talp_word result = forward(next, words);
    talp_mpi_leave(&frame);
    call.end = frame.thread ? changed_at(frame.thread) : talp_clock_now();

    if (reads && (int)result == 0 && talp_trace_lock()) {
        arguments.has_large_counts = has_large_counts(symbol);
        talp_mpi_arguments_record(&arguments, &call);
        talp_trace_unlock();
    } else if (!awaits || awaited) {
        record_plain(&call);
    }
    awaited = 0;
    if (reads && arguments.allocated) {
        int application_errno = errno;
        free(arguments.allocated);
        errno = application_errno;
    }
    return result;
}

void talp_mpi_trace_own_wait(talp_ticks start) {
    if (!TALP_LOAD(talp_tracing) || !talp_this_thread || !talp_trace_lock())
        return;
    talp_trace_call(&(talp_traced_call){talp_this_thread, OWN_WAIT, "talp's collective query",
                                        start, talp_clock_now()},
                    TALP_TRACE_KEPT_CALL);
    talp_trace_unlock();
}

static const char *open_call(talp_ticks *since) {
    const talp_mpi_thread *own = TALP_ACQUIRE(TALP_ACQUIRE(talp_main_thread)->mpi);
    const talp_mpi_tally *tally = own ? TALP_ACQUIRE(own->current) : NULL;
    if (!tally || !talp_span_is_open(&tally->time))
        return NULL;
    *since = TALP_LOAD(own->changed_at);
    return talp_mpi_function_name(tally->function);
}

/* When the monitor starts and when MPI has, whichever comes last. */
static void prepare(void) {
    if (!talp_settings.trace_dir || TALP_LOAD(talp_world.rank) < 0)
        return;
    for (unsigned function = 0; function < talp_mpi_function_count; function++)
        shapes[function] =
            talp_mpi_shape_of(talp_mpi_function_name(function),
                              talp_mpi_names + talp_mpi_functions[function].category);
    talp_trace_open_call = open_call;
    const talp_mpi_plugin *plugin = talp_mpi_loaded_plugin();
    const talp_mpi_inspector *inspector = plugin ? plugin->inspect() : NULL;
    if (inspector)
        talp_mpi_abi = *inspector;
    TALP_RELEASE(can_read, inspector != NULL);
}

TALP_COMPONENT(mpi_trace_component) = {.start = prepare, .mpi_begin = prepare};
