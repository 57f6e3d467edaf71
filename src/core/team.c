/* Scheduling time is found stretch by stretch, a stretch being the time between two barriers. A
 * member's idle time is its time in the runtime, less lock waits and the teams that it forked
 * itself. Each worker publishes its total as it passes a barrier, in two slots by turns. Once the
 * forking thread has passed the next barrier, all have done so, and none can write that slot again
 * before the forking thread arrives at the one after: so it reads them then, with no lock. Teams
 * that call MPI publish their MPI time in the same way, to tell how long those calls held them up.
 */
#include "src/core/team.h"

#include "src/base/background.h"
#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/lines.h"
#include "src/base/lock.h"
#include "src/core/affinity.h"
#include "src/core/capture.h"
#include "src/core/chunks.h"
#include "src/core/constructs.h"
#include "src/core/cpus.h"
#include "src/core/delegates.h"
#include "src/core/handle.h"
#include "src/core/settings.h"
#include "src/core/state.h"

/* Leaves the cache line in the other threads' caches if it can. */
#define SET_IF_CHANGED(word, value)     \
    do {                                \
        if (TALP_LOAD(word) != (value)) \
            TALP_RELEASE(word, value);  \
    } while (0)

/* The application's malloc may use an OpenMP lock, so a listener that allocates comes back here. */
void talp_runtime_notify(talp_thread *thread, bool entering) {
    if (talp_is_guarded())
        return;
    /* Such a lock must not open the span that the caller is about to change. */
    thread->runtime_depth++;
    if (entering) {
        TALP_NOTIFY(runtime_enter, thread);
    } else {
        TALP_NOTIFY(runtime_leave, thread);
    }
    thread->runtime_depth--;
}

static bool add_members(talp_team **slot, int max_size) {
    talp_lock();
    if (!*slot && (*slot = talp_allocate_lines(sizeof **slot)))
        (*slot)->master = talp_this_thread;
    int capacity = 2 * max_size;
    talp_members *members =
        *slot ? talp_allocate_lines(sizeof *members + (size_t)capacity * sizeof *members->thread)
              : NULL;
    if (members) {
        members->outgrown = TALP_LOAD((*slot)->members);
        members->capacity = capacity;
        TALP_RELEASE((*slot)->members, members);
    } else {
        talp_drop(TALP_DROP_MEMORY);
        talp_set_unmeasured(TALP_SOURCE_OPENMP, "out of memory");
    }
    talp_unlock();
    return members != NULL;
}

static TALP_COLD bool make_room(talp_team **slot, int max_size) {
    return TALP_GUARDED(add_members, slot, max_size);
}

/* The team record for the thread's next fork, large enough. */
static talp_team *next_team(talp_thread *thread, int max_size) {
    talp_team **slot =
        thread->innermost_forked ? &thread->innermost_forked->deeper : &thread->teams;
    const talp_members *members = *slot ? TALP_LOAD((*slot)->members) : NULL;
    max_size = max_size < 1 ? 1 : max_size < TALP_MAX_CPUS ? max_size : TALP_MAX_CPUS;
    if (TALP_UNLIKELY(!members || members->capacity < max_size) && !make_room(slot, max_size))
        return NULL;
    return *slot;
}

static talp_thread *forking_thread(void) {
    if (!talp_monitor_is_on())
        return NULL;
    talp_thread *thread = talp_thread_get();
    if (!thread || thread->runtime_depth || talp_ledger_in_mpi(&thread->ledger))
        return NULL;
    if (TALP_LIKELY(talp_settings.measure & TALP_MEASURE_OPENMP))
        return thread;
    talp_set_unmeasured(TALP_SOURCE_OPENMP, "switched off by the flags; use plain --talp");
    return NULL;
}

static talp_ticks time_after_loads(void) {
    talp_clock_fence();
    return talp_clock_now();
}

/* For the work of an event that comes before its tail. Not the event whose tail is timed, which
 * fences would shorten. */
static bool is_to_be_timed(const talp_thread *thread, talp_tail_kind kind) {
    return thread->own_cost.tails[kind].events == TALP_TAIL_PERIOD / 2;
}

