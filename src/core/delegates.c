#include "src/core/delegates.h"

#include "src/base/bounds.h"
#include "src/base/cpu_clock.h"
#include "src/core/stack.h"
#include "src/core/team_ledger.h"
#include "src/core/world.h"

enum { MOST_CHOSEN = 8, MS = 1000000, LEAST_WAIT_NS = 20 * MS };

/* The main thread's present wait. Written by that thread. */
static struct {
    _Atomic(const talp_thread *) waiter; /* NULL between waits */
    _Atomic talp_ticks since;
    _Atomic talp_wait_kind kind;
    _Atomic talp_ticks claimed; /* added to by the threads that claim it */
} waiting;

/* What a thread did during that wait. */
typedef struct {
    talp_thread *thread;
    talp_ticks active;
    talp_ticks mpi;
} share;

/* The threads whose time stands for that wait. They worked one after the other. */
typedef struct {
    talp_ticks length;
    int count;
    share of[MOST_CHOSEN];
} choice;

/* The limits below are rough, so the first scale serves. */
static int64_t ns_of(talp_ticks ticks) {
    static _Atomic talp_scale scale;
    if (!TALP_LOAD(scale))
        TALP_STORE(scale, talp_clock_scale());
    return talp_scaled(ticks, TALP_LOAD(scale));
}

static const talp_thread *main_thread(void) {
    const talp_thread *thread = TALP_ACQUIRE(talp_main_thread);
    return thread ? thread : &talp_first_thread;
}

bool talp_main_thread_waits(const talp_thread *thread) {
    return TALP_ACQUIRE(waiting.waiter) == thread && thread == main_thread();
}

static talp_ticks active_time(const talp_thread *thread, talp_ticks now) {
    return now - talp_span_read(&thread->delegation.idle, now);
}

static int64_t slot_of(const talp_thread *thread, talp_slot slot, talp_ticks now) {
    return talp_ledger_slot(&thread->ledger, slot, now);
}

static bool is_parallel(const talp_thread *thread) {
    return TALP_LOAD(thread->mpi) || TALP_LOAD(thread->forked);
}

static bool is_candidate(const talp_thread *thread) {
    return !TALP_LOAD(thread->root) && thread != main_thread() &&
           (is_parallel(thread) || TALP_LOAD(thread->delegation.has_regions));
}

#define EACH_CANDIDATE(each)                                                      \
    for (talp_thread *each = TALP_ACQUIRE(talp_threads); each; each = each->next) \
        if (is_candidate(each))

static talp_ticks work_time(const talp_thread *thread, talp_ticks now) {
    return active_time(thread, now) - slot_of(thread, TALP_SLOT_MPI, now);
}

/* It sits in MPI, or does next to nothing between its calls. */
static bool only_communicates(const talp_thread *thread, talp_ticks now) {
    enum { LEAST_WORK_FRACTION = 50, LEAST_WORK_PER_CALL_NS = 20000 };
    talp_ticks work = work_time(thread, now);
    return TALP_LOAD(thread->mpi) && !TALP_LOAD(thread->forked) &&
           (work < active_time(thread, now) / LEAST_WORK_FRACTION ||
            ns_of(work) / LEAST_WORK_PER_CALL_NS < slot_of(thread, TALP_SLOT_MPI_CALLS, 0));
}

static int64_t events_of_main_thread(void) {
    const talp_thread *thread = main_thread();
    return slot_of(thread, TALP_SLOT_MPI_CALLS, 0) + slot_of(thread, TALP_SLOT_PARALLELS, 0);
}

static bool may_be_waited_for(const talp_thread *thread, talp_ticks now) {
    const talp_delegation *own = &thread->delegation;
    if (TALP_LOAD(waiting.kind) == TALP_WAIT_FOR_THREAD)
        return !TALP_LOAD(own->others_compute) || !only_communicates(thread, now);
    /* A main thread that only sleeps, and has left MPI and OpenMP to a thread with work to do. */
    return is_parallel(thread) && !only_communicates(thread, now) &&
           ns_of(work_time(thread, now)) >= 5L * MS &&
           (TALP_LOAD(own->is_delegate) ||
            TALP_LOAD(own->main_events_at_start) == events_of_main_thread());
}

