#include "src/job/blocking.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "src/base/at_load.h"
#include "src/base/background.h"
#include "src/base/bounds.h"
#include "src/base/cpu_clock.h"
#include "src/base/exports.h"
#include "src/base/guard.h"
#include "src/base/libc_version.h"
#include "src/base/readable.h"
#include "src/base/shortcut.h"
#include "src/core/component.h"
#include "src/core/delegates.h"
#include "src/core/handle.h"
#include "src/core/state.h"
#include "src/core/stretch.h"
#include "src/job/bystander.h"
#include "src/job/saving/snapshots.h"
#include "src/job/signals/signals.h"
#include "src/sources/account/account.h"
#include "src/sources/resources/relatives.h"
#include "src/sources/sampling/here.h"

TALP_THREAD_LOCAL bool talp_poll_failed;
TALP_SET_AT_LOAD const talp_poll_hooks *talp_polls;

/* What a call waits for. */
typedef enum { NOTHING, CPU, TIME, EVENT, PROCESS, CHILD, THREAD } awaited;

typedef struct {
    talp_thread *thread; /* NULL if the call is not measured */
    talp_ticks began;
    bool follows_poll;
    bool may_delegate;
    bool only_waits; /* others may work for long without sleeping, as recv does while it copies */
} blocked_call;

/* The first thread may wait before it has made any measured call. */
static TALP_THREAD_LOCAL bool is_first_thread;

static TALP_SET_AT_LOAD _Atomic bool has_started_thread;

/* A briefer call has hardly slept, and is no reason to look for a snapshot. In ticks; 0
 * until a wait has ended while the clock ran. */
enum { BRIEF_NS = 20000, LOOK_PERIOD_NS = 1000000 };
static TALP_READ_MOSTLY _Atomic talp_ticks brief;
static TALP_THREAD_LOCAL talp_ticks last_look; /* at the process's descendants */

/* The calls with a clock came with glibc 2.30. */
static int absent(void) {
    return errno = ENOSYS;
}

__attribute__((constructor)) static void note_first_thread(void) {
    is_first_thread = talp_own_tid() == getpid();
}

static bool is_futex_wait(talp_word operation) {
    int command = (int)operation & FUTEX_CMD_MASK;
    return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
}

/* The calling thread's record, if its time is useful time so far. */
TALP_HOT_INLINE talp_thread *measured_thread(void) {
    talp_monitor_state state = TALP_ACQUIRE(talp_state);
    if (state != TALP_ON && state > TALP_STANDBY)
        return NULL;
    talp_thread *thread = talp_this_thread;
    if (!thread)
        return is_first_thread && !talp_is_observer ? &talp_first_thread : NULL;
    return talp_ledger_in_mpi(&thread->ledger) || thread->runtime_depth ? NULL : thread;
}

/* The pointer is the application's, and may be wrong. A call with a wrong time returns at once. */
static int64_t ns_until(talp_word address, struct timespec from) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): arguments pass through as words
    const struct timespec *time = (const struct timespec *)address;
    if (!talp_is_readable(address) || !talp_is_readable(address + sizeof *time - 1) ||
        time->tv_sec < from.tv_sec || time->tv_nsec < 0 || time->tv_nsec >= TALP_SECOND_NS)
        return 0;
    int64_t seconds = talp_min(time->tv_sec - from.tv_sec, 2);
    return talp_at_least_0(seconds * TALP_SECOND_NS + time->tv_nsec - from.tv_nsec);
}

/* How long a call sleeps, if that is less than a second; -1 if it is none of these. */
static int64_t sleep_ns(const char *call, const talp_word words[static 3]) {
    struct timespec from = {0};
    if (strcmp(call, "usleep") == 0)
        return (unsigned)words[0] * INT64_C(1000);
    if (strcmp(call, "nanosleep") == 0 || strcmp(call, "thrd_sleep") == 0)
        return ns_until(words[0], from);
    if (strcmp(call, "clock_nanosleep") == 0) {
        if (words[1] & TIMER_ABSTIME)
            clock_gettime((clockid_t)words[0], &from);
        return ns_until(words[2], from);
    }
    if (strcmp(call, "sleep") == 0)
        return (unsigned)words[0] ? TALP_SECOND_NS : 0;
    return strcmp(call, "pause") == 0 ? TALP_SECOND_NS : -1;
}

/* In site mode, while the process may yet turn out to be a short command. */
static TALP_COLD void before_early_wait(awaited what, const char *call, const talp_word *words) {
    if (what < TIME)
        return;
    int64_t ns = what == TIME ? TALP_GUARDED(sleep_ns, call, words) : -1;
    if (what == CHILD)
        talp_bystander_waits_for_child();
    else
        talp_bystander_waits(ns);
    if (TALP_LOAD(talp_snapshots_spare_thread))
        talp_snapshots_before_wait(ns >= TALP_SECOND_NS);
}

static bool is_taken(talp_word semaphore) {
    int value;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): arguments pass through as words
    return measured_thread() && sem_getvalue((sem_t *)semaphore, &value) == 0 && value <= 0;
}

