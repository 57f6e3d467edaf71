#include "mpi/handlers.h"

#include "mpi/job.h"
#include "mpi/loader.h"
#include "mpi/missing.h"
#include "mpi/timing.h"
#include "src/core/settings.h"
#include "src/job/saving/saving.h"
#include "src/job/signals/signals.h"

/* Only the outermost of the bindings and tools that pass on MPI_Init or MPI_Finalize acts. */
static TALP_THREAD_LOCAL bool changing_phase;

static talp_word forward(talp_mpi_arrival arrival, const talp_word *words) {
    talp_mpi_code next = talp_mpi_resolve(arrival);
    int count = talp_mpi_symbols[arrival.symbol].words;
    if (!next)
        return talp_mpi_refuse(arrival.symbol, count ? words[count - 1] : 0);
    switch (count) {
    case 0:
        return ((talp_word(*)(TALP_PARAMETERS_0))next)();
    case 1:
        return ((talp_word(*)(TALP_PARAMETERS_1))next)(words[0]);
    case 2:
        return ((talp_word(*)(TALP_PARAMETERS_2))next)(words[0], words[1]);
    case 3:
        return ((talp_word(*)(TALP_PARAMETERS_3))next)(words[0], words[1], words[2]);
    default:
        return ((talp_word(*)(TALP_PARAMETERS_4))next)(words[0], words[1], words[2], words[3]);
    }
}

static talp_word forward_timed(talp_mpi_arrival arrival, const talp_word *words) {
    talp_mpi_frame frame;
    talp_mpi_enter(&frame, arrival.caller, arrival.function);
    talp_word result = forward(arrival, words);
    talp_mpi_leave(&frame);
    return result;
}

/* Global has yet to begin, so this is for the regions that are open already. */
static talp_word forward_first(talp_mpi_arrival arrival, const talp_word *words) {
    talp_thread *thread = talp_monitor_is_on() ? talp_thread_get() : NULL;
    if (!thread)
        return forward(arrival, words);
    talp_mpi_notify_begin(thread, arrival.function);
    talp_ledger_enter_mpi(&thread->ledger, talp_stretch_end(thread));
    talp_word result = forward(arrival, words);
    talp_ledger_leave_mpi(&thread->ledger, talp_stretch_end(thread));
    talp_mpi_notify_end(thread, arrival.function);
    return result;
}

static talp_word initialise(talp_mpi_arrival arrival, const talp_word *words, bool is_session) {
    /* MPI waits for the loader here anyway. */
    talp_mpi_hide_missing();
    if (changing_phase || talp_is_disabled() || talp_mpi_current_phase() == TALP_MPI_ABSENT)
        return forward(arrival, words);
    changing_phase = true;
    bool is_first = talp_mpi_job_joining();
    talp_word result = is_first ? forward_first(arrival, words) : forward_timed(arrival, words);
    if (is_session || talp_mpi_current_phase() == TALP_MPI_RUNNING)
        talp_mpi_job_join(arrival.caller, arrival.function, is_session);
    changing_phase = false;
    return result;
}

talp_word talp_mpi_on_init(talp_mpi_arrival arrival, const talp_word *words) {
    return initialise(arrival, words, false);
}

talp_word talp_mpi_on_session_init(talp_mpi_arrival arrival, const talp_word *words) {
    return initialise(arrival, words, true);
}

/* A new call site takes memory, which a signal handler must do without. */
static void enter_last_call(talp_mpi_frame *frame, talp_mpi_arrival arrival) {
    frame->thread = NULL;
    if (!talp_signals_in_handler())
        talp_mpi_enter(frame, arrival.caller, arrival.function);
}

talp_word talp_mpi_on_finalize(talp_mpi_arrival arrival, const talp_word *words) {
    if (changing_phase)
        return forward(arrival, words);
    changing_phase = true;
    /* Global counts the call, and ends as it begins. */
    talp_mpi_frame frame;
    enter_last_call(&frame, arrival);
    talp_mpi_leave(&frame);
    talp_mpi_job_ending();
    talp_word result = forward(arrival, words);
    talp_mpi_job_ended();
    changing_phase = false;
    return result;
}

talp_word talp_mpi_on_abort(talp_mpi_arrival arrival, const talp_word *words) {
    talp_mpi_frame frame;
    enter_last_call(&frame, arrival);
    if (talp_mpi_job_saw_init())
        talp_save_for_good(TALP_SAVED_MPI_ABORT);
    talp_word result = forward(arrival, words);
    talp_mpi_leave(&frame);
    return result;
}