static talp_ticks clamped(talp_ticks ticks, talp_ticks most) {
    return ticks < 0 ? 0 : ticks < most ? ticks : most;
}

static share share_of(talp_thread *thread, talp_ticks now, talp_ticks length) {
    const _Atomic int64_t *before = thread->delegation.at_wait;
    talp_ticks active =
        clamped(active_time(thread, now) - TALP_LOAD(before[TALP_SLOT_ELAPSED]), length);
    talp_ticks mpi = slot_of(thread, TALP_SLOT_MPI, now) - TALP_LOAD(before[TALP_SLOT_MPI]);
    return (share){thread, active, clamped(mpi, active)};
}

static const share *find_share(const choice *chosen, const talp_thread *thread) {
    for (int at = 0; at < chosen->count; at++)
        if (chosen->of[at].thread == thread)
            return &chosen->of[at];
    return NULL;
}

/* Takes the threads with the most work first, for as long as their active times fit into the wait.
 * Of a pool whose threads ran side by side, only one with MPI calls or teams can stand for all. */
static void choose(talp_ticks now, choice *chosen) {
    chosen->count = 0;
    chosen->length = talp_main_thread_waits(main_thread()) ? now - TALP_LOAD(waiting.since) : 0;
    if (chosen->length <= 0)
        return;
    /* One thread may begin just before the other ends. */
    talp_ticks room = chosen->length + chosen->length / 8;
    talp_ticks all_active = 0;
    EACH_CANDIDATE(thread)
    if (!only_communicates(thread, now))
        all_active += share_of(thread, now, chosen->length).active;
    bool is_pool = all_active > room;

    while (chosen->count < MOST_CHOSEN) {
        share best = {0};
        EACH_CANDIDATE(thread) {
            share each = share_of(thread, now, chosen->length);
            if (each.active && each.active <= room && (!is_pool || is_parallel(thread)) &&
                (!best.thread || each.active - each.mpi > best.active - best.mpi) &&
                !find_share(chosen, thread) && may_be_waited_for(thread, now))
                best = each;
        }
        if (!best.thread)
            return;
        chosen->of[chosen->count++] = best;
        room -= best.active;
    }
}

static int64_t thread_cpu_ns(const talp_thread *thread) {
    int tid = TALP_LOAD(thread->tid);
    return tid ? talp_thread_cpu_ns(tid) : -1;
}

/* The CPU time of all threads but this and the main one; negative if it is unknown. */
static int64_t cpu_ns_of_others(const talp_thread *thread) {
    int64_t own = thread_cpu_ns(thread);
    int64_t mains = own < 0 ? -1 : thread_cpu_ns(main_thread());
    int64_t others = mains < 0 ? -1 : talp_process_cpu_ns() - own - mains;
    return mains < 0 ? -1 : others > 0 ? others : 0;
}

/* The main thread may be waiting for threads that make no measured call, while this one only keeps
 * MPI going. The kernel's figures for running threads lag by some milliseconds. */
static void check_for_unseen_work(talp_thread *thread, talp_ticks now, talp_ticks length) {
    talp_delegation *own = &thread->delegation;
    if (!only_communicates(thread, now) || ns_of(now - TALP_LOAD(own->checked_at)) < MS)
        return;
    TALP_STORE(own->checked_at, now);
    int64_t others = cpu_ns_of_others(thread);
    if (others < 0)
        return;
    others -= TALP_LOAD(own->others_cpu_at_start);
    talp_ticks waited = TALP_LOAD(own->waited_for) + share_of(thread, now, length).active;
    /* On a crowded machine they get little of a CPU, but then so does this thread. */
    bool are_busy = others > ns_of(waited) / 8 ||
                    (others > ns_of(waited) / 64 && others > thread_cpu_ns(thread) / 2);
    TALP_STORE(own->others_compute, others > 10L * MS && are_busy);
}

/* With its share of the present wait, if it has one. */
static talp_ticks time_waited_for(const talp_thread *thread, const share *present) {
    return TALP_LOAD(thread->delegation.waited_for) + (present ? present->active : 0);
}

