#include "src/sources/trace/recorder.h"

#include <errno.h>

#include "output/descriptor.h"
#include "output/reader_note.h"
#include "src/base/background.h"
#include "src/base/log.h"
#include "src/core/component.h"
#include "src/core/listener.h"
#include "src/core/path.h"
#include "src/core/settings.h"
#include "src/core/stack.h"
#include "src/core/world.h"
#include "src/process/role.h"
#include "src/sources/trace/files.h"
#include "src/sources/trace/windows.h"

/* MPI_Abort leaves the other ranks twice this long before the launcher may kill them. */
enum { FLUSH_EVERY_NS = TALP_SECOND_NS / 4, MAX_POLL_GAP_NS = 100000 };

/* All under the buffer's lock. */
static struct {
    int64_t calls; /* 0 if there is no run */
    talp_trace_kind kind;
    unsigned function;
    unsigned site;
    talp_ticks start;
    talp_ticks end;
    talp_ticks inside;
} polls;
static talp_ticks max_poll_gap;
static bool is_named[TALP_TRACE_MAX_FUNCTIONS];
static const talp_path *last_named_path;
static bool has_begun;

/* Of a thread other than the followed one, since its last record. */
static TALP_THREAD_LOCAL talp_ticks unrecorded_time;

TALP_HOT_INLINE void put_timed(talp_trace_kind kind, talp_ticks start, talp_ticks end,
                               uint64_t second, uint64_t third, uint64_t fourth, uint64_t fifth) {
    unsigned char *at = talp_trace_reserve(TALP_TRACE_MAX_RECORD);
    uint64_t gap = start > talp_trace.last ? (uint64_t)(start - talp_trace.last) : 0;
    at = talp_trace_encode(at, kind, TALP_TRACE_BLOCKING,
                           TALP_TRACE_NUMBERS(gap, second, third, fourth, fifth), 0);
    talp_trace.last += (talp_ticks)gap + (end > start ? end - start : 0);
    talp_trace_commit(at);
}

static uint64_t duration_of(talp_ticks start, talp_ticks end) {
    return end > start ? (uint64_t)(end - start) : 0;
}

static void put_polls(void) {
    uint64_t calls = (uint64_t)polls.calls;
    polls.calls = 0;
    talp_windows_mark(polls.site);
    put_timed(polls.kind, polls.start, polls.end, duration_of(polls.start, polls.end),
              polls.function, (uint64_t)polls.inside, calls);
}

static inline void end_polls(void) {
    if (polls.calls)
        put_polls();
}

void talp_trace_end_polls(void) {
    end_polls();
}

void talp_trace_resume(talp_ticks now) {
    polls.calls = 0;
    talp_trace.last = now;
}

void talp_trace_prepare_recorder(void) {
    max_poll_gap = (talp_ticks)(MAX_POLL_GAP_NS / talp_clock_ns_per_tick());
}

static inline void name_function(const talp_traced_call *call) {
    if (call->name && TALP_UNLIKELY(!is_named[call->function])) {
        talp_trace_put_name(TALP_TRACE_FUNCTION, call->function, call->name);
        is_named[call->function] = true;
    }
}

static inline bool is_main(const talp_thread *thread) {
    return thread == TALP_LOAD(talp_main_thread);
}

static inline bool is_followed(const talp_thread *thread) {
    return TALP_LIKELY(thread == talp_followed_thread());
}

static void put_thread_call(const talp_traced_call *call) {
    uint64_t thread =
        2 * (uint64_t)TALP_LOAD(call->thread->tid) + talp_thread_is_counted(call->thread);
    talp_trace_put(
        TALP_TRACE_THREAD_CALL, TALP_TRACE_BLOCKING, 0,
        TALP_TRACE_NUMBERS(talp_trace_from_signed((uint64_t)(call->start - talp_trace.last)),
                           duration_of(call->start, call->end), call->function, thread,
                           (uint64_t)unrecorded_time));
    unrecorded_time = 0;
}

void talp_trace_call(const talp_traced_call *call, talp_trace_kind kind) {
    name_function(call);
    end_polls();
    uint64_t duration = duration_of(call->start, call->end);
    talp_windows_mark(is_followed(call->thread) ? call->site : 0);
    if (!is_followed(call->thread))
        put_thread_call(call);
    else if (TALP_LIKELY(kind == TALP_TRACE_CALL)) /* as a constant, it unrolls the encoder */
        put_timed(TALP_TRACE_CALL, call->start, call->end, duration, call->function, 0, 0);
    else
        put_timed(kind, call->start, call->end, duration, call->function, 0, 0);
}

/* Whether the call needs no record of its own. */
static inline bool absorb(const talp_traced_call *call, talp_trace_kind kind) {
    talp_ticks duration = (talp_ticks)duration_of(call->start, call->end);
    if (!is_followed(call->thread)) {
        unrecorded_time += duration;
        return true;
    }
    if (!polls.calls || polls.kind != kind || call->start - polls.end > max_poll_gap)
        return false;
    polls.end = call->end;
    polls.inside += duration;
    polls.calls++;
    return true;
}

void talp_trace_poll(const talp_traced_call *call, talp_trace_kind kind) {
    if (absorb(call, kind))
        return;
    name_function(call);
    end_polls();
    polls.kind = kind;
    polls.function = call->function;
    polls.site = call->site;
    polls.start = call->start;
    polls.end = call->end;
    polls.inside = (talp_ticks)duration_of(call->start, call->end);
    atomic_signal_fence(memory_order_release);
    polls.calls = 1;
}

