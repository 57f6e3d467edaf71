#include "src/sources/io/calls.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/base/background.h"
#include "src/base/bounds.h"
#include "src/base/cpu_clock.h"
#include "src/base/guard.h"
#include "src/base/shortcut.h"
#include "src/core/listener.h"
#include "src/core/state.h"
#include "src/core/stretch.h"
#include "src/core/timed_part.h"
#include "src/sources/io/paths.h"
#include "src/sources/io/quick_calls.h"
#include "src/sources/sampling/here.h"

/* Asking the kernel about a descriptor or a path takes 2 to 15 µs. A thread does it at every call
 * while calls are rare, and otherwise once in a period, which bounds the share of its time. */
enum { CHECK_PERIOD_MS = 4, CHECKS_SAVED_UP = 64 };

/* A frame that longjmp has left may stay intact. So many calls within one show that. It takes more
 * if they interrupt the booking itself, which cannot be given up safely. */
enum { MOST_NESTED_CALLS = 8, MOST_CALLS_WITHIN_BOOKING = 4096, DEEPEST_NESTING_BYTES = 1 << 20 };

enum { NS_PER_MS = 1000000, LONG_CALLS_A_MS = 32 };

TALP_READ_MOSTLY _Atomic bool talp_io_is_watched;

TALP_THREAD_LOCAL talp_io_thread talp_io_own;
#define own talp_io_own

static int first_tid;
static _Atomic int64_t millisecond[TALP_IO_UNITS] = {[TALP_IO_NS] = NS_PER_MS};
static _Atomic int64_t off_cpu;

/* Of the first thread, before the monitor started. */
static struct { _Atomic int64_t ns, off_cpu, calls, bytes[2]; } early;

static TALP_COLD void choose_lane(void) {
    static _Atomic uint64_t other_threads;
    int tid = talp_own_tid();
    uint64_t turn = tid == first_tid ? 0 : 1 + atomic_fetch_add(&other_threads, 1);
    uint64_t lane =
        turn < TALP_IO_OWN_LANES ? turn : TALP_IO_OWN_LANES + turn % TALP_IO_SHARED_LANES;
    atomic_fetch_or(&talp_io_taken_lanes, 1U << lane);
    own.shares_lane = lane >= TALP_IO_OWN_LANES;
    own.rows = talp_io_lanes[lane];
}

static bool is_first_thread(void) {
    return own.rows == talp_io_lanes[0];
}

static void add_to(talp_io_file file, talp_io_amount which, int64_t amount) {
    talp_io_row_add(&own.rows[file % TALP_IO_ROWS], own.shares_lane, which, amount);
}

void talp_io_watch(void) {
    first_tid = getpid();
    /* Now, or a child of vfork might choose it for us. */
    choose_lane();
    TALP_RELEASE(talp_io_is_watched, true);
    talp_shortcuts_close();
}

static void drop_call(void) {
    talp_span *span = own.span;
    own.span = NULL;
    own.is_forwarded = false;
    own.nested_calls = 0;
    own.is_checked = own.reads_cpu = false;
    own.burst.sample_time = 0;
    if (span && talp_span_is_open(span))
        talp_span_close(span, own.began);
    atomic_signal_fence(memory_order_seq_cst);
    own.frame = NULL;
}

void talp_io_end_quick_calls(void) {
    own.quick_until = own.paths_quick_until = 0;
}

void talp_io_abandon(void) {
    talp_io_end_quick_calls();
    if (own.frame)
        drop_call();
}

static bool is_on_signal_stack(void) {
    stack_t stack = {0};
    return syscall(SYS_sigaltstack, NULL, &stack) == 0 && (stack.ss_flags & SS_ONSTACK);
}

/* A call made within another, as by a signal handler or by another tool's wrapper, finds that
 * one's frame above its own, and intact. Otherwise that call was left by longjmp or cancellation.
 */
static TALP_COLD __attribute__((no_sanitize("address"))) bool
is_nested(const talp_io_frame *inner) {
    const talp_io_frame *outer = own.frame;
#ifdef __SANITIZE_ADDRESS__
    bool is_below = inner != outer; /* it may move frames to the heap */
#else
    bool is_below = (uintptr_t)outer - (uintptr_t)inner - 1 < DEEPEST_NESTING_BYTES;
#endif
    bool is_within = is_below ? outer->seal == talp_io_seal_of(outer) : is_on_signal_stack();
    if (is_within &&
        ++own.nested_calls <= (own.is_forwarded ? MOST_NESTED_CALLS : MOST_CALLS_WITHIN_BOOKING))
        return true;
    drop_call();
    return false;
}

