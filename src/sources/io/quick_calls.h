/* The functions of calls.h, inlined for the usual case: one more short call on a file, like the
 * thread's last. They leave every other case to calls.c. */
#ifndef TALP_IO_QUICK_CALLS_H
#define TALP_IO_QUICK_CALLS_H

#include "src/base/guard.h"
#include "src/core/listener.h"
#include "src/core/timed_part.h"
#include "src/sources/io/bursts.h"
#include "src/sources/io/calls.h"
#include "src/sources/sampling/here.h"

/* What quick calls use comes first. */
typedef struct {
    const talp_io_frame *frame; /* of the call in progress */
    talp_thread *thread;        /* NULL if the ledger is not to have the call */
    talp_span *span;
    int64_t began;
    /* Calls that begin later, or last longer, go through calls.c. So that is where a change of the
     * monitor's state is noticed. */
    talp_ticks quick_until;
    talp_ticks quick_below;
    talp_io_lane *rows;       /* NULL until the thread has a lane */
    unsigned uncharged_calls; /* to talp's own cost */
    int nested_calls;
    bool is_forwarded; /* between the begin and the end */
    bool shares_lane;
    bool last_was_long;
    talp_ticks paths_quick_until;
    talp_io_burst burst;

    talp_io_unit unit;
    bool is_checked; /* the call is one by talp_io_begin, and the kernel is due to be asked */
    bool reads_cpu;  /* the thread's CPU time was read as the call began */
    int64_t cpu;     /* its last reading, or 0 */
    int64_t cpu_read_at;
    int64_t check_due[TALP_IO_UNITS];
    int64_t path_check_due[TALP_IO_UNITS];
} talp_io_thread;

extern TALP_THREAD_LOCAL talp_io_thread talp_io_own TALP_HIDDEN;

/* A constant in each copy of a wrapper's code. The first two leave some calls to the last. */
typedef enum {
    TALP_IO_QUICKLY,        /* on a thread whose ledger has the call */
    TALP_IO_QUICKLY_BESIDE, /* on one that has no ledger */
    TALP_IO_IN_FULL,
} talp_io_pace;

/* Defines `name`, which runs `body(pace, &result, ...)` at each pace in turn until that gives true,
 * and else gives `unbooked`. Each copy is a function, so the quick ones save few registers. */
#define TALP_IO_PACED(type, name, parameters, arguments, unbooked, body, ...) \
    static __attribute__((noinline)) type name##_in_full parameters {         \
        TALP_IO_TRY(type, body, TALP_IO_IN_FULL, __VA_ARGS__)                 \
        return unbooked;                                                      \
    }                                                                         \
    static __attribute__((noinline)) type name##_beside parameters {          \
        TALP_IO_TRY(type, body, TALP_IO_QUICKLY_BESIDE, __VA_ARGS__)          \
        return name##_in_full arguments;                                      \
    }                                                                         \
    static __attribute__((noinline)) type name parameters {                   \
        if (TALP_UNLIKELY(!talp_io_own.thread))                               \
            return name##_beside arguments;                                   \
        TALP_IO_TRY(type, body, TALP_IO_QUICKLY, __VA_ARGS__)                 \
        return name##_in_full arguments;                                      \
    }

/* A block, so that the call which follows can be a jump. */
#define TALP_IO_TRY(type, body, pace, ...)                 \
    {                                                      \
        type result;                                       \
        if (TALP_LIKELY(body(pace, &result, __VA_ARGS__))) \
            return result;                                 \
    }

static inline uintptr_t talp_io_seal_of(const talp_io_frame *frame) {
    return (uintptr_t)frame ^ 0x66696C65U;
}

/* For paths.h. It changes whenever the thread is due to ask the kernel about paths again. */
static inline uint64_t talp_io_path_period(void) {
    return (uint64_t)talp_io_own.path_check_due[talp_io_own.unit];
}

TALP_HOT_INLINE bool talp_io_quick_clock(talp_io_pace pace, talp_thread *thread, talp_ticks *now) {
    return pace == TALP_IO_QUICKLY ? talp_stretch_end_quickly(thread, now)
                                   : talp_clock_now_directly(now);
}