talp_team *talp_team_fork(const void *code, int max_size) {
    talp_thread *thread = forking_thread();
    talp_team *team = thread ? next_team(thread, max_size) : NULL;
    if (!team)
        return NULL;
    talp_ticks arrived =
        TALP_UNLIKELY(is_to_be_timed(thread, TALP_TAIL_TEAM)) ? talp_clock_now() : 0;
    talp_team *outer = thread->team;
    talp_team *outermost = outer ? TALP_LOAD(outer->outermost) : team;
    talp_thread *root = outer ? TALP_LOAD(outer->root) : thread;
    talp_path *path = talp_stack_path(thread);
    SET_IF_CHANGED(team->path, path);
    SET_IF_CHANGED(team->root, root);
    SET_IF_CHANGED(team->outermost, outermost);
    team->outer = outer;
    team->outer_forked = thread->innermost_forked;
    TALP_RELEASE(team->construct, outer ? NULL : talp_construct_at(thread, code));
    TALP_STORE(team->barriers, 0);
    TALP_STORE(team->held_up, 0);
    TALP_STORE(team->size, 1);
    TALP_STORE(team->scheduling, 0);
    TALP_STORE(team->nested_most, 0);

    talp_thread_widen(thread);
    if (TALP_HAS_LISTENERS())
        talp_runtime_notify(thread, true);
    talp_ticks now = talp_stretch_end_early(thread, TALP_TAIL_TEAM);
#pragma GCC unroll 16
    for (int slot = 0; slot < TALP_TEAM_SLOTS; slot++)
        TALP_STORE(team->at_fork[slot], talp_ledger_slot(&thread->ledger, slot, now));
    team->idle_at_fork = talp_idle_time(thread, now);
    TALP_STORE(team->idle_before_stretch, team->idle_at_fork);
    talp_span_open(&thread->ledger.slot[TALP_SLOT_RUNTIME], now);
    talp_ledger_count(&thread->ledger, TALP_SLOT_PARALLELS);
    thread->runtime_depth = 1;
    thread->team = thread->innermost_forked = team;
    thread->scope = &thread->scopes[1];
    TALP_RELEASE(team->serial, TALP_LOAD(team->serial) + 1);
    if (!team->outer_forked)
        SET_IF_CHANGED(thread->forked, team);
    if (TALP_UNLIKELY(arrived))
        talp_own_cost_add(&thread->own_cost, TALP_TAIL_PERIOD * (time_after_loads() - arrived));
    return team;
}

/* Nested teams are rare enough for a locked instruction. */
static void count_nested(talp_team *team, int more) {
    talp_team *outermost = TALP_LOAD(team->outermost);
    if (outermost == team || !more)
        return;
    int running = atomic_fetch_add(&outermost->nested_now, more) + more;
    int most = TALP_LOAD(outermost->nested_most);
    while (running > most && !atomic_compare_exchange_weak(&outermost->nested_most, &most, running))
        continue;
}

/* A new worker has been idle until now, as far as any team is concerned. */
static talp_thread *set_up_worker(const talp_team *team, int number) {
    talp_thread *thread = talp_this_thread;
    if (!thread)
        thread = talp_thread_adopt(TALP_LOAD(team->root), talp_team_member(team, number));
    if (!thread)
        return NULL;
    talp_span *runtime = &thread->ledger.slot[TALP_SLOT_RUNTIME];
    if (!talp_span_is_open(runtime))
        talp_span_open(runtime,
                       TALP_LOAD(thread->joined[TALP_SLOT_RUNTIME]) + talp_span_read(runtime, 0));
    thread->runtime_depth = 1;
    thread->scope = &thread->scopes[1];
    if (talp_thread_leads(TALP_LOAD(team->root)) ||
        talp_main_thread_waits(TALP_LOAD(talp_main_thread)))
        talp_affinity_note(false);
    return thread;
}

static TALP_COLD talp_thread *hire(const talp_team *team, int number) {
    return talp_is_observer ? NULL : TALP_GUARDED(set_up_worker, team, number);
}

talp_thread *talp_team_begin_work(talp_team *team, int number, int size) {
    talp_thread *thread = talp_this_thread;
    if (number == 0) {
        TALP_STORE(team->size, size);
        count_nested(team, size - 1);
    } else {
        if (TALP_UNLIKELY(!thread || !thread->runtime_depth) && !(thread = hire(team, number)))
            return NULL;
        talp_members *members = TALP_ACQUIRE(team->members);
        if (TALP_UNLIKELY(number >= members->capacity))
            return NULL;
        talp_thread *root = TALP_LOAD(team->root);
        SET_IF_CHANGED(members->thread[number], thread);
        SET_IF_CHANGED(thread->root, root);
        thread->team = team;
        thread->base_path = TALP_ACQUIRE(team->path);
        thread->barriers = 0;
    }
    talp_chunks_forget(thread);
    talp_runtime_set_depth(thread, 0);
    return thread;
}