TALP_HOT_INLINE bool claim(talp_io_frame *frame) {
    talp_thread *thread = talp_this_thread;
    talp_monitor_state state = TALP_ACQUIRE(talp_state);
    if ((thread && talp_ledger_in_mpi(&thread->ledger)) || state == TALP_OFF ||
        state == TALP_FORKED || talp_is_observer || talp_is_guarded() ||
        (TALP_UNLIKELY(own.frame) && is_nested(frame)))
        return false;
    frame->seal = talp_io_seal_of(frame);
    frame->unchecked = -1;
    frame->is_wait = false;
    talp_io_end_quick_calls();
    atomic_signal_fence(memory_order_seq_cst);
    own.frame = frame;
    atomic_signal_fence(memory_order_seq_cst);
    if (TALP_UNLIKELY(!own.rows))
        choose_lane();
    bool clock_runs = TALP_LOAD(talp_clock.running) && state != TALP_ASLEEP;
    own.unit = clock_runs ? TALP_IO_TICKS : TALP_IO_NS;
    /* The first thread has a record before any event has handed it over. */
    if (TALP_UNLIKELY(!thread) && is_first_thread() && TALP_ACQUIRE(talp_threads))
        thread = &talp_first_thread;
    own.thread = clock_runs && thread && talp_part_may_begin(thread, TALP_PART_IO) ? thread : NULL;
    return true;
}

TALP_HOT_INLINE int64_t read_clock(void) {
    return TALP_LIKELY(own.thread)     ? talp_stretch_end(own.thread)
           : own.unit == TALP_IO_TICKS ? talp_clock_now()
                                       : talp_monotonic_ns();
}

static bool is_of_other_thread(void) {
    const talp_thread *thread = own.thread ? own.thread : talp_this_thread;
    return own.unit == TALP_IO_TICKS && !(thread && talp_thread_is_counted(thread));
}

static bool is_early(void) {
    return is_first_thread() && own.unit == TALP_IO_NS && TALP_LOAD(talp_state) == TALP_ASLEEP;
}

TALP_HOT_INLINE void start(int64_t now, bool may_be_long) {
    own.began = now;
    own.reads_cpu = TALP_UNLIKELY(may_be_long) && (is_of_other_thread() || is_early());
    if (own.reads_cpu) {
        own.cpu = talp_thread_cpu_ns(0);
        own.cpu_read_at = now;
    }
    talp_thread *thread = own.thread;
    if (TALP_LIKELY(thread)) {
        if (TALP_UNLIKELY(thread->team) && !TALP_LOAD(talp_sums_source_slots))
            talp_sum_source_slots();
        talp_thread_widen(thread);
        own.span = &thread->ledger.slot[thread->team ? TALP_SLOT_IO_IN_TEAM : TALP_SLOT_IO_SERIAL];
        talp_span_open(own.span, now);
    }
    atomic_signal_fence(memory_order_seq_cst);
    own.is_forwarded = true;
}

TALP_HOT_INLINE int64_t one_millisecond(void) {
    if (TALP_UNLIKELY(!TALP_LOAD(millisecond[own.unit])))
        TALP_STORE(millisecond[own.unit],
                   (int64_t)((talp_int128)NS_PER_MS * TALP_SCALE_ONE / talp_clock_scale()));
    return TALP_LOAD(millisecond[own.unit]);
}

static TALP_COLD void pay_for_check(int64_t *due, int64_t now) {
    int64_t period = CHECK_PERIOD_MS * one_millisecond();
    int64_t earliest = now - CHECKS_SAVED_UP * period;
    if (now >= *due)
        *due = (*due && *due > earliest ? *due : earliest) + period;
}

bool talp_io_begin_on(talp_io_frame *frame, int descriptor, bool may_presume) {
    if (!claim(frame))
        return false;
    int64_t now = read_clock();
    talp_io_target target = talp_io_cached_target(descriptor);
    bool is_checked =
        now >= own.check_due[own.unit] ||
        (target != TALP_IO_NO_TARGET && !talp_io_file_is_current(talp_io_file_of(target)));
    if (TALP_UNLIKELY(is_checked)) {
        pay_for_check(&own.check_due[own.unit], now);
        if (target != TALP_IO_NO_TARGET || !talp_io_is_still_no_file(descriptor))
            target = talp_io_learn_target(descriptor);
        now = read_clock();
    } else {
        frame->unchecked = descriptor;
        if ((target & TALP_IO_PRESUMED) && !may_presume) {
            target = talp_io_verify(descriptor, target);
            now = read_clock();
        }
    }
    frame->target = target;
    if (target == TALP_IO_NO_TARGET) {
        bool is_followed = own.thread != NULL;
        frame->is_wait = true;
        frame->waits_since = now;
        frame->was_in_wait = talp_is_in_wait;
        talp_is_in_wait |= is_followed;
        drop_call();
        return is_followed;
    }
    start(now, is_checked || own.last_was_long);
    return true;
}

