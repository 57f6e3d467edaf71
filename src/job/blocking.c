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
    if (what < TIME || talp_is_guarded())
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

/* If nothing has asked for talp, another thread may yet switch it on while this one waits for that
 * thread or sleeps. Such a wait takes far longer than noting it. */
TALP_HOT_INLINE bool is_watched(awaited what) {
    return what == THREAD || what == TIME ||
           (what != NOTHING &&
            (TALP_LOAD(talp_state) != TALP_ASLEEP || TALP_LOAD(talp_was_configured_at_load)));
}

static void begin(blocked_call *call, awaited what) {
    talp_thread *thread = measured_thread();
    call->thread = NULL;
    if (!thread || !is_watched(what) || talp_is_guarded() || !talp_stretch_is_useful(thread) ||
        talp_signals_in_handler())
        return;
    talp_handles_catch_up(thread);
    call->follows_poll =
        what <= TIME && talp_poll_failed && talp_polls && talp_polls->is_polling(thread);
    if (what == CPU && !call->follows_poll)
        return;
    if (what == TIME)
        talp_snapshots_need_thread();
    bool is_for_process = what == PROCESS || what == CHILD;
    if (is_for_process && !TALP_LOAD(talp_is_bystander))
        talp_descendants_look();
    call->thread = thread;
    call->may_delegate = !call->follows_poll && !is_for_process && !thread->team;
    call->only_waits = what == TIME || what == THREAD;
    call->began = talp_stretch_close(thread, true);
    if (call->may_delegate)
        talp_wait_begin(thread, what == THREAD ? TALP_WAIT_FOR_THREAD : TALP_WAIT_FOR_TIME,
                        call->began);
}

static void end(const blocked_call *call) {
    talp_thread *thread = call->thread;
    /* A signal handler may have forked. */
    if (!thread || TALP_LOAD(talp_state) == TALP_FORKED)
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

/* Several functions, so that a call that is only forwarded needs no stack frame. */
#define WRAPPER(wrapper, name, count, what)                                              \
    static _Atomic(void *) next_##name;                                                  \
    static __attribute__((noinline)) talp_word watched_##name(TALP_PARAMETERS_##count) { \
        void *next = TALP_LOAD(next_##name);                                             \
        next = next ? next : talp_find_next_call(&next_##name, #name, absent);           \
        blocked_call call;                                                               \
        if (TALP_LOAD(talp_is_bystander) || TALP_LOAD(talp_snapshots_spare_thread))      \
            before_early_wait(what, #name, (talp_word[7]){TALP_WORDS_##count});          \
        begin(&call, what);                                                              \
        bool was_in_wait = talp_is_in_wait;                                              \
        talp_is_in_wait = true;                                                          \
        talp_word result = TALP_FORWARD(next, count);                                    \
        end(&call);                                                                      \
        talp_is_in_wait = was_in_wait;                                                   \
        return result;                                                                   \
    }                                                                                    \
    talp_word wrapper(TALP_PARAMETERS_##count) {                                         \
        void *next = TALP_LOAD(next_##name);                                             \
        if (next && (!is_watched(what) || !measured_thread()))                           \
            return TALP_FORWARD(next, count);                                            \
        return watched_##name(TALP_WORDS_##count);                                       \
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