/* A main thread that shares the work with a thread may also wait for it at the end, briefly. */
static bool is_delegate(const talp_thread *thread, const choice *chosen, talp_ticks now) {
    const talp_delegation *own = &thread->delegation;
    const share *present = find_share(chosen, thread);
    talp_ticks waited_for = time_waited_for(thread, present);
    talp_ticks beside = active_time(thread, now) - waited_for;
    if (!waited_for || beside > (TALP_LOAD(own->is_peer) ? waited_for / 8 : waited_for))
        return false;
    return TALP_LOAD(own->is_delegate) ||
           ns_of(waited_for + (present ? chosen->length - present->active : 0)) >= LEAST_WAIT_NS;
}

static void review(talp_ticks now, choice *chosen) {
    if (talp_main_thread_waits(main_thread()) && TALP_LOAD(waiting.kind) == TALP_WAIT_FOR_THREAD) {
        EACH_CANDIDATE(thread)
        check_for_unseen_work(thread, now, now - TALP_LOAD(waiting.since));
    }
    choose(now, chosen);
    EACH_CANDIDATE(thread)
    TALP_STORE(thread->delegation.is_delegate, is_delegate(thread, chosen, now));
}

talp_delegate_time talp_delegate_time_of(const talp_thread *thread, talp_ticks now) {
    choice chosen;
    choose(now, &chosen);
    talp_ticks active = active_time(thread, now);
    talp_ticks waited_for = time_waited_for(thread, find_share(&chosen, thread));
    return (talp_delegate_time){active, clamped(active - waited_for, active)};
}

bool talp_may_become_delegate(const talp_thread *thread, talp_ticks now) {
    const talp_thread *root = TALP_LOAD(thread->root);
    return ns_of(active_time(root ? root : thread, now)) < 2L * LEAST_WAIT_NS;
}

talp_ticks talp_delegates_claim_wait(const talp_thread *thread, talp_ticks now) {
    if (thread == main_thread() || !talp_main_thread_waits(main_thread()))
        return 0;
    talp_ticks length = now - TALP_LOAD(waiting.since);
    talp_ticks left = length;
    EACH_CANDIDATE(other)
    if (other != thread && !only_communicates(other, now))
        left -= share_of(other, now, length).active;
    left = clamped(left - TALP_LOAD(waiting.claimed), length > 0 ? length : 0);
    waiting.claimed += left;
    return left;
}

void talp_delegates_review(talp_ticks now) {
    choice chosen;
    review(now, &chosen);
}

void talp_delegates_review_for(talp_thread *thread, talp_ticks now) {
    if (now < thread->delegation.review_due || !is_candidate(thread))
        return;
    thread->delegation.review_due = now + active_time(thread, now) / 64;
    talp_delegates_review(now);
}

bool talp_thread_stands_in(talp_thread *thread) {
    if (TALP_LOAD(thread->delegation.is_delegate))
        return true;
    if (!talp_main_thread_waits(main_thread()) || !is_candidate(thread))
        return false;
    talp_ticks now = talp_clock_now();
    talp_delegates_review_for(thread, now);
    return may_be_waited_for(thread, now);
}

/* Events are taken over even if they came before the wait, as a new thread's first often do. */
static bool counts_events(int slot) {
    return slot == TALP_SLOT_MPI_CALLS || slot == TALP_SLOT_PARALLELS || slot == TALP_SLOT_TASKS;
}

/* A thread that is no delegate gives only its MPI time: the process waited for MPI then. */
static void add_gains(const choice *chosen, talp_ticks now, bool for_good, talp_amounts *sum) {
    talp_ticks mpi_left = chosen->length;
    for (const share *each = chosen->of; each < chosen->of + chosen->count; each++) {
        talp_delegation *own = &each->thread->delegation;
        talp_ticks mpi = clamped(each->mpi, mpi_left);
        mpi_left -= mpi;
        sum->slot[TALP_SLOT_MPI] += mpi;
        if (!TALP_LOAD(own->is_delegate))
            continue;
        talp_amounts ledger;
        talp_thread_read(each->thread, now, &ledger);
        for (int slot = TALP_SLOT_MPI_CALLS; slot < TALP_SLOT_COUNT; slot++) {
            sum->slot[slot] += ledger.slot[slot] - TALP_LOAD(own->at_wait[slot]);
            if (for_good)
                TALP_STORE(own->at_wait[slot], ledger.slot[slot]);
        }
    }
}