TALP_HOT_INLINE bool is_unasked(void) {
    return TALP_LOAD(talp_state) == TALP_ASLEEP && !TALP_LOAD(talp_was_configured_at_load);
}

TALP_HOT_INLINE bool is_over(void) {
    talp_monitor_state state = TALP_ACQUIRE(talp_state);
    return state == TALP_OFF || state > TALP_ON;
}

static inline bool is_idle(void) {
    return is_over() || is_unasked();
}

/* If nothing has asked for talp, another thread may yet switch it on while the first waits for that
 * thread or sleeps. Such waits are noted, so that the other thread can stand for the first. */
#define IS_NOTED_EARLY(what) ((what) == THREAD || (what) == TIME)

static inline bool is_idle_for_early_waits(void) {
    return is_over() || (is_unasked() && !TALP_LOAD(has_started_thread));
}

/* The first function will do if no arguments can make the call such a wait. */
#define IDLE_TEST(what)                                                  \
    (__builtin_constant_p(IS_NOTED_EARLY(what)) && !IS_NOTED_EARLY(what) \
         ? is_idle                                                       \
         : is_idle_for_early_waits)

static talp_wait_kind kind_of(awaited what) {
    return what == THREAD ? TALP_WAIT_FOR_THREAD : TALP_WAIT_FOR_TIME;
}

static void before_thread_start(void) {
    if (!TALP_LOAD(has_started_thread)) {
        has_started_thread = true;
        talp_shortcuts_close();
    }
}

TALP_COMPONENT(blocking) = {.before_thread_start = before_thread_start};

/* The clock is set back after a stop of the process. */
static inline bool is_look_due(talp_ticks now) {
    return now < last_look || now - last_look >= LOOK_PERIOD_NS / BRIEF_NS * TALP_LOAD(brief) ||
           !TALP_LOAD(talp_clock.running);
}

static TALP_COLD talp_ticks look_at_descendants(void) {
    if (!TALP_LOAD(talp_is_bystander))
        talp_descendants_look();
    return last_look = talp_clock_now();
}

static __attribute__((noinline)) void begin(blocked_call *call, awaited what) {
    talp_thread *thread = measured_thread();
    call->thread = NULL;
    if (!thread || what == NOTHING || !talp_stretch_is_useful(thread) || talp_signals_in_handler())
        return;
    talp_handles_catch_up(thread);
    call->follows_poll =
        what <= TIME && talp_poll_failed && talp_polls && talp_polls->is_polling(thread);
    if (what == CPU && !call->follows_poll)
        return;
    if (what == TIME)
        talp_snapshots_need_thread();
    bool is_for_process = what == PROCESS || what == CHILD;
    talp_ticks now = talp_clock_now();
    if (is_for_process && TALP_UNLIKELY(is_look_due(now)))
        now = look_at_descendants();
    call->thread = thread;
    call->may_delegate = !call->follows_poll && !is_for_process && !thread->team;
    call->only_waits = what == TIME || what == THREAD;
    call->began = talp_stretch_close_at(thread, now, true);
    if (call->may_delegate)
        talp_wait_begin(thread, kind_of(what), call->began);
}

static __attribute__((noinline)) void end_in_full(const blocked_call *call) {
    talp_thread *thread = call->thread;
    /* A signal handler may have forked. */
    if (TALP_LOAD(talp_state) == TALP_FORKED)
        return;
    /* The clock has yet to start. */
    if (TALP_LOAD(talp_state) == TALP_ASLEEP) {
        talp_wait_end(thread, call->began);
        return;
    }
    talp_ticks blocked_since = call->began;
    if (call->follows_poll) {
        if (talp_polls->slept(thread, call->began, talp_stretch_close(thread, false)))
            blocked_since = INT64_MAX;
    } else {
        talp_ticks now = talp_clock_now();
        if (!TALP_LOAD(brief))
            TALP_STORE(brief, talp_ticks_of(BRIEF_NS, talp_clock_scale()));
        talp_ticks covered_until =
            call->may_delegate ? talp_wait_covered_until(thread, now, true) : 0;
        blocked_since = talp_max(blocked_since, covered_until);
        if (call->only_waits || covered_until)
            talp_account_note_wait(thread, blocked_since, now);
        talp_ticks ended = talp_stretch_close(thread, !covered_until);
        if (call->may_delegate)
            talp_wait_end(thread, ended);
        blocked_since = blocked_since < now ? blocked_since : INT64_MAX;
    }
    if (blocked_since != INT64_MAX && talp_thread_is_counted(thread))
        talp_sample_here(TALP_SAMPLE_BLOCKED, talp_clock_now() - blocked_since);
    talp_snapshot_if_due();
}

TALP_HOT_INLINE bool end_if_brief(const blocked_call *call) {
    talp_thread *thread = call->thread;
    talp_ticks now = talp_clock_now();
    talp_ticks length = now - call->began;
    if (length <= 0 || length >= TALP_LOAD(brief) || call->follows_poll ||
        now >= TALP_LOAD(thread->stretch_due) || TALP_LOAD(talp_state) == TALP_FORKED ||
        (call->may_delegate && !talp_wait_end_alone(thread, now)))
        return false;
    talp_stretch_close_at(thread, now, true);
    if (talp_thread_is_counted(thread))
        talp_sample_here(TALP_SAMPLE_BLOCKED, length);
    return true;
}

