/* The functions of calls.h, inlined for the usual case: one more short call on a file, like the
 * thread's last. They leave every other case to calls.c. */
#ifndef TALP_IO_QUICK_CALLS_H
#define TALP_IO_QUICK_CALLS_H

#include "src/base/background.h"
#include "src/base/guard.h"
#include "src/core/listener.h"
#include "src/core/state.h"
#include "src/core/timed_part.h"
#include "src/sources/io/calls.h"
#include "src/sources/sampling/here.h"

typedef struct {
    /* Of the call in progress. */
    const talp_io_frame *frame;
    talp_thread *thread; /* NULL if the ledger is not to have the call */
    talp_span *span;
    int64_t began;
    int64_t cpu_before; /* 0 if its CPU time is not read */
    talp_io_unit unit;
    int nested_calls;
    bool is_forwarded; /* between the begin and the end */

    /* The ticks of a short call, or 0 if the next call must go through calls.c. */
    talp_ticks quick_below;
    talp_ticks presumed_below; /* a longer call on a presumed file may have waited for a pipe */
    int64_t check_due[TALP_IO_UNITS];
    int64_t path_check_due[TALP_IO_UNITS];
    bool last_was_long;
    unsigned char lane_plus_one; /* 0 until it is known */
} talp_io_thread;

extern TALP_THREAD_LOCAL talp_io_thread talp_io_own TALP_HIDDEN;

static inline uintptr_t talp_io_seal_of(const talp_io_frame *frame) {
    return (uintptr_t)frame ^ 0x66696C655F696F21U;
}

/* For paths.h. It changes whenever the thread is due to ask the kernel about paths again. */
static inline uint64_t talp_io_path_period(void) {
    return (uint64_t)talp_io_own.path_check_due[talp_io_own.unit];
}

TALP_HOT_INLINE bool talp_io_thread_is_ready(const talp_thread *thread) {
    if (TALP_UNLIKELY(!thread))
        return !talp_this_thread;
    return thread->widened_depth >= thread->depth && talp_part_may_begin(thread, TALP_PART_IO) &&
           (TALP_LIKELY(!thread->team) || TALP_LOAD(talp_sums_source_slots));
}

TALP_HOT_INLINE talp_ticks talp_io_quick_clock(talp_thread *thread) {
    return TALP_LIKELY(thread) ? talp_stretch_end(thread) : talp_clock_now();
}

/* False if the call is not a quick one. `due` is the time of the next check. */
TALP_HOT_INLINE bool talp_io_quick_enter(talp_io_frame *frame, talp_io_target target, int unchecked,
                                         const int64_t *due) {
    talp_io_thread *own = &talp_io_own;
    talp_thread *thread = own->thread;
    talp_monitor_state state = TALP_LOAD(talp_state);
    if (TALP_UNLIKELY(!own->quick_below || own->frame ||
                      (state != TALP_ON && state != TALP_STANDBY) ||
                      !TALP_LOAD(talp_clock.running) || !talp_io_thread_is_ready(thread) ||
                      talp_is_observer || talp_is_guarded()))
        return false;
    *frame =
        (talp_io_frame){.seal = talp_io_seal_of(frame), .target = target, .unchecked = unchecked};
    atomic_signal_fence(memory_order_seq_cst);
    own->frame = frame;
    atomic_signal_fence(memory_order_seq_cst);
    talp_ticks now =
        TALP_LIKELY(thread) ? talp_stretch_end_early(thread, TALP_TAIL_FILE) : talp_clock_now();
    /* A signal handler may have made a call of another sort just before the frame was ours. */
    if (TALP_UNLIKELY(now >= *due || !own->quick_below || own->thread != thread)) {
        own->frame = NULL;
        return false;
    }
    own->began = now;
    own->cpu_before = 0;
    if (TALP_LIKELY(thread)) {
        own->span = &thread->ledger.slot[thread->team ? TALP_SLOT_IO_IN_TEAM : TALP_SLOT_IO_SERIAL];
        talp_span_open(own->span, now);
    }
    atomic_signal_fence(memory_order_seq_cst);
    own->is_forwarded = true;
    return true;
}