void talp_delegates_add_wait(talp_ticks now, talp_amounts *amounts) {
    choice chosen;
    choose(now, &chosen);
    add_gains(&chosen, now, false, amounts);
}

/* A delegate that waits holds the process up only if the main thread and no other delegate could be
 * working instead. */
static bool another_has_the_turn(const talp_thread *thread) {
    if (!talp_main_thread_waits(main_thread()) ||
        TALP_LOAD(waiting.since) > TALP_LOAD(thread->stretch_began))
        return true;
    EACH_CANDIDATE(other)
    if (other != thread && TALP_LOAD(other->delegation.is_delegate))
        return true;
    return false;
}

talp_ticks talp_wait_covered_until(const talp_thread *thread, talp_ticks now, bool ends) {
    if (!talp_main_thread_waits(thread)) {
        bool is_covered = TALP_LOAD(thread->delegation.is_delegate) &&
                          talp_span_is_open(&thread->delegation.idle) &&
                          another_has_the_turn(thread);
        return is_covered ? now : 0;
    }
    choice chosen;
    review(now, &chosen);
    talp_ticks until = 0;
    talp_ticks mpi = 0;
    for (const share *each = chosen.of; each < chosen.of + chosen.count; each++) {
        const talp_delegation *own = &each->thread->delegation;
        bool has_stopped = talp_span_is_open(&own->idle) && (ends || !TALP_LOAD(each->thread->tid));
        if (TALP_LOAD(own->is_delegate))
            until = talp_max(until, has_stopped ? talp_min(TALP_LOAD(own->idle_since), now) : now);
        mpi += each->mpi;
    }
    /* A thread that is no delegate stands for the wait only with its MPI time. */
    return until || 2 * mpi <= chosen.length ? until : talp_min(now - chosen.length + mpi, now);
}

int64_t talp_delegates_other_calls(talp_ticks now) {
    talp_amounts amounts = {0};
    talp_delegates_add_wait(now, &amounts);
    int64_t calls = -amounts.slot[TALP_SLOT_MPI_CALLS];
    EACH_CANDIDATE(thread) {
        calls -= TALP_LOAD(thread->delegation.at_wait[TALP_SLOT_MPI_CALLS]);
        if (!TALP_LOAD(thread->delegation.is_delegate))
            continue;
        talp_thread_read(thread, now, &amounts);
        calls += amounts.slot[TALP_SLOT_MPI_CALLS];
    }
    return calls;
}

const talp_thread *talp_forking_thread(void) {
    if (talp_main_thread_waits(main_thread())) {
        EACH_CANDIDATE(thread) {
            const talp_team *team = TALP_ACQUIRE(thread->forked);
            if (team && (TALP_ACQUIRE(team->serial) & 1) && talp_thread_is_counted(thread))
                return thread;
        }
    }
    return main_thread();
}

static __attribute__((noinline)) void note_ledger(talp_thread *thread, talp_ticks now) {
    talp_amounts ledger;
    talp_thread_read(thread, now, &ledger);
    for (int slot = TALP_SLOT_MPI; slot < TALP_SLOT_COUNT; slot++)
        if (!counts_events(slot))
            TALP_STORE(thread->delegation.at_wait[slot], ledger.slot[slot]);
}

TALP_HOT_INLINE void set_idle(talp_thread *thread, bool idle, talp_ticks now) {
    talp_span *span = &thread->delegation.idle;
    if (idle && !talp_span_is_open(span)) {
        TALP_STORE(thread->delegation.idle_since, now);
        talp_span_open(span, now);
    } else if (!idle && talp_span_is_open(span)) {
        talp_span_close(span, now);
    }
}