bool talp_io_begin_close(talp_io_frame *frame, int descriptor) {
    talp_io_target target = talp_io_cached_target(descriptor);
    bool is_booked = target != TALP_IO_UNKNOWN_TARGET && target != TALP_IO_NO_TARGET &&
                     talp_io_begin_on(frame, descriptor, true);
    if (is_booked && talp_io_burst_wants_close(&own.burst, frame->target))
        frame->target = talp_io_burst_name_close(&own.burst, descriptor);
    frame->unchecked = -1;
    /* Before the call, after which another thread may get the number. */
    talp_io_forget_targets((unsigned)descriptor, (unsigned)descriptor);
    return is_booked;
}

bool talp_io_begin(talp_io_frame *frame) {
    if (!claim(frame))
        return false;
    frame->target = TALP_IO_NO_TARGET;
    int64_t now = read_clock();
    own.is_checked = now >= own.path_check_due[own.unit];
    if (own.is_checked)
        pay_for_check(&own.path_check_due[own.unit], now);
    if (own.is_checked && own.unit == TALP_IO_TICKS)
        talp_io_burst_review(&own.burst, now, one_millisecond());
    start(now, own.is_checked || own.last_was_long);
    return true;
}

talp_io_target talp_io_target_in_call(int descriptor) {
    talp_io_target target = talp_io_cached_target(descriptor);
    if (own.is_checked || read_clock() - own.began > one_millisecond() ||
        (target != TALP_IO_NO_TARGET && !talp_io_file_is_current(talp_io_file_of(target))))
        return talp_io_learn_target(descriptor);
    if (target == TALP_IO_OTHER_FILES)
        return talp_io_burst_name_late(&own.burst, descriptor);
    return target & TALP_IO_PRESUMED ? talp_io_verify(descriptor, target) : target;
}

TALP_HOT_INLINE void add_bytes(talp_io_file file, talp_io_kind kind, int64_t bytes) {
    bool reads = kind == TALP_IO_READS;
    add_to(file, reads ? TALP_IO_READ : TALP_IO_WRITTEN, bytes);
    if (TALP_LIKELY(own.thread))
        talp_span_add(
            &own.thread->ledger.slot[reads ? TALP_SLOT_BYTES_READ : TALP_SLOT_BYTES_WRITTEN],
            bytes);
    else if (is_early())
        TALP_ADD(early.bytes[kind], bytes);
}

void talp_io_add_bytes(const talp_io_frame *frame, talp_io_target target, talp_io_kind kind,
                       int64_t bytes) {
    if (own.frame == frame && target != TALP_IO_NO_TARGET && bytes > 0)
        add_bytes(target, kind, bytes);
}

static int64_t in_ns(int64_t time) {
    return (int64_t)((talp_int128)time * NS_PER_MS / one_millisecond());
}

/* In nanoseconds, for the call of this length that is ending. One that is long unexpectedly gets
 * what the thread has missed since its last reading, which is no older than the last check. */
static int64_t time_off_cpu(int64_t time) {
    if (own.cpu <= 0 || (!own.reads_cpu && time <= one_millisecond()))
        return 0;
    int64_t cpu = talp_thread_cpu_ns(0);
    int64_t missed = in_ns(own.began + time - own.cpu_read_at) - (cpu - own.cpu);
    own.cpu = cpu;
    own.cpu_read_at = own.began + time;
    return talp_min(talp_at_least_0(missed), in_ns(time));
}

/* For a call that is not in the ledger of a counted thread. */
static void add_background(talp_io_file file, int64_t time) {
    if (is_early()) {
        TALP_ADD(early.ns, time);
        TALP_ADD(early.off_cpu, time_off_cpu(time));
        TALP_ADD(early.calls, 1);
    } else if (!is_of_other_thread()) {
        add_to(file, TALP_IO_UNBOOKED_TIME + own.unit, time);
    } else {
        add_to(file, TALP_IO_OTHER_TICKS, time);
        int64_t waited = time_off_cpu(time);
        if (waited)
            atomic_fetch_add_explicit(&off_cpu, waited, memory_order_relaxed);
    }
}

/* A short call has only copied its data. */
static void end_wait(const talp_io_frame *frame) {
    talp_thread *thread = own.thread;
    talp_ticks time = thread ? talp_stretch_end(thread) - frame->waits_since : 0;
    talp_is_in_wait = frame->was_in_wait;
    if (thread && time > one_millisecond() / LONG_CALLS_A_MS)
        talp_sample_here(TALP_SAMPLE_BLOCKED, time);
}

