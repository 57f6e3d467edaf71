/* Records a thread's outermost MPI call in its ledger and under its call site. */
#ifndef TALP_MPI_TIMING_H
#define TALP_MPI_TIMING_H

#include <unwind.h>

#include "mpi/sites.h"
#include "src/core/listener.h"
#include "src/core/state.h"
#include "src/core/stretch.h"
#include "src/core/team.h"

/* Lives in the wrapper's stack frame, where it shows that the call has not been left. */
typedef struct talp_mpi_frame {
    talp_thread *thread; /* NULL if the call is not booked */
    uintptr_t seal;
} talp_mpi_frame;

/* Calls are booked from here on; those before MPI is initialised are not. The arguments name
 * the call that initialised it, which Global counts without its time. */
void talp_mpi_timing_start(const void *caller, unsigned function);

/* Ends a call's booking when an exception, or the end of the thread, unwinds the function that has
 * used TALP_MPI_CATCH_UNWINDING. A cleanup attribute would do the same, but needs libgcc_s. */
TALP_HIDDEN _Unwind_Reason_Code talp_mpi_unwinding(int version, _Unwind_Action actions,
                                                   _Unwind_Exception_Class kind,
                                                   struct _Unwind_Exception *exception,
                                                   struct _Unwind_Context *context);
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define TALP_MPI_CATCH_UNWINDING() __asm__(".cfi_personality 0x1b, talp_mpi_unwinding")
#else
#define TALP_MPI_CATCH_UNWINDING() (void)0
#endif

/* Defines a path, whose words are `call`'s to forward. The empty statement rules out tail calls,
 * for which GCC would copy the words on the stack. */
#define TALP_DEFINE_PATH(name, arity, call)                                              \
    static __attribute__((noinline)) talp_word name##_##arity(TALP_PARAMETERS_##arity) { \
        TALP_MPI_CATCH_UNWINDING();                                                      \
        talp_word result = call;                                                         \
        __asm__ volatile("");                                                            \
        return result;                                                                   \
    }

void talp_mpi_notify_begin(talp_thread *thread, unsigned function);
void talp_mpi_notify_end(talp_thread *thread, unsigned function);

static inline uintptr_t talp_mpi_seal_of(const talp_mpi_frame *frame) {
    return (uintptr_t)frame ^ (uintptr_t)-0x6D70695F;
}

/* A call made within another finds that one's frame above its own, and intact. */
static inline __attribute__((no_sanitize("address"))) bool
talp_mpi_is_within(talp_mpi_frame *inner, const talp_mpi_frame *outer) {
#ifdef __SANITIZE_ADDRESS__
    bool is_below = inner != outer; /* it may move frames to the heap */
#else
    bool is_below = (uintptr_t)inner < (uintptr_t)outer;
#endif
    return is_below && outer->seal == talp_mpi_seal_of(outer);
}

/* Books the call, unless the monitor is off or the thread is in another. */
void talp_mpi_enter(talp_mpi_frame *frame, const void *caller, unsigned function);
void talp_mpi_leave(const talp_mpi_frame *frame);

/* For our own waiting for other ranks: it is MPI time, but no call of the application's. */
void talp_mpi_enter_unlisted(talp_mpi_frame *frame);

TALP_HOT_INLINE void talp_mpi_claim(talp_mpi_frame *frame, talp_thread *thread,
                                    talp_mpi_thread *own) {
    frame->seal = talp_mpi_seal_of(frame);
    frame->thread = thread;
    own->frame = frame;
}

/* `count` is 1, or 0 while measuring is paused. */
TALP_HOT_INLINE void talp_mpi_book_call(talp_thread *thread, talp_mpi_tally *tally, talp_ticks now,
                                        int64_t count) {
    talp_span_open(&thread->ledger.slot[TALP_SLOT_MPI], now);
    talp_span_add(&thread->ledger.slot[TALP_SLOT_MPI_CALLS], count);
    if (TALP_LIKELY(tally)) {
        talp_span_open(&tally->time, now);
        TALP_ADD(tally->calls, count);
    }
}

/* Makes time since the thread's last call that of a call, and keeps it out of the next one's work.
 */
TALP_HOT_INLINE void talp_mpi_book_afterwards(talp_thread *thread, talp_mpi_thread *own,
                                              talp_mpi_tally *tally, talp_ticks ticks) {
    talp_span_add(&thread->ledger.slot[TALP_SLOT_MPI], ticks);
    talp_span_add(&tally->time, ticks);
    TALP_ADD(own->traffic.counts.napped, ticks);
    TALP_ADD(own->changed_at, ticks);
}