TALP_HOT_INLINE bool talp_io_quick_enter_on(talp_io_frame *frame, int descriptor, int unchecked,
                                            bool may_presume) {
    talp_io_target target = talp_io_cached_target(descriptor);
    return TALP_LIKELY(talp_io_file_is_current(may_presume ? talp_io_file_of(target) : target)) &&
           talp_io_quick_enter(frame, target, unchecked, &talp_io_own.check_due[TALP_IO_TICKS]);
}

TALP_HOT_INLINE bool talp_io_quick_begin_on(talp_io_frame *frame, int descriptor,
                                            bool may_presume) {
    return TALP_LIKELY(talp_io_quick_enter_on(frame, descriptor, descriptor, may_presume)) ||
           talp_io_begin_on(frame, descriptor, may_presume);
}

TALP_HOT_INLINE bool talp_io_quick_begin_close(talp_io_frame *frame, int descriptor) {
    if (TALP_UNLIKELY(!talp_io_quick_enter_on(frame, descriptor, -1, true)))
        return talp_io_begin_close(frame, descriptor);
    TALP_STORE(talp_io_targets[descriptor], 0);
    return true;
}

TALP_HOT_INLINE bool talp_io_quick_begin(talp_io_frame *frame) {
    return TALP_LIKELY(talp_io_quick_enter(frame, TALP_IO_NO_TARGET, -1,
                                           &talp_io_own.path_check_due[TALP_IO_TICKS])) ||
           talp_io_begin(frame);
}

/* Not for TALP_IO_SYNCS. */
TALP_HOT_INLINE void talp_io_quick_end(talp_io_frame *frame, talp_io_kind kind, int64_t bytes) {
    talp_io_thread *own = &talp_io_own;
    own->is_forwarded = false;
    atomic_signal_fence(memory_order_seq_cst);
    talp_thread *thread = own->thread;
    talp_io_file file = frame->target;
    talp_ticks now;
    if (TALP_UNLIKELY(bytes < 0 || own->frame != frame || !own->quick_below ||
                      (kind == TALP_IO_METADATA && file == TALP_IO_NO_TARGET) ||
                      (now = talp_io_quick_clock(thread)) - own->began > own->quick_below ||
                      (kind == TALP_IO_METADATA && (file & TALP_IO_PRESUMED) &&
                       now - own->began > own->presumed_below))) {
        talp_io_end(frame, kind, bytes);
        return;
    }
    talp_ticks time = now - own->began;
    bool reads = kind == TALP_IO_READS;
    if (TALP_LIKELY(thread)) {
        talp_span *slot = thread->ledger.slot;
        talp_span_close(own->span, now);
        own->span = NULL;
        talp_span_add(&slot[TALP_SLOT_IO_CALLS], 1);
        if (kind != TALP_IO_METADATA)
            talp_span_add(&slot[reads ? TALP_SLOT_BYTES_READ : TALP_SLOT_BYTES_WRITTEN], bytes);
    }
    unsigned lane = own->lane_plus_one - 1U;
    talp_io_file_add(file, lane, TALP_IO_CALLS, 1);
    talp_io_file_add(file, lane, TALP_IO_TIME + TALP_IO_TICKS, time);
    if (kind == TALP_IO_METADATA) {
        talp_io_file_add(file, lane, TALP_IO_METADATA_CALLS, 1);
        talp_io_file_add(file, lane, TALP_IO_METADATA_TIME + TALP_IO_TICKS, time);
    } else {
        talp_io_file_add(file, lane, reads ? TALP_IO_READ : TALP_IO_WRITTEN, bytes);
    }
    if (TALP_UNLIKELY(thread != TALP_LOAD(talp_main_thread)) &&
        !(thread && talp_thread_is_counted(thread)))
        talp_io_file_add(file, lane, TALP_IO_OTHER_TICKS, time);
    talp_sample_here(TALP_SAMPLE_IO, time);
    own->nested_calls = 0;
    atomic_signal_fence(memory_order_seq_cst);
    own->frame = NULL;
    if (TALP_LIKELY(thread))
        talp_event_returns(thread, TALP_TAIL_FILE);
}

#endif