static __attribute__((noinline)) void add_held_up(talp_team *team, int64_t barrier, bool first,
                                                  talp_ticks now) {
    TALP_ADD(team->held_up, talp_team_held_up(team, barrier, first, now));
    if (!barrier)
        return;
    TALP_STORE(team->mpi_before_stretch, team->mpi_at_barrier);
    for (int number = 1; number < TALP_LOAD(team->size); number++) {
        talp_thread *worker = talp_team_member(team, number);
        if (worker)
            TALP_STORE(worker->mpi_before_stretch, TALP_LOAD(worker->mpi_at_barrier[barrier & 1]));
    }
}

/* Closes a stretch, at a barrier by its number from 1, or with 0 at the join. */
TALP_HOT_INLINE void close_stretch(talp_team *team, int64_t barrier, bool first, talp_ticks now) {
    if (TALP_UNLIKELY(TALP_LOAD(team->calls_mpi)))
        add_held_up(team, barrier, first, now);
    int64_t own_idle = barrier ? team->idle_at_barrier : talp_idle_time(team->master, now);
    int64_t least = own_idle - TALP_LOAD(team->idle_before_stretch);
    TALP_STORE(team->idle_before_stretch, own_idle);
    talp_ticks forked = TALP_LOAD(team->at_fork[TALP_SLOT_ELAPSED]);
    int size = TALP_LOAD(team->size);
    for (int number = 1; number < size; number++) {
        talp_thread *worker = talp_team_member(team, number);
        if (!worker)
            continue;
        int64_t idle =
            barrier ? TALP_LOAD(worker->at_barrier[barrier & 1].idle) : talp_idle_time(worker, now);
        int64_t before = first ? forked - TALP_LOAD(worker->joined_active)
                               : TALP_LOAD(worker->idle_before_stretch);
        least = idle - before < least ? idle - before : least;
        if (barrier)
            TALP_STORE(worker->idle_before_stretch, idle);
        else
            TALP_STORE(worker->joined_active, now - idle);
    }
    /* Negative where a cancelled thread skipped the barrier. */
    if (least > 0)
        TALP_ADD(team->scheduling, size * least);
}

TALP_HOT_INLINE void pass_barrier(talp_thread *thread) {
    talp_team *team = thread->team;
    bool forked_it = team == thread->innermost_forked;
    int64_t barriers = forked_it ? TALP_LOAD(team->barriers) : 0;
    if (barriers)
        close_stretch(team, barriers, barriers == 1, 0);
    talp_runtime_set_depth(thread, 0);
    if (forked_it) {
        TALP_STORE(team->barriers, barriers + 1);
        team->mpi_at_barrier = talp_ledger_slot(&thread->ledger, TALP_SLOT_MPI, 0);
        team->idle_at_barrier = talp_idle_time(thread, 0);
    } else {
        TALP_STORE(thread->at_barrier[++thread->barriers & 1].idle, talp_idle_time(thread, 0));
        if (TALP_UNLIKELY(TALP_LOAD(team->calls_mpi)))
            SET_IF_CHANGED(thread->mpi_at_barrier[thread->barriers & 1],
                           talp_ledger_slot(&thread->ledger, TALP_SLOT_MPI, 0));
    }
}

static talp_ticks time_after_stores(void) {
    __sync_synchronize();
    return time_after_loads();
}

/* Most of a barrier's cost is a cache line that the members pass around, which no tail shows. The
 * thread need not wait for its stores at once, so those count half. */
static __attribute__((noinline)) void time_barrier(talp_thread *thread) {
    talp_ticks start = time_after_stores();
    pass_barrier(thread);
    talp_ticks loaded = time_after_loads();
    talp_ticks stored = time_after_stores();
    talp_ticks fences = time_after_stores() - stored;
    talp_ticks took = (loaded + stored - fences) / 2 - start - talp_own_cost_of_readings(1, true);
    talp_own_cost *cost = &thread->own_cost;
    talp_own_cost_add(cost, TALP_TAIL_PERIOD * (took - cost->tails[TALP_TAIL_RUNTIME].typical));
}

void talp_team_pass_barrier(talp_thread *thread) {
    if (TALP_UNLIKELY(is_to_be_timed(thread, TALP_TAIL_RUNTIME)) && thread->runtime_depth)
        time_barrier(thread);
    else
        pass_barrier(thread);
}

