/* A stretch is a thread's time between two events: MPI calls, starts and stops of regions, OpenMP
 * events and timed parts. Now and then, as one ends, a source looks at what the kernel did with the
 * thread, and charges that to it (charges.h). It is useful time unless the ledger has MPI, the
 * runtime or a timed part open. */
#ifndef TALP_STRETCH_H
#define TALP_STRETCH_H

#include "src/base/bounds.h"
#include "src/core/thread.h"

/* Runs in the thread, keeps errno, and sets the thread's stretch_due. Returns the time at which the
 * next stretch begins. */
typedef talp_ticks talp_stretch_reader(talp_thread *thread, talp_ticks now, bool is_useful);

/* Whether the calling thread is in a call that sleeps or waits, from after the end of the stretch
 * before it until after the end of its own. A longjmp may leave it set. */
extern TALP_THREAD_LOCAL bool talp_is_in_wait TALP_HIDDEN;

void talp_stretch_set_reader(talp_stretch_reader *reader);

/* From this time on, each stretch that ends calls the components' `alarm`, before its event changes
 * the ledger. A thread notices an earlier alarm than the last only after the second function. */
extern _Atomic talp_ticks talp_stretch_alarm TALP_HIDDEN;
void talp_stretches_make_due(void);

/* Whether the thread is in useful time, and in no timed part. Safe from any thread. */
bool talp_stretch_is_useful(const talp_thread *thread);

talp_ticks talp_stretch_read(talp_thread *thread, talp_ticks now, bool may_be_useful);
talp_ticks talp_stretch_end_slowly(talp_thread *thread);

TALP_HOT_INLINE talp_ticks talp_stretch_close_at(talp_thread *thread, talp_ticks now,
                                                 bool may_be_useful) {
    if (TALP_UNLIKELY(now >= TALP_LOAD(thread->stretch_due)))
        now = talp_stretch_read(thread, now, may_be_useful);
    TALP_STORE(thread->stretch_began, now);
    return now;
}

TALP_HOT_INLINE talp_ticks talp_stretch_close(talp_thread *thread, bool may_be_useful) {
    return talp_stretch_close_at(thread, talp_clock_now(), may_be_useful);
}

/* In place of talp_clock_now, before the calling thread opens or closes a slot of its ledger or a
 * region. Time inside MPI, the runtime or a timed part is then charged to nothing else. */
TALP_HOT_INLINE talp_ticks talp_stretch_end(talp_thread *thread) {
    return talp_stretch_close(thread, true);
}

/* The same for a stretch that no slot was open for, and that the caller adds to one afterwards. */
TALP_HOT_INLINE talp_ticks talp_stretch_end_uncharged(talp_thread *thread) {
    return talp_stretch_close(thread, false);
}

/* As talp_stretch_end, unless that has more to do than read the cycle counter. */
TALP_HOT_INLINE bool talp_stretch_end_quickly(talp_thread *thread, talp_ticks *now) {
    if (TALP_UNLIKELY(!talp_clock_now_directly(now)) ||
        TALP_UNLIKELY(*now >= TALP_PEEK(thread->stretch_due)))
        return false;
    TALP_STORE(thread->stretch_began, *now);
    return true;
}

/* The same for useful time that an event of this kind ends. The time is earlier by what such an
 * event leaves of talp's cost in useful time (own_cost.h), but never before the stretch began. */
TALP_HOT_INLINE bool talp_stretch_end_early_and_quickly(talp_thread *thread, talp_tail_kind kind,
                                                        talp_ticks *now) {
    talp_ticks began = TALP_LOAD(thread->stretch_began);
    if (!talp_stretch_end_quickly(thread, now))
        return false;
    *now = talp_max(*now - thread->own_cost.tails[kind].typical, began);
    return true;
}

/* In any case. A stretch that a source has looked at keeps the length that it saw. */
TALP_HOT_INLINE talp_ticks talp_stretch_end_early(talp_thread *thread, talp_tail_kind kind) {
    talp_ticks now;
    return TALP_LIKELY(talp_stretch_end_early_and_quickly(thread, kind, &now))
               ? now
               : talp_stretch_end_slowly(thread);
}

/* The last thing that an event does before it returns to useful time. */
TALP_HOT_INLINE void talp_event_returns(talp_thread *thread, talp_tail_kind kind) {
    if (TALP_UNLIKELY(++thread->own_cost.tails[kind].events >= TALP_TAIL_PERIOD))
        talp_own_cost_note_tail(&thread->own_cost, kind,
                                talp_clock_now() - TALP_LOAD(thread->stretch_began));
}

#endif
