/* The back end for libgomp, which has no OMPT: it stands in for the calls that GCC emits. When
 * libomp serves them, and for libomp's own calls, it times only what OMPT leaves out. */
#include <stdarg.h>
#include <stddef.h>

#include "ompt/runtime.h"
#include "ompt/task_thunks.h"
#include "ompt/wrapper.h"
#include "src/base/objects.h"
#include "src/core/capture.h"
#include "src/core/chunks.h"
#include "src/core/state.h"
#include "src/core/team.h"

#define CALL(kind, name, version, count) INDEX_##name,
enum {
#include "ompt/gomp_calls.def"
    GNU_CALL_COUNT
};
enum {
#include "ompt/kmp_calls.def"
};
#undef CALL
_Static_assert((int)GNU_CALL_COUNT <= (int)TALP_MAX_CALLS, "a runtime holds every call");

#define CALL(kind, name, version, count) {#name, version},
static const talp_symbol gnu_symbols[] = {
#include "ompt/gomp_calls.def"
    {0}};
static const talp_symbol llvm_symbols[] = {
#include "ompt/kmp_calls.def"
    {0}};
#undef CALL

static talp_runtime_state gnu_state;
static talp_runtime_state llvm_state;
static const talp_runtime_family gnu = {gnu_symbols, "GOMP_critical_end", true, &gnu_state};
static const talp_runtime_family llvm = {llvm_symbols, "__kmpc_fork_call", false, &llvm_state};

void talp_llvm_runtime_starts(const void *code) {
    talp_runtime_prepare(&llvm, code);
}

/* A team's for_workers. GOMP_parallel_reductions reads the first word of the data that it is given,
 * so that word is a copy of the real data's. */
enum { FIRST_WORD, BODY, DATA, RUNTIME };

static void work_in_team(void *shared) {
    talp_team_expect_work();
    talp_team *team = (talp_team *)((char *)shared - offsetof(talp_team, for_workers));
    const talp_runtime *runtime = TALP_ACQUIRE(team->for_workers[RUNTIME]);
    talp_outlined *body = TALP_LOAD(team->for_workers[BODY]);
    int number = runtime->thread_number();
    talp_team_runtime = runtime;
    talp_thread *thread = talp_team_begin_work(team, number, number ? 0 : runtime->team_size());
    body(TALP_LOAD(team->for_workers[DATA]));
    if (thread)
        talp_runtime_set_depth(thread, 1);
}

static void share(talp_team *team, int index, const void *value) {
    if (TALP_LOAD(team->for_workers[index]) != value)
        TALP_RELEASE(team->for_workers[index], (void *)value);
}

// NOLINTBEGIN(performance-no-int-to-ptr): arguments pass through as words

/* By the outlined function, since the call itself may be a tail call. */
static const talp_runtime *runtime_of_fork(talp_word body) {
    if (!TALP_LOAD(gnu_state.universal))
        talp_notice_unloads();
    const talp_runtime *runtime = talp_runtime_for(&gnu, (const void *)body);
    talp_forked_body = runtime->has_ompt ? (const void *)body : NULL;
    return runtime;
}

/* Swaps the function and its data for ours, if the team is measured. */
static talp_team *fork_team(const talp_runtime *runtime, talp_word *body, talp_word *data,
                            unsigned threads, bool has_reductions) {
    talp_team *team =
        talp_team_fork((const void *)*body, threads ? (int)threads : runtime->max_team_size());
    if (!team)
        return NULL;
    share(team, FIRST_WORD, has_reductions ? *(void **)*data : NULL);
    share(team, BODY, (const void *)*body);
    share(team, DATA, (const void *)*data);
    share(team, RUNTIME, runtime);
    *body = (talp_word)work_in_team;
    *data = (talp_word)team->for_workers;
    return team;
}

/* The calling thread, if it comes from the application's code in a measured team of this runtime.
 */
static talp_thread *member_of(const talp_runtime *runtime, bool on_libomp_too) {
    talp_thread *thread = talp_team_thread();
    bool ours = runtime->has_ompt ? on_libomp_too : runtime == talp_team_runtime;
    return thread && ours && !thread->runtime_depth ? thread : NULL;
}