TALP_HOT_INLINE bool talp_io_thread_is_ready(talp_io_pace pace, const talp_thread *thread) {
    if (pace == TALP_IO_QUICKLY_BESIDE)
        return TALP_LIKELY(!talp_this_thread);
    /* A signal handler's call may have cleared it since the pace was chosen. */
    return TALP_LIKELY(thread) && TALP_LIKELY(thread->widened_depth >= thread->depth) &&
           TALP_LIKELY(talp_part_may_begin(thread, TALP_PART_IO));
}

/* False if the call is not a quick one. */
TALP_HOT_INLINE bool talp_io_quick_enter(talp_io_pace pace, talp_thread *thread,
                                         talp_io_frame *frame, talp_io_target target, int unchecked,
                                         const talp_ticks *until) {
    talp_io_thread *own = &talp_io_own;
    if (TALP_UNLIKELY(own->frame) || TALP_UNLIKELY(talp_is_guarded()) ||
        TALP_UNLIKELY(!talp_io_thread_is_ready(pace, thread)))
        return false;
    frame->seal = talp_io_seal_of(frame);
    frame->target = target;
    frame->unchecked = unchecked;
    frame->is_wait = false;
    atomic_signal_fence(memory_order_seq_cst);
    own->frame = frame;
    atomic_signal_fence(memory_order_seq_cst);
    talp_ticks now;
    /* A signal handler may have made a call of another sort just before the frame was ours. */
    if (TALP_UNLIKELY(!talp_io_quick_clock(pace, thread, &now)) || TALP_UNLIKELY(now >= *until) ||
        TALP_UNLIKELY(own->thread != thread)) {
        own->frame = NULL;
        return false;
    }
    own->began = now;
    if (pace == TALP_IO_QUICKLY) {
        talp_span *span = &thread->ledger.slot[TALP_SLOT_IO_SERIAL];
        if (TALP_UNLIKELY(thread->team)) {
            span = &thread->ledger.slot[TALP_SLOT_IO_IN_TEAM];
            if (TALP_UNLIKELY(!TALP_LOAD(talp_sums_source_slots)))
                talp_sum_source_slots();
        }
        own->span = span;
        talp_span_open(span, now);
    }
    atomic_signal_fence(memory_order_seq_cst);
    own->is_forwarded = true;
    return true;
}

TALP_HOT_INLINE bool talp_io_quick_enter_on(talp_io_pace pace, talp_io_frame *frame, int descriptor,
                                            int unchecked, bool may_presume) {
    talp_thread *thread = pace == TALP_IO_QUICKLY ? talp_io_own.thread : NULL;
    if (TALP_UNLIKELY((unsigned)descriptor >= TALP_IO_CACHED_DESCRIPTORS))
        return false;
    talp_io_target target = talp_io_cached_target(descriptor);
    return TALP_LIKELY(target != TALP_IO_NO_TARGET && target != TALP_IO_UNKNOWN_TARGET) &&
           (may_presume || TALP_LIKELY(!(target & TALP_IO_PRESUMED))) &&
           talp_io_quick_enter(pace, thread, frame, target, unchecked, &talp_io_own.quick_until);
}

TALP_HOT_INLINE bool talp_io_paced_begin_on(talp_io_pace pace, talp_io_frame *frame, int descriptor,
                                            bool may_presume) {
    return pace == TALP_IO_IN_FULL
               ? talp_io_begin_on(frame, descriptor, may_presume)
               : talp_io_quick_enter_on(pace, frame, descriptor, descriptor, may_presume);
}

TALP_HOT_INLINE bool talp_io_paced_begin_close(talp_io_pace pace, talp_io_frame *frame,
                                               int descriptor) {
    if (pace == TALP_IO_IN_FULL)
        return talp_io_begin_close(frame, descriptor);
    if (TALP_UNLIKELY(
            talp_io_burst_wants_close(&talp_io_own.burst, talp_io_cached_target(descriptor))) ||
        TALP_UNLIKELY(!talp_io_quick_enter_on(pace, frame, descriptor, -1, true)))
        return false;
    TALP_STORE(talp_io_targets[descriptor], 0);
    return true;
}