static __attribute__((noinline)) void note_others(const talp_thread *thread, talp_ticks now) {
    for (talp_thread *each = TALP_ACQUIRE(talp_threads); each; each = each->next) {
        if (TALP_LOAD(each->root) || each == thread)
            continue;
        talp_delegation *theirs = &each->delegation;
        TALP_STORE(theirs->at_wait[TALP_SLOT_ELAPSED], active_time(each, now));
        if (!is_candidate(each))
            continue;
        note_ledger(each, now);
        if (!TALP_LOAD(theirs->waited_for) && !talp_span_is_open(&theirs->idle))
            TALP_STORE(theirs->is_peer,
                       TALP_LOAD(theirs->main_events_at_start) != events_of_main_thread());
    }
}

static bool is_only_record(const talp_thread *thread) {
    const talp_thread *first = TALP_ACQUIRE(talp_threads);
    return !first || (first == thread && !thread->next);
}

void talp_wait_begin(talp_thread *thread, talp_wait_kind kind, talp_ticks now) {
    if (TALP_UNLIKELY(talp_span_is_open(&thread->delegation.idle) ||
                      TALP_LOAD(waiting.waiter) == thread))
        talp_wait_end(thread, now);
    if (kind == TALP_WAIT_FOR_THREAD)
        set_idle(thread, true, now);
    if (thread != main_thread())
        return;
    if (!is_only_record(thread))
        note_others(thread, now);
    TALP_STORE(waiting.since, now);
    TALP_STORE(waiting.claimed, 0);
    TALP_STORE(waiting.kind, kind);
    TALP_RELEASE(waiting.waiter, thread);
}

static __attribute__((noinline)) void take_over(talp_thread *thread, const choice *chosen,
                                                talp_ticks now) {
    talp_amounts gains = {0};
    add_gains(chosen, now, true, &gains);
    for (const share *each = chosen->of; each < chosen->of + chosen->count; each++)
        TALP_ADD(each->thread->delegation.waited_for, each->active);
    for (int slot = TALP_SLOT_MPI; slot < TALP_SLOT_COUNT; slot++) {
        if (gains.slot[slot] && slot >= TALP_NARROW_SLOTS)
            talp_thread_widen(thread);
        talp_span_add(&thread->ledger.slot[slot], gains.slot[slot]);
    }
}

void talp_wait_end(talp_thread *thread, talp_ticks now) {
    set_idle(thread, false, now);
    if (!talp_main_thread_waits(thread))
        return;
    choice chosen;
    review(now, &chosen);
    TALP_RELEASE(waiting.waiter, NULL);
    if (chosen.count)
        take_over(thread, &chosen, now);
}

bool talp_wait_end_alone(talp_thread *thread, talp_ticks now) {
    if (talp_main_thread_waits(thread)) {
        if (!is_only_record(thread)) {
            EACH_CANDIDATE(other)
            return false;
        }
        TALP_RELEASE(waiting.waiter, NULL);
    } else if (TALP_LOAD(thread->delegation.is_delegate)) {
        return false;
    }
    set_idle(thread, false, now);
    return true;
}

void talp_early_wait_begin(talp_wait_kind kind) {
    set_idle(&talp_first_thread, kind == TALP_WAIT_FOR_THREAD, 0);
    TALP_STORE(waiting.kind, kind);
    TALP_RELEASE(waiting.waiter, &talp_first_thread);
}

void talp_early_wait_end(void) {
    set_idle(&talp_first_thread, false, 0);
    TALP_RELEASE(waiting.waiter, NULL);
}

void talp_delegate_thread_begins(talp_thread *thread) {
    talp_delegation *own = &thread->delegation;
    bool has_mpi = TALP_LOAD(talp_world.rank) >= 0;
    TALP_STORE(own->main_events_at_start, events_of_main_thread());
    TALP_STORE(own->others_cpu_at_start, has_mpi ? cpu_ns_of_others(thread) : 0);
    TALP_STORE(own->others_compute, false);
    own->review_due = 0;
    set_idle(thread, false, talp_clock_now());
}

void talp_delegate_thread_ends(talp_thread *thread) {
    talp_ticks now = talp_clock_now();
    /* Its clock is about to go. */
    if (is_candidate(thread) && talp_main_thread_waits(main_thread()))
        check_for_unseen_work(thread, now, now - TALP_LOAD(waiting.since));
    /* If it is the main thread, it waits for the others from now on. */
    talp_wait_begin(thread, TALP_WAIT_FOR_THREAD, now);
}
