#include "src/core/thread.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/background.h"
#include "src/base/cpu_clock.h"
#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/core/component.h"
#include "src/core/delegates.h"
#include "src/core/path.h"

TALP_THREAD_LOCAL talp_thread *talp_this_thread;
TALP_READ_MOSTLY _Atomic(talp_thread *) talp_main_thread;
_Atomic(talp_thread *) talp_threads;
talp_thread talp_first_thread;

static TALP_THREAD_LOCAL talp_thread *set_aside; /* an observer's record */
static pthread_key_t end_key;
static bool has_end_key;
static void (*thread_ends)(talp_thread *);

static void enlist(talp_thread *thread) {
    talp_span_open(&thread->ledger.slot[TALP_SLOT_ELAPSED], 0);
    thread->scopes[0].thread = thread->scopes[1].thread = thread;
    thread->scopes[1].in_team = true;
    thread->scope = &thread->scopes[0];
    thread->base_path = &talp_root_path;
    thread->next = TALP_LOAD(talp_threads);
    TALP_RELEASE(talp_threads, thread);
}

static void release(void *record) {
    talp_thread *thread = record;
    thread_ends(thread);
    if (!TALP_LOAD(thread->root))
        talp_delegate_thread_ends(thread);
    talp_this_thread = set_aside = NULL;
    /* A runtime may still call back into this thread, which must not take a record again. */
    talp_is_observer = true;
    TALP_CALL_COMPONENTS(thread_leaves);
    TALP_RELEASE(thread->tid, 0);
}

void talp_threads_start(void (*at_end)(talp_thread *)) {
    thread_ends = at_end;
    has_end_key = pthread_key_create(&end_key, release) == 0;
    TALP_STORE(talp_first_thread.tid, getpid());
    enlist(&talp_first_thread);
    TALP_RELEASE(talp_main_thread, &talp_first_thread);
}

/* A record is reused only for the same root, which decides how its tallies count. A worker may end
 * before its team has joined, and its record is needed until then. */
static bool is_free(const talp_thread *thread, const talp_thread *root) {
    if (TALP_ACQUIRE(thread->tid) || thread == TALP_LOAD(talp_main_thread) ||
        TALP_LOAD(thread->root) != root)
        return false;
    int64_t busy = -talp_ledger_slot(&thread->ledger, TALP_SLOT_RUNTIME, 0);
    return !root || busy == TALP_LOAD(thread->joined[TALP_SLOT_RUNTIME]);
}

static talp_thread *unused_record(const talp_thread *root, talp_thread *predecessor) {
    if (predecessor && is_free(predecessor, root))
        return predecessor;
    for (talp_thread *thread = TALP_LOAD(talp_threads); thread; thread = thread->next)
        if (is_free(thread, root))
            return thread;
    talp_thread *thread = aligned_alloc(TALP_CACHE_LINE, sizeof *thread);
    if (thread) {
        memset(thread, 0, sizeof *thread);
        talp_span_open(&thread->delegation.idle, 0);
        enlist(thread);
    }
    return thread;
}

static talp_thread *adopt(const talp_thread *root, talp_thread *predecessor) {
    talp_lock();
    int tid = talp_own_tid();
    talp_thread *thread = tid == getpid() ? &talp_first_thread : unused_record(root, predecessor);
    if (thread) {
        TALP_STORE(thread->tid, tid);
        if (has_end_key && thread != &talp_first_thread)
            pthread_setspecific(end_key, thread);
        if (!root && thread != &talp_first_thread)
            talp_delegate_thread_begins(thread);
    } else {
        talp_drop(TALP_DROP_MEMORY);
    }
    talp_this_thread = thread;
    talp_unlock();
    return thread;
}

talp_thread *talp_thread_find(void) {
    talp_thread *thread = talp_this_thread;
    return thread || talp_own_tid() != TALP_LOAD(talp_first_thread.tid) ? thread
                                                                        : &talp_first_thread;
}

talp_thread *talp_thread_adopt(const talp_thread *root, talp_thread *predecessor) {
    return talp_is_observer ? NULL : TALP_GUARDED(adopt, root, predecessor);
}

bool talp_threads_are_inherited(void) {
    int pid = TALP_LOAD(talp_first_thread.tid);
    return pid && pid != getpid();
}

void talp_threads_take_over(void) {
    if (TALP_LOAD(talp_first_thread.tid))
        TALP_STORE(talp_first_thread.tid, getpid());
    if (talp_this_thread)
        TALP_STORE(talp_this_thread->tid, getpid());
}

void talp_thread_set_observer(bool observer) {
    if (observer == talp_is_observer)
        return;
    talp_is_observer = observer;
    talp_thread *was = talp_this_thread;
    talp_this_thread = set_aside;
    set_aside = was;
    if (observer)
        TALP_CALL_COMPONENTS(thread_leaves);
}