TALP_HOT_INLINE bool talp_io_paced_begin(talp_io_pace pace, talp_io_frame *frame) {
    if (pace == TALP_IO_IN_FULL)
        return talp_io_begin(frame);
    talp_io_own.burst.excess++;
    return talp_io_quick_enter(pace, pace == TALP_IO_QUICKLY ? talp_io_own.thread : NULL, frame,
                               TALP_IO_NO_TARGET, -1, &talp_io_own.paths_quick_until);
}

/* Ends a call that began quickly, on `target`; not one of TALP_IO_SYNCS. If this gives false, the
 * call needs talp_io_end, and a name before that if it is on a path. */
TALP_HOT_INLINE bool talp_io_quick_end(talp_io_pace pace, talp_io_frame *frame,
                                       talp_io_target target, talp_io_kind kind, int64_t bytes) {
    talp_io_thread *own = &talp_io_own;
    own->is_forwarded = false;
    atomic_signal_fence(memory_order_seq_cst);
    talp_thread *thread = own->thread;
    bool is_metadata = talp_io_is_metadata(kind);
    talp_ticks now;
    if (TALP_UNLIKELY(bytes < 0) || TALP_UNLIKELY(own->frame != frame) ||
        (kind == TALP_IO_METADATA && TALP_UNLIKELY(target == TALP_IO_NO_TARGET)) ||
        TALP_UNLIKELY(!talp_io_quick_clock(pace, thread, &now)))
        return false;
    talp_ticks time = now - own->began;
    /* A longer call on a presumed file may have waited for a pipe. */
    if (TALP_UNLIKELY(time > (is_metadata ? own->burst.short_below : own->quick_below)) ||
        (TALP_UNLIKELY(target == TALP_IO_OTHER_FILES)
             ? TALP_UNLIKELY(!talp_io_burst_takes(&own->burst, kind, time, bytes))
             : TALP_UNLIKELY(
                   !talp_io_file_is_current(is_metadata ? talp_io_file_of(target) : target))))
        return false;

    bool reads = kind == TALP_IO_READS;
    if (pace == TALP_IO_QUICKLY) {
        talp_span *slot = thread->ledger.slot;
        talp_span_close(own->span, now);
        own->span = NULL;
        own->uncharged_calls++;
        talp_span_add(&slot[TALP_SLOT_IO_CALLS], 1);
        if (!is_metadata)
            talp_span_add(&slot[reads ? TALP_SLOT_BYTES_READ : TALP_SLOT_BYTES_WRITTEN], bytes);
    }
    talp_io_lane *row = &own->rows[target % TALP_IO_ROWS];
    bool is_shared = own->shares_lane;
    talp_io_row_add(row, is_shared, TALP_IO_CALLS, 1);
    talp_io_row_add(row, is_shared, TALP_IO_TIME + TALP_IO_TICKS, time);
    if (is_metadata) {
        talp_io_row_add(row, is_shared, TALP_IO_METADATA_CALLS, 1);
        talp_io_row_add(row, is_shared, TALP_IO_METADATA_TIME + TALP_IO_TICKS, time);
    } else {
        talp_io_row_add(row, is_shared, reads ? TALP_IO_READ : TALP_IO_WRITTEN, bytes);
    }
    if (pace == TALP_IO_QUICKLY_BESIDE ||
        (TALP_UNLIKELY(thread != TALP_LOAD(talp_main_thread)) && !talp_thread_is_counted(thread)))
        talp_io_row_add(row, is_shared, TALP_IO_OTHER_TICKS, time);
    talp_sample_here(TALP_SAMPLE_IO, time);
    own->nested_calls = 0;
    atomic_signal_fence(memory_order_seq_cst);
    own->frame = NULL;
    return true;
}

TALP_HOT_INLINE void talp_io_paced_end(talp_io_pace pace, talp_io_frame *frame, talp_io_kind kind,
                                       int64_t bytes) {
    if (pace == TALP_IO_IN_FULL ||
        TALP_UNLIKELY(!talp_io_quick_end(pace, frame, frame->target, kind, bytes)))
        talp_io_end(frame, kind, bytes);
}

#endif