static __attribute__((noinline)) void end(const blocked_call *call) {
    if (call->thread && !end_if_brief(call))
        end_in_full(call);
}

static TALP_COLD void end_early_wait_in_full(void) {
    end_in_full(
        &(blocked_call){.thread = &talp_first_thread, .may_delegate = true, .only_waits = true});
}

TALP_HOT_INLINE void end_early_wait(bool was_in_wait) {
    if (TALP_LIKELY(TALP_LOAD(talp_state) == TALP_ASLEEP))
        talp_early_wait_end();
    else
        end_early_wait_in_full();
    talp_is_in_wait = was_in_wait;
}

/* Several functions, so that a call that is only forwarded needs no stack frame. */
#define WRAPPER(wrapper, name, count, what)                                                        \
    static talp_shortcut shortcut_##name;                                                          \
    static __attribute__((noinline)) talp_word watched_##name(TALP_PARAMETERS_##count) {           \
        awaited kind = what;                                                                       \
        if (TALP_UNLIKELY(TALP_LOAD(talp_is_bystander) || TALP_LOAD(talp_snapshots_spare_thread))) \
            before_early_wait(kind, #name, (talp_word[7]){TALP_WORDS_##count});                    \
        blocked_call call;                                                                         \
        begin(&call, kind);                                                                        \
        bool was_in_wait = talp_is_in_wait;                                                        \
        talp_is_in_wait = true;                                                                    \
        talp_word result = TALP_FORWARD(TALP_LOAD(shortcut_##name.next), count);                   \
        end(&call);                                                                                \
        talp_is_in_wait = was_in_wait;                                                             \
        return result;                                                                             \
    }                                                                                              \
    static __attribute__((noinline)) talp_word early_##name(TALP_PARAMETERS_##count) {             \
        talp_early_wait_begin(kind_of(what));                                                      \
        bool was_in_wait = talp_is_in_wait;                                                        \
        talp_is_in_wait = true;                                                                    \
        talp_word result = TALP_FORWARD(TALP_LOAD(shortcut_##name.next), count);                   \
        end_early_wait(was_in_wait);                                                               \
        return result;                                                                             \
    }                                                                                              \
    TALP_HOT_INLINE talp_word choose_##name(TALP_PARAMETERS_##count) {                             \
        awaited kind = what;                                                                       \
        bool is_early = is_unasked();                                                              \
        if (kind == NOTHING || (is_early && !IS_NOTED_EARLY(kind)) || !measured_thread() ||        \
            talp_is_guarded())                                                                     \
            return TALP_FORWARD(TALP_LOAD(shortcut_##name.next), count);                           \
        return is_early && IS_NOTED_EARLY(kind) ? early_##name(TALP_WORDS_##count)                 \
                                                : watched_##name(TALP_WORDS_##count);              \
    }                                                                                              \
    static TALP_COLD talp_word first_##name(TALP_PARAMETERS_##count) {                             \
        if (!TALP_LOAD(shortcut_##name.next))                                                      \
            talp_find_next_call(&shortcut_##name.next, #name, absent);                             \
        if (IDLE_TEST(what)())                                                                     \
            talp_shortcut_open(&shortcut_##name, IDLE_TEST(what));                                 \
        return choose_##name(TALP_WORDS_##count);                                                  \
    }                                                                                              \
    static __attribute__((noinline)) talp_word checked_##name(TALP_PARAMETERS_##count) {           \
        if (TALP_UNLIKELY(!TALP_LOAD(shortcut_##name.next) || IDLE_TEST(what)()))                  \
            return first_##name(TALP_WORDS_##count);                                               \
        return choose_##name(TALP_WORDS_##count);                                                  \
    }                                                                                              \
    talp_word wrapper(TALP_PARAMETERS_##count) {                                                   \
        void *to = TALP_LOAD(shortcut_##name.to);                                                  \
        return to ? TALP_FORWARD(to, count) : checked_##name(TALP_WORDS_##count);                  \
    }

#define CALL(name, count, what)                                                         \
    TALP_EXPORT talp_word talp_blocking_##name(TALP_PARAMETERS_##count) __asm__(#name); \
    WRAPPER(talp_blocking_##name, name, count, what)

#define VERSIONED_CALL(name, version, count, what)                        \
    TALP_EXPORT_VERSION(name, version);                                   \
    TALP_EXPORT talp_word talp_versioned_##name(TALP_PARAMETERS_##count); \
    WRAPPER(talp_versioned_##name, name, count, what)

/* A caller without this version has the older kind of condition variable, and must pass us by. */
#ifdef __x86_64__
#define CONDITIONS "GLIBC_2.3.2"
#else
#define CONDITIONS TALP_FIRST_GLIBC
#endif

#include "src/job/blocking.def"