/* A thread that is not counted reads its CPU time in the call after a long one. */
static talp_ticks quick_limit(const talp_thread *thread, talp_ticks ms) {
    if (thread && talp_thread_is_counted(thread))
        return ms;
    bool is_steady = thread || (!talp_this_thread && !is_first_thread());
    return is_steady && own.unit == TALP_IO_TICKS && !own.last_was_long ? ms / LONG_CALLS_A_MS : 0;
}

void talp_io_end(talp_io_frame *frame, talp_io_kind kind, int64_t bytes) {
    own.is_forwarded = false;
    atomic_signal_fence(memory_order_seq_cst);
    if (TALP_UNLIKELY(frame->is_wait))
        end_wait(frame);
    /* Another call has taken this one for abandoned. */
    if (TALP_UNLIKELY(own.frame != frame))
        return;
    talp_io_file file = frame->target;
    int64_t time = file == TALP_IO_NO_TARGET ? 0 : read_clock() - own.began;
    int64_t ms = one_millisecond();
    own.last_was_long = time > ms / LONG_CALLS_A_MS;
    if (TALP_UNLIKELY(time > ms) && frame->unchecked >= 0)
        file = talp_io_learn_target(frame->unchecked);
    else if ((file & TALP_IO_PRESUMED) && own.last_was_long && frame->unchecked >= 0)
        file = talp_io_verify(frame->unchecked, file);
    else if (file != TALP_IO_NO_TARGET && !talp_io_file_is_current(talp_io_file_of(file)))
        file = frame->unchecked >= 0 ? talp_io_learn_target(frame->unchecked) : TALP_IO_OTHER_FILES;
    else if (file == TALP_IO_OTHER_FILES && frame->unchecked >= 0)
        file = talp_io_burst_name_late(&own.burst, frame->unchecked);
    talp_thread *thread = own.thread;
    bool is_counted = thread && talp_thread_is_counted(thread);
    talp_io_burst_note_named(&own.burst, file, kind, bytes, is_counted);
    if (TALP_UNLIKELY(file == TALP_IO_NO_TARGET)) {
        drop_call();
        return;
    }

    add_to(file, TALP_IO_CALLS, 1);
    add_to(file, TALP_IO_TIME + own.unit, time);
    if (kind == TALP_IO_SYNCS) {
        add_to(file, TALP_IO_SYNC_TIME + own.unit, time);
    } else if (talp_io_is_metadata(kind)) {
        add_to(file, TALP_IO_METADATA_CALLS, 1);
        add_to(file, TALP_IO_METADATA_TIME + own.unit, time);
    } else if (bytes > 0) {
        add_bytes(file, kind, bytes);
    }
    talp_span *span = own.span;
    own.span = NULL;
    if (TALP_LIKELY(span)) {
        talp_span_close(span, own.began + time);
        talp_span_add(&thread->ledger.slot[TALP_SLOT_IO_CALLS], 1);
        talp_own_cost_add_brief(&thread->own_cost, own.uncharged_calls + 1);
        own.uncharged_calls = 0;
    }
    if (TALP_UNLIKELY(!is_counted))
        add_background(file, time);
    if (TALP_LIKELY(own.unit == TALP_IO_TICKS))
        talp_sample_here(TALP_SAMPLE_IO, time);
    own.quick_below = quick_limit(thread, ms);
    own.burst.short_below = ms / LONG_CALLS_A_MS;
    if (own.quick_below) {
        own.quick_until = own.check_due[TALP_IO_TICKS];
        own.paths_quick_until = own.path_check_due[TALP_IO_TICKS];
    }
    own.is_checked = own.reads_cpu = false;
    own.nested_calls = 0;
    atomic_signal_fence(memory_order_seq_cst);
    own.frame = NULL;
}

void talp_io_book_early_calls(void) {
    talp_span *slot = talp_first_thread.ledger.slot;
    talp_scale scale = talp_clock_scale();
    talp_ticks time = talp_ticks_of(TALP_LOAD(early.ns), scale);
    talp_ticks waited = talp_ticks_of(TALP_LOAD(early.off_cpu), scale);
    talp_span_add(&slot[TALP_SLOT_IO_SERIAL], time);
    /* The thread's first stretch reaches back to the load, and is charged with these calls too. */
    talp_charge(NULL, TALP_CHARGE_BLOCKED, -waited);
    talp_charge(NULL, TALP_CHARGE_SYSTEM, waited - time);
    talp_span_add(&slot[TALP_SLOT_IO_CALLS], TALP_LOAD(early.calls));
    talp_span_add(&slot[TALP_SLOT_BYTES_READ], TALP_LOAD(early.bytes[TALP_IO_READS]));
    talp_span_add(&slot[TALP_SLOT_BYTES_WRITTEN], TALP_LOAD(early.bytes[TALP_IO_WRITES]));
}

int64_t talp_io_other_threads_off_cpu(void) {
    return TALP_LOAD(off_cpu);
}
