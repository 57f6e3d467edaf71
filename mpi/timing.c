#include "mpi/timing.h"

#include "mpi/counting.h"
#include "mpi/messages.h"
#include "mpi/traced_call.h"
#include "src/base/guard.h"
#include "src/base/log.h"
#include "src/core/capture.h"

static _Atomic bool started;
static TALP_THREAD_LOCAL talp_ticks unlisted_since;

/* The calling thread's record, ready for booking; NULL if it is not to be measured. */
static TALP_COLD talp_thread *prepare_thread(void) {
    if (!TALP_LOAD(started) || talp_is_unmeasured(TALP_SOURCE_MPI))
        return NULL;
    talp_thread *thread = talp_thread_get();
    if (!thread || TALP_LOAD(thread->mpi))
        return thread;
    return TALP_GUARDED(talp_mpi_thread_create, thread) ? thread : NULL;
}

void talp_mpi_timing_start(const void *caller, unsigned function) {
    TALP_STORE(started, true);
    talp_thread *thread = TALP_LOAD(talp_state) == TALP_ON ? prepare_thread() : NULL;
    talp_mpi_tally *tally = thread ? talp_mpi_tally_find(thread, caller, function) : NULL;
    if (tally)
        TALP_ADD(tally->calls, 1);
}

static TALP_COLD void end_unlisted(void) {
    if (unlisted_since)
        talp_mpi_trace_own_wait(unlisted_since);
    unlisted_since = 0;
}

TALP_HOT_INLINE void close_call(talp_thread *thread, talp_mpi_thread *own) {
    talp_ticks now = talp_stretch_end(thread);
    talp_mpi_tally *tally = TALP_LOAD(own->current);
    talp_mpi_book_end(thread, own, tally, TALP_LOAD(own->changed_at), now);
    if (TALP_UNLIKELY(!tally))
        end_unlisted();
    else if (TALP_HAS_LISTENERS())
        talp_mpi_notify_end(thread, tally->function);
}

/* For a call that was left by longjmp. */
static TALP_COLD void abandon(talp_thread *thread) {
    talp_mpi_thread *own = TALP_LOAD(thread->mpi);
    const talp_mpi_tally *tally = TALP_LOAD(own->current);
    close_call(thread, own);
    talp_mpi_awaited = 0;
    if (tally)
        talp_warn_job("a call of %s was left without returning, as by longjmp; the time up to the "
                      "next MPI call counts as MPI time",
                      talp_mpi_function_name(tally->function));
}

_Unwind_Reason_Code talp_mpi_unwinding(int version, _Unwind_Action actions,
                                       _Unwind_Exception_Class kind,
                                       struct _Unwind_Exception *exception,
                                       struct _Unwind_Context *context) {
    (void)version;
    (void)kind;
    (void)exception;
    (void)context;
    talp_thread *thread = talp_this_thread;
    talp_mpi_thread *own = thread ? TALP_LOAD(thread->mpi) : NULL;
    if ((actions & _UA_CLEANUP_PHASE) && own && own->frame)
        close_call(thread, own);
    return _URC_CONTINUE_UNWIND;
}

/* The record of the thread that is to book this call, or NULL. */
TALP_HOT_INLINE talp_mpi_thread *claim(talp_mpi_frame *frame) {
    talp_thread *thread = talp_this_thread;
    frame->thread = NULL;
    if (TALP_UNLIKELY(TALP_LOAD(talp_state) != TALP_ON))
        return NULL;
    if (TALP_UNLIKELY(!thread || !TALP_LOAD(thread->mpi)) && !(thread = prepare_thread()))
        return NULL;
    talp_mpi_thread *own = TALP_LOAD(thread->mpi);
    if (TALP_UNLIKELY(talp_ledger_in_mpi(&thread->ledger))) {
        if (TALP_LIKELY(talp_mpi_is_within(frame, own->frame)))
            return NULL;
        abandon(thread);
    }
    talp_mpi_claim(frame, thread, own);
    return own;
}

void talp_mpi_enter(talp_mpi_frame *frame, const void *caller, unsigned function) {
    talp_mpi_thread *own = claim(frame);
    if (!own)
        return;
    talp_thread *thread = frame->thread;
    talp_mpi_tally *tally = talp_mpi_recent_tally(own, caller, function);
    if (TALP_UNLIKELY(!tally))
        tally = talp_mpi_tally_find(thread, caller, function);
    TALP_RELEASE(own->current, tally);
    if (thread != TALP_LOAD(talp_windows.settled))
        talp_windows_offer(thread, &own->traffic.counts);
    if (thread->team)
        talp_team_note_mpi(thread->team);
    if (TALP_HAS_LISTENERS() && tally)
        talp_mpi_notify_begin(thread, function);
    talp_ticks began = TALP_LOAD(thread->stretch_began);
    talp_ticks now = talp_stretch_end_early(thread, TALP_TAIL_MPI);
    talp_mpi_book_start(thread, own, tally, began, now, TALP_LOAD(talp_clock.running));
    if (TALP_LOAD(talp_samples_await_call) && tally && tally->is_landmark)
        talp_samples_end_stretch(thread, tally->site);
}

void talp_mpi_leave(const talp_mpi_frame *frame) {
    talp_mpi_thread *own = frame->thread ? TALP_LOAD(frame->thread->mpi) : NULL;
    /* It is closed already if a call within it was unwound, or ran on another stack. */
    if (own && own->frame == frame)
        close_call(frame->thread, own);
}

void talp_mpi_enter_unlisted(talp_mpi_frame *frame) {
    talp_mpi_thread *own = claim(frame);
    if (!own)
        return;
    TALP_RELEASE(own->current, NULL);
    unlisted_since = talp_stretch_end(frame->thread);
    talp_span_open(&frame->thread->ledger.slot[TALP_SLOT_MPI], unlisted_since);
}

void talp_mpi_notify_begin(talp_thread *thread, unsigned function) {
    TALP_NOTIFY(mpi_begin, thread, talp_mpi_function_name(function));
    if (TALP_LOAD(talp_wants_messages))
        talp_mpi_messages_expect(function);
}

void talp_mpi_notify_end(talp_thread *thread, unsigned function) {
    TALP_NOTIFY(mpi_end, thread, talp_mpi_function_name(function));
}