/* Outside teams a task runs at once, and only needs counting. */
static talp_thread *prepare_task(const talp_runtime *runtime, talp_word *body) {
    talp_thread *thread = member_of(runtime, true);
    if (runtime->has_ompt)
        return thread;
    if (thread)
        *body = (talp_word)talp_task_thunk((talp_outlined *)*body);
    else if (talp_this_thread && !talp_this_thread->team)
        talp_task_count(talp_this_thread);
    return thread;
}

#define FORK(name, version, count)                                                            \
    TALP_WRAPPER(name, version, count) {                                                      \
        const talp_runtime *runtime = runtime_of_fork(w0);                                    \
        bool passes = runtime->has_ompt || TALP_LOAD(talp_state) == TALP_OFF;                 \
        talp_team *team = passes ? NULL                                                       \
                                 : fork_team(runtime, &w0, &w1, (unsigned)w2,                 \
                                             INDEX_##name == INDEX_GOMP_parallel_reductions); \
        if (!team)                                                                            \
            return TALP_FORWARD(runtime->call[INDEX_##name], count);                          \
        const talp_runtime *outer = talp_team_runtime;                                        \
        talp_word result = TALP_FORWARD(runtime->call[INDEX_##name], count);                  \
        talp_team_runtime = outer;                                                            \
        talp_team_join(team);                                                                 \
        return result;                                                                        \
    }

#define OLD_FORK(name, version, count)                                                     \
    TALP_WRAPPER(name, version, count) {                                                   \
        const talp_runtime *runtime = runtime_of_fork(w0);                                 \
        if (!runtime->has_ompt && talp_monitor_is_on())                                    \
            talp_set_unmeasured(TALP_SOURCE_OPENMP,                                        \
                                "the program uses libgomp as GCC did before 4.9; rebuild " \
                                "it, or preload LLVM's libomp");                           \
        return TALP_FORWARD(runtime->call[INDEX_##name], count);                           \
    }

#define TIMED(name, version, count, on_libomp_too, before, after)                             \
    TALP_WRAPPER(name, version, count) {                                                      \
        const talp_runtime *runtime = talp_runtime_for(&FAMILY, __builtin_return_address(0)); \
        talp_thread *thread = member_of(runtime, on_libomp_too);                              \
        if (!thread)                                                                          \
            return TALP_FORWARD(runtime->call[INDEX_##name], count);                          \
        before(thread);                                                                       \
        talp_word result = TALP_FORWARD(runtime->call[INDEX_##name], count);                  \
        after(thread);                                                                        \
        return result;                                                                        \
    }

#define BARRIER(...) TIMED(__VA_ARGS__, false, talp_runtime_enter, talp_team_pass_barrier)
#define WAIT(...) TIMED(__VA_ARGS__, false, talp_runtime_enter, talp_runtime_leave)
#define SCHEDULE(...) TIMED(__VA_ARGS__, true, talp_runtime_enter, talp_runtime_leave)
#define LOCK(...) TIMED(__VA_ARGS__, !FAMILY.is_gnu, talp_lock_wait_begin, talp_lock_wait_end)

/* Only the lowest byte of a result is the runtime's bool. */
static __attribute__((noinline)) talp_word time_chunk(talp_word w0, talp_word w1,
                                                      const talp_runtime *runtime, int index) {
    talp_thread *thread = member_of(runtime, true);
    if (!thread)
        return TALP_FORWARD(runtime->call[index], 2);
    talp_chunk_timed_begin(thread);
    talp_word result = TALP_FORWARD(runtime->call[index], 2);
    /* libomp takes far longer than the clock, and may wait. */
    if (runtime->has_ompt)
        talp_runtime_leave(thread);
    else
        talp_chunk_timed_end(thread, (uint8_t)result);
    return result;
}

#define CHUNK(name, version, count)                                                        \
    TALP_WRAPPER(name, version, count) {                                                   \
        const talp_runtime *runtime = talp_runtime_for(&gnu, __builtin_return_address(0)); \
        talp_thread *thread = talp_this_thread;                                            \
        if (TALP_UNLIKELY(!thread || !talp_chunk_untimed_begin(thread)))                   \
            return time_chunk(w0, w1, runtime, INDEX_##name);                              \
        talp_word result = TALP_FORWARD(runtime->call[INDEX_##name], count);               \
        talp_chunk_untimed_end(thread, (uint8_t)result);                                   \
        return result;                                                                     \
    }

/* An untied task submits its own next part, and the thread has left it when the call returns. */
#define SUBMIT(name, version, count)                                                        \
    TALP_WRAPPER(name, version, count) {                                                    \
        const talp_runtime *runtime = talp_runtime_for(&llvm, __builtin_return_address(0)); \
        talp_thread *thread = member_of(runtime, true);                                     \
        if (!thread)                                                                        \
            return TALP_FORWARD(runtime->call[INDEX_##name], count);                        \
        int level = thread->task_level;                                                     \
        talp_runtime_enter(thread);                                                         \
        talp_word result = TALP_FORWARD(runtime->call[INDEX_##name], count);                \
        if (thread->task_level == level)                                                    \
            talp_runtime_leave(thread);                                                     \
        return result;                                                                      \
    }

/* Never a tail call, which could write to arguments that older compilers do not pass. */
#define TASK(name, version, count)                                              \
    TALP_WRAPPER(name, version, count) {                                        \
        const talp_runtime *runtime = talp_runtime_for(&gnu, (const void *)w0); \
        talp_thread *thread = prepare_task(runtime, &w0);                       \
        if (thread)                                                             \
            talp_runtime_enter(thread);                                         \
        talp_word result = TALP_FORWARD(runtime->call[INDEX_##name], count);    \
        if (thread)                                                             \
            talp_runtime_leave(thread);                                         \
        __asm__ volatile("");                                                   \
        return result;                                                          \
    }

/* A `target nowait` region that runs on the host is a task. For a device, libgomp finds the code by
 * the function's address, which must then stay as it is. */
static bool is_host_task(const talp_runtime *runtime, int device, unsigned flags) {
    enum { NOWAIT = 1, HOST_FALLBACK = -2 };
    return (flags & NOWAIT) && member_of(runtime, false) &&
           (device == HOST_FALLBACK || (runtime->device_count && !runtime->device_count()));
}

/* libomp lacks this call, so a GCC program that runs on it takes it from libgomp. */
#define TARGET(name, version, count)                                                         \
    TALP_WRAPPER(name, version, count) {                                                     \
        const talp_runtime *runtime = talp_runtime_for(&gnu, (const void *)w1);              \
        if (is_host_task(runtime, (int)w0, (unsigned)w6))                                    \
            w1 = (talp_word)talp_task_thunk((talp_outlined *)w1);                            \
        return TALP_FORWARD(talp_runtime_call_or_other(&gnu, runtime, INDEX_##name), count); \
    }

/* Only the runtime knows how deep the nest is, so this passes on as many words as any could be. */
static __attribute__((no_sanitize("address"))) void
wait_for_iteration(int index, const void *caller, talp_word first, va_list rest) {
    talp_word a[15];
    for (int at = 0; at < 15; at++)
        a[at] = va_arg(rest, talp_word);
    const talp_runtime *runtime = talp_runtime_for(&gnu, caller);
    talp_thread *thread = member_of(runtime, true);
    if (thread)
        talp_lock_wait_begin(thread);
    ((void (*)(talp_word, ...))runtime->call[index])(first, a[0], a[1], a[2], a[3], a[4], a[5],
                                                     a[6], a[7], a[8], a[9], a[10], a[11], a[12],
                                                     a[13], a[14]);
    if (thread)
        talp_lock_wait_end(thread);
}

#define DOACROSS(name, version, count)                                              \
    TALP_WRAPPER_WITH(name, version, talp_word first, ...) {                        \
        va_list rest;                                                               \
        va_start(rest, first);                                                      \
        wait_for_iteration(INDEX_##name, __builtin_return_address(0), first, rest); \
        va_end(rest);                                                               \
        return 0;                                                                   \
    }

#define CALL(kind, ...) kind(__VA_ARGS__)
#define FAMILY gnu
#include "ompt/gomp_calls.def"
#undef FAMILY
#define FAMILY llvm
#include "ompt/kmp_calls.def"

// NOLINTEND(performance-no-int-to-ptr)