static void refresh_handles(const talp_team *team) {
    int size = TALP_LOAD(team->size);
    for (int number = 0; number < size; number++) {
        talp_thread *member = number ? talp_team_member(team, number) : team->master;
        /* The forker of a nested team is still at work in the outer one. */
        if (member && TALP_UNLIKELY(TALP_LOAD(member->stopped)) && (number || !team->outer))
            talp_handles_join(member);
    }
}

static void count_for_process(const talp_team *team, const int64_t *whole, talp_ticks now) {
    int width = talp_team_width(team);
    talp_construct_add(TALP_LOAD(team->construct), width, whole);
    if (TALP_UNLIKELY(team->master != TALP_LOAD(talp_main_thread))) {
        talp_delegates_review_for(team->master, now);
        if (!talp_thread_leads(team->master))
            return;
    }
    talp_cpus_add_team(width, whole[TALP_SLOT_ELAPSED]);
    if (TALP_UNLIKELY(width > TALP_LOAD(talp_live.cpus)))
        SET_IF_CHANGED(talp_live.valid_until, 0);
}

static TALP_COLD void notify_join(const talp_team *team, const int64_t *whole) {
    talp_runtime_notify(team->master, false);
    if (!team->outer) {
        TALP_NOTIFY(team_end, team->master, talp_team_width(team), whole);
    }
}

void talp_team_join(talp_team *team) {
    talp_thread *thread = team->master;
    talp_team_expect_join(team);
    talp_runtime_set_depth(thread, 1);
    talp_thread_widen(thread);
    talp_ticks now = talp_stretch_end(thread);
    talp_span_close(&thread->ledger.slot[TALP_SLOT_RUNTIME], now);
    thread->runtime_depth = 0;
    int64_t barriers = TALP_LOAD(team->barriers);
    if (barriers)
        close_stretch(team, barriers, barriers == 1, now);
    close_stretch(team, 0, !barriers, now);

    int64_t whole[TALP_TEAM_SLOTS];
    TALP_RELEASE(team->serial, TALP_LOAD(team->serial) + 1);
    talp_team_fold(team, now, whole);
    thread->team = team->outer;
    thread->innermost_forked = team->outer_forked;
    if (team->outer) {
        count_nested(team, 1 - TALP_LOAD(team->size));
        TALP_ADD(thread->nested_idle, talp_idle_time(thread, now) - team->idle_at_fork);
    } else {
        thread->scope = &thread->scopes[0];
        count_for_process(team, whole, now);
    }
    refresh_handles(team);
    if (TALP_HAS_LISTENERS())
        notify_join(team, whole);
    talp_event_returns(thread, TALP_TAIL_TEAM);
}

void talp_team_note_mpi(talp_team *team) {
    SET_IF_CHANGED(team->calls_mpi, true);
    talp_team *outermost = TALP_LOAD(team->outermost);
    SET_IF_CHANGED(outermost->calls_mpi, true);
}

void talp_lock_wait_begin(talp_thread *thread) {
    talp_thread_widen(thread);
    if (TALP_HAS_LISTENERS())
        talp_runtime_notify(thread, true);
    talp_ticks now = talp_stretch_end_early(thread, TALP_TAIL_RUNTIME);
    thread->runtime_depth = 1;
    talp_span_open(&thread->ledger.slot[TALP_SLOT_RUNTIME], now);
    talp_span_open(&thread->ledger.slot[TALP_SLOT_LOCK], now);
}

void talp_lock_wait_end(talp_thread *thread) {
    if (!talp_span_is_open(&thread->ledger.slot[TALP_SLOT_LOCK]))
        return;
    talp_ticks now = talp_stretch_end(thread);
    thread->runtime_depth = 0;
    talp_span_close(&thread->ledger.slot[TALP_SLOT_LOCK], now);
    talp_span_close(&thread->ledger.slot[TALP_SLOT_RUNTIME], now);
    if (TALP_HAS_LISTENERS())
        talp_runtime_notify(thread, false);
    talp_event_returns(thread, TALP_TAIL_RUNTIME);
}

void talp_lock_waited_since(talp_thread *thread, talp_ticks since) {
    talp_thread_widen(thread);
    talp_ticks waited = talp_stretch_end_uncharged(thread) - since;
    talp_span_add(&thread->ledger.slot[TALP_SLOT_RUNTIME], waited);
    talp_span_add(&thread->ledger.slot[TALP_SLOT_LOCK], waited);
}