/* The same, and the work before it, in the stretch that `began` there. */
TALP_HOT_INLINE void talp_mpi_book_start(talp_thread *thread, talp_mpi_thread *own,
                                         talp_mpi_tally *tally, talp_ticks began, talp_ticks now,
                                         int64_t count) {
    talp_ticks work = now - TALP_PEEK(own->changed_at);
    /* Untimed polls were booked with more than they took. After another event, giving that back
     * would take it from a region that they were not in. */
    if (TALP_UNLIKELY(work < 0) && own->polls.granted && own->polls.ended == began) {
        talp_mpi_book_afterwards(thread, own, own->polls.tally, work);
        work = 0;
    }
    talp_mpi_book_call(thread, tally, now, count);
    if (TALP_LIKELY(tally)) {
        talp_ticks stretch = own->stretch + work;
        if (TALP_LIKELY(tally->is_landmark)) {
            TALP_ADD(tally->compute, stretch);
            stretch = 0;
        }
        own->stretch = stretch;
    }
    TALP_STORE(own->changed_at, now);
}

TALP_HOT_INLINE void talp_mpi_book_end(talp_thread *thread, talp_mpi_thread *own,
                                       talp_mpi_tally *tally, talp_ticks start, talp_ticks now) {
    talp_ledger_leave_mpi(&thread->ledger, now);
    TALP_STORE(own->changed_at, now);
    own->frame = NULL;
    if (TALP_LIKELY(tally)) {
        talp_span_end(&tally->time, now);
        talp_sample_callers(tally->site, now - start);
    }
}

/* Not 0 if anyone else wants to hear of the thread's next call. */
TALP_HOT_INLINE uintptr_t talp_mpi_needs_more(const talp_thread *thread) {
    return ((uintptr_t)thread ^ (uintptr_t)TALP_PEEK(talp_windows.settled)) |
           (uintptr_t)thread->team | (uintptr_t)TALP_PEEK(talp_listeners);
}

/* talp_mpi_enter for a thread that is in no call, in the usual case. Returns the call's tally; or
 * NULL, with nothing done. */
TALP_HOT_INLINE talp_mpi_tally *talp_mpi_try_to_enter(talp_mpi_frame *frame, talp_thread *thread,
                                                      talp_mpi_thread *own, const void *caller,
                                                      unsigned function, talp_tail_kind kind,
                                                      talp_ticks *start) {
    talp_mpi_tally *tally = talp_mpi_recent_tally(own, caller, function);
    talp_ticks began = TALP_PEEK(thread->stretch_began);
    if (TALP_UNLIKELY(!tally || talp_mpi_needs_more(thread) || TALP_PEEK(talp_samples_await_call) ||
                      !talp_stretch_end_early_and_quickly(thread, kind, start)))
        return NULL;
    talp_mpi_claim(frame, thread, own);
    TALP_RELEASE(own->current, tally);
    talp_mpi_book_start(thread, own, tally, began, *start, 1);
    return tally;
}

/* talp_mpi_leave after that, in the usual case. False, with nothing done, otherwise. */
TALP_HOT_INLINE bool talp_mpi_try_to_leave(const talp_mpi_frame *frame, talp_thread *thread,
                                           talp_mpi_thread *own, talp_mpi_tally *tally,
                                           talp_ticks start, talp_ticks *end) {
    if (TALP_UNLIKELY(own->frame != frame || !talp_stretch_end_quickly(thread, end)))
        return false;
    talp_mpi_book_end(thread, own, tally, start, *end);
    return true;
}

/* Enters in any case. Returns the call's tally if that was the usual one, and NULL otherwise. */
TALP_HOT_INLINE talp_mpi_tally *talp_mpi_enter_quickly(talp_mpi_frame *frame, talp_thread *thread,
                                                       talp_mpi_thread *own, const void *caller,
                                                       unsigned function, talp_tail_kind kind,
                                                       talp_ticks *start) {
    talp_mpi_tally *tally =
        talp_mpi_try_to_enter(frame, thread, own, caller, function, kind, start);
    if (TALP_UNLIKELY(!tally)) {
        talp_mpi_enter(frame, caller, function);
        *start = TALP_LOAD(own->changed_at);
    }
    return tally;
}

/* talp_mpi_leave after that, with what it gave. Returns the time, and the tally in any case. */
TALP_HOT_INLINE talp_ticks talp_mpi_leave_quickly(const talp_mpi_frame *frame, talp_mpi_thread *own,
                                                  talp_mpi_tally **tally, talp_ticks start) {
    talp_ticks end;
    if (TALP_LIKELY(*tally &&
                    talp_mpi_try_to_leave(frame, frame->thread, own, *tally, start, &end)))
        return end;
    talp_mpi_leave(frame);
    *tally = TALP_LOAD(own->current);
    return TALP_LOAD(own->changed_at);
}

#endif
