/* OpenMP accounting: the few events to which every back end reduces its runtime. Each takes the
 * calling thread's own record. */
#ifndef TALP_TEAM_H
#define TALP_TEAM_H

#include "src/core/listener.h"
#include "src/core/stack.h"
#include "src/core/stretch.h"
#include "src/core/team_ledger.h"

/* The calling thread is about to start a team of at most `max_size` threads at this place in the
 * code. NULL if it is not measured, and then none of the calls below are made for it. */
talp_team *talp_team_fork(const void *code, int max_size);

/* The last join took the ledger's cache line. Asking it back early, and for writing, lets that
 * overlap with the runtime's own start. */
static inline void talp_team_expect_work(void) {
#if defined(__x86_64__)
    __asm__ volatile("prefetchw (%0)" : : "r"(talp_this_thread));
#else
    __builtin_prefetch(talp_this_thread, 1);
#endif
}

/* The calling thread starts its share of the team's work. Only number 0 need know the size.
 * Returns the thread's record, or NULL if it is not measured. */
talp_thread *talp_team_begin_work(talp_team *team, int number, int size);

/* The thread has come out of a barrier other than the team's last; in place of leaving. */
void talp_team_pass_barrier(talp_thread *thread);

/* All have arrived at the last barrier. Their ledgers are in their caches: fetch them at once. */
static inline void talp_team_expect_join(const talp_team *team) {
    for (int number = TALP_LOAD(team->size) - 1; number > 0; number--)
        __builtin_prefetch(talp_team_member(team, number));
}

/* A member is about to call MPI. */
void talp_team_note_mpi(talp_team *team);

/* The forking thread is back from the team. */
void talp_team_join(talp_team *team);

void talp_runtime_notify(talp_thread *thread, bool entering);

/* Sets how many runtime calls the thread is in, as when it turns to another task. */
static inline void talp_runtime_set_depth(talp_thread *thread, int depth) {
    bool entering = depth > 0;
    bool changes = entering != (thread->runtime_depth > 0);
    thread->runtime_depth = depth;
    if (!changes)
        return;
    talp_span *runtime = &thread->ledger.slot[TALP_SLOT_RUNTIME];
    talp_thread_widen(thread);
    if (TALP_HAS_LISTENERS())
        talp_runtime_notify(thread, entering);
    if (entering) {
        talp_span_open(runtime, talp_stretch_end_early(thread, TALP_TAIL_RUNTIME));
    } else {
        talp_span_close(runtime, talp_stretch_end(thread));
        talp_event_returns(thread, TALP_TAIL_RUNTIME);
    }
}

/* A thread also enters when its share of the work is done, and stays until it is given more. */
static inline void talp_runtime_enter(talp_thread *thread) {
    talp_runtime_set_depth(thread, thread->runtime_depth + 1);
}

static inline void talp_runtime_leave(talp_thread *thread) {
    talp_runtime_set_depth(thread, thread->runtime_depth > 0 ? thread->runtime_depth - 1 : 0);
}

/* Entering and leaving for a lock, from the application's own code. */
void talp_lock_wait_begin(talp_thread *thread);
void talp_lock_wait_end(talp_thread *thread);

/* The same after the fact, for a wait that may never report its end. */
void talp_lock_waited_since(talp_thread *thread, talp_ticks since);

static inline void talp_task_count(talp_thread *thread) {
    talp_thread_widen(thread);
    talp_ledger_count(&thread->ledger, TALP_SLOT_TASKS);
}

/* The calling thread's record if it is in a measured team. What MPI does with OpenMP is MPI time.
 */
static inline talp_thread *talp_team_thread(void) {
    talp_thread *thread = talp_this_thread;
    return thread && thread->team && !talp_ledger_in_mpi(&thread->ledger) ? thread : NULL;
}

#endif