void talp_trace_local_call(const talp_traced_call *call) {
    if (!absorb(call, TALP_TRACE_POLLS))
        talp_trace_call(call, TALP_TRACE_CALL);
}

static void put_region(talp_trace_kind kind, const talp_path *path, talp_ticks now) {
    while (last_named_path->index < path->index) {
        last_named_path = TALP_ACQUIRE(last_named_path->next);
        talp_trace_put_name(TALP_TRACE_PATH, (uint64_t)last_named_path->parent->index + 1,
                            talp_region_name(last_named_path->region));
    }
    end_polls();
    put_timed(kind, now, now, (uint64_t)path->index + 1, 0, 0, 0);
}

/* A region inside a callback of MPI's would come before the call that holds it. */
static void record_region(const talp_thread *thread, talp_trace_kind kind, const talp_path *path) {
    if (!TALP_LOAD(talp_tracing) || !is_main(thread) || talp_ledger_in_mpi(&thread->ledger) ||
        !talp_trace_lock())
        return;
    put_region(kind, path, talp_clock_now());
    talp_trace_unlock();
}

static void region_begin(talp_thread *thread, const talp_path *path, bool resumed) {
    (void)resumed;
    record_region(thread, TALP_TRACE_ENTER, path);
}

static void region_end(talp_thread *thread, const talp_path *path) {
    record_region(thread, TALP_TRACE_LEAVE, path);
}

/* SIGKILL gives no notice. While nothing happens, empty chunks at growing intervals show that the
 * process was still alive. */
static void flush_regularly(void) {
    enum { QUIET_SHARE = 16 };
    for (int64_t round = 0, flushed = 0; talp_background_goes_on() && TALP_LOAD(talp_tracing);
         round++) {
        talp_sleep_until(talp_monotonic_ns() + FLUSH_EVERY_NS);
        if (!talp_trace_lock())
            return;
        end_polls();
        if (TALP_LOAD(talp_trace.used) || (round - flushed) * QUIET_SHARE >= round) {
            talp_trace_flush(TALP_TRACE_GOES_ON);
            flushed = round;
        }
        talp_trace_unlock();
    }
}

static void begin_records(void) {
    memset(is_named, 0, sizeof is_named);
    polls.calls = 0;
    talp_trace_prepare_recorder();
    talp_windows_begin_with_trace();
    last_named_path = &talp_root_path;
    const talp_thread *thread = talp_this_thread;
    if (thread && is_main(thread) && thread->depth)
        put_region(TALP_TRACE_ENTER, talp_stack_path(thread), talp_trace.last);
}

/* When Global begins: with the monitor, and again at the end of MPI_Init. */
static void begin(bool opens_file) {
    static talp_listener listener = {.region_begin = region_begin, .region_end = region_end};
    bool has_mpi = TALP_LOAD(talp_world.rank) >= 0;
    if (!talp_settings.trace_dir || (!has_mpi && talp_role_is_helper()) || !talp_trace_lock())
        return;
    has_begun = talp_trace_begin();
    if (has_begun)
        begin_records();
    if (has_begun && opens_file)
        talp_trace_flush(TALP_TRACE_GOES_ON);
    talp_trace_unlock();
    if (!has_begun)
        talp_warn_job("no trace is recorded, for lack of memory");
    else
        talp_listen(&listener);
    if (has_mpi && TALP_LOAD(talp_tracing) &&
        talp_background_start_sharing("talp-trace", flush_regularly))
        talp_warn_job("cannot start a thread, so SIGKILL would lose the end of the trace");
}

static void start(void) {
    begin(false);
}

static void mpi_begin(void) {
    begin(true);
}

/* A launcher or a script that inherited the flags has nothing to record, and leaves no file. */
static void end(talp_trace_ending ending, talp_saved_state state) {
    if (!talp_trace_file_exists() && !TALP_LOAD(talp_trace.used))
        TALP_STORE(talp_tracing, false);
    talp_trace_flush(ending);
    talp_trace_files_close(state);
}

static void close_trace(void) {
    if (!has_begun)
        return;
    if (TALP_LOAD(talp_trace.owner) == &talp_trace_self)
        talp_trace_cut_short();
    else if (!talp_trace_lock())
        return;
    end_polls();
    bool was_open = talp_trace_file_exists();
    end(TALP_TRACE_FINISHED, TALP_SAVED_UNMERGED);
    talp_trace_unlock();
    if (was_open && TALP_LOAD(talp_world.rank) <= 0)
        talp_note("the trace is in %s" TALP_HOW_TO_READ, talp_trace_folder());
}

static void before_save(talp_saved_state reason, bool may_go_on) {
    bool interrupts_record = TALP_LOAD(talp_trace.owner) == &talp_trace_self;
    if (!has_begun || reason == TALP_SAVED_UNMERGED || (interrupts_record && may_go_on))
        return;
    for (int naps = 0; !interrupts_record && !talp_trace_try_lock();)
        if (!talp_nap(&naps))
            return;
    /* The half-made record may have moved the time that gaps count from; a new chunk restates it.
     */
    if (interrupts_record && talp_trace.has_missed_records)
        talp_trace_cut_short();
    else if (interrupts_record)
        talp_trace_flush(TALP_TRACE_GOES_ON);
    end_polls();
    if (!may_go_on)
        end(TALP_TRACE_INTERRUPTED, reason);
    else if (talp_trace_file_exists())
        talp_trace_flush(TALP_TRACE_GOES_ON);
    if (!interrupts_record)
        TALP_RELEASE(talp_trace.owner, NULL);
}

TALP_COMPONENT(trace_component) = {
    .start = start,
    .mpi_begin = mpi_begin,
    .before_save = before_save,
    .close = close_trace,
};
