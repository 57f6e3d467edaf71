#include "src/core/team_ledger.h"

#include "src/core/cpus.h"
#include "src/core/delegates.h"
#include "src/core/listener.h"

typedef struct {
    int64_t idle;
    int64_t mpi;
} member_times;

/* MPI totals are published only once the team is known to call MPI, so any of them may be stale.
 * They only rise, and before that they stood as at the fork. */
static int64_t mpi_gain(int64_t at_end, int64_t before_stretch, int64_t at_fork) {
    int64_t before = before_stretch > at_fork ? before_stretch : at_fork;
    return at_end > before ? at_end - before : 0;
}

/* False if the member is not measured. */
static bool times_in_stretch(const talp_team *team, int number, int64_t barrier, bool is_first,
                             talp_ticks now, member_times *out) {
    const talp_thread *member = number ? talp_team_member(team, number) : team->master;
    if (!member)
        return false;
    int64_t idle = !barrier ? talp_idle_time(member, now)
                   : number ? TALP_LOAD(member->at_barrier[barrier & 1].idle)
                            : team->idle_at_barrier;
    int64_t mpi = !barrier ? talp_ledger_slot(&member->ledger, TALP_SLOT_MPI, now)
                  : number ? TALP_LOAD(member->mpi_at_barrier[barrier & 1])
                           : team->mpi_at_barrier;
    if (number) {
        talp_ticks forked = TALP_LOAD(team->at_fork[TALP_SLOT_ELAPSED]);
        out->idle = idle - (is_first ? forked - TALP_LOAD(member->joined_active)
                                     : TALP_LOAD(member->idle_before_stretch));
        out->mpi = mpi_gain(mpi, TALP_LOAD(member->mpi_before_stretch),
                            TALP_LOAD(member->joined[TALP_SLOT_MPI]));
    } else {
        out->idle = idle - TALP_LOAD(team->idle_before_stretch);
        out->mpi = mpi_gain(mpi, TALP_LOAD(team->mpi_before_stretch),
                            TALP_LOAD(team->at_fork[TALP_SLOT_MPI]));
    }
    return true;
}

/* The member that was idle least sets the stretch's length. Had MPI taken no time, the one with the
 * least of idle and MPI time together would have; the difference is what MPI held the team up by.
 */
int64_t talp_team_held_up(const talp_team *team, int64_t barrier, bool is_first, talp_ticks now) {
    int size = TALP_LOAD(team->size);
    int64_t least = INT64_MAX;
    int64_t least_without_mpi = INT64_MAX;
    member_times each;
    for (int number = 0; number < size; number++) {
        if (!times_in_stretch(team, number, barrier, is_first, now, &each))
            continue;
        least = each.idle < least ? each.idle : least;
        if (each.idle + each.mpi < least_without_mpi)
            least_without_mpi = each.idle + each.mpi;
    }
    least = least > 0 ? least : 0;
    int64_t held_up = 0;
    for (int number = 0; least_without_mpi > least && number < size; number++)
        if (times_in_stretch(team, number, barrier, is_first, now, &each) && each.idle > least)
            held_up += (each.idle < least_without_mpi ? each.idle : least_without_mpi) - least;
    return held_up;
}

/* What a worker's slot has gained since its last join. */
TALP_HOT_INLINE int64_t gain(talp_thread *worker, talp_slot slot, int64_t reading, bool joining) {
    int64_t gained = reading - TALP_LOAD(worker->joined[slot]);
    if (joining)
        TALP_STORE(worker->joined[slot], reading);
    return gained;
}

TALP_HOT_INLINE void add_worker(talp_thread *worker, talp_ticks now, int64_t elapsed, bool joining,
                                int64_t *added) {
#define GAIN(slot) gain(worker, slot, talp_ledger_slot(&worker->ledger, slot, now), joining)
    /* A worker is in the runtime whenever it is idle, before the fork too. Its time outside the
     * runtime is therefore the figure that belongs wholly to this team. */
    int64_t busy = now - talp_ledger_slot(&worker->ledger, TALP_SLOT_RUNTIME, now);
    int64_t runtime = elapsed - gain(worker, TALP_SLOT_RUNTIME, busy, joining);
    added[TALP_SLOT_WORKER_TIME] += elapsed;
    added[TALP_SLOT_WORKER_RUNTIME] += runtime;
    added[TALP_SLOT_WORKER_MPI] += GAIN(TALP_SLOT_MPI);
    added[TALP_SLOT_WORKER_LOCK] += GAIN(TALP_SLOT_LOCK);
    added[TALP_SLOT_MPI_CALLS] += GAIN(TALP_SLOT_MPI_CALLS);
    added[TALP_SLOT_TASKS] += GAIN(TALP_SLOT_TASKS);
    /* The rest comes from teams of its own. */
    if (TALP_LIKELY(!TALP_LOAD(worker->forked)))
        return;
    added[TALP_SLOT_WORKER_TIME] += GAIN(TALP_SLOT_WORKER_TIME);
    added[TALP_SLOT_WORKER_RUNTIME] += GAIN(TALP_SLOT_WORKER_RUNTIME);
    added[TALP_SLOT_WORKER_MPI] += GAIN(TALP_SLOT_WORKER_MPI);
    added[TALP_SLOT_WORKER_LOCK] += GAIN(TALP_SLOT_WORKER_LOCK);
    added[TALP_SLOT_PARALLELS] += GAIN(TALP_SLOT_PARALLELS);
    added[TALP_SLOT_SCHEDULING] += GAIN(TALP_SLOT_SCHEDULING);
    added[TALP_SLOT_HELD_UP] += GAIN(TALP_SLOT_HELD_UP);
#undef GAIN
}

/* Gives what the team adds to its forker's first TALP_TEAM_SLOTS, and the whole team's amounts. */
TALP_HOT_INLINE void sum_team(const talp_team *team, const talp_ledger *ledger, talp_ticks now,
                              bool joining, int64_t *added, int64_t *whole) {
    int64_t elapsed = now - TALP_LOAD(team->at_fork[TALP_SLOT_ELAPSED]);
    int size = TALP_LOAD(team->size);
    added[TALP_SLOT_SCHEDULING] = TALP_LOAD(team->scheduling);
    added[TALP_SLOT_HELD_UP] = TALP_LOAD(team->held_up);
    for (int number = 1; number < size; number++) {
        talp_thread *worker = talp_team_member(team, number);
        if (worker)
            add_worker(worker, now, elapsed, joining, added);
    }
#pragma GCC unroll 16
    for (int slot = 0; slot < TALP_TEAM_SLOTS; slot++)
        whole[slot] =
            talp_ledger_slot(ledger, slot, now) - TALP_LOAD(team->at_fork[slot]) + added[slot];
    if (TALP_LOAD(team->outermost) == team)
        added[TALP_SLOT_MPI_IN_TEAM] = whole[TALP_SLOT_MPI];
}

/* The same for the later slots, which most runs never use. */
static void sum_rest(const talp_team *team, talp_ticks now, bool oversize, bool joining,
                     const int64_t *whole, int64_t *added) {
    if (oversize) {
        added[TALP_SLOT_OVERSIZE_ELAPSED] += whole[TALP_SLOT_ELAPSED];
        TALP_EACH_PART(part)
            if (talp_part_slots[part].oversize)
                added[talp_part_slots[part].oversize] += talp_team_part(whole, part);
    }
    for (int number = 1; number < TALP_LOAD(team->size); number++) {
        talp_thread *worker = talp_team_member(team, number);
        for (int slot = TALP_FIRST_SUMMED_SLOT; worker && slot < TALP_SLOT_COUNT; slot++)
            added[slot] +=
                gain(worker, slot, talp_ledger_slot(&worker->ledger, slot, now), joining);
    }
}

static bool is_oversize(const talp_team *team) {
    return TALP_LOAD(team->outermost) == team && talp_cpus_exceeds_share(talp_team_width(team));
}

void talp_team_fold(talp_team *team, talp_ticks now, int64_t *whole) {
    talp_ledger *ledger = &team->master->ledger;
    int64_t added[TALP_TEAM_SLOTS] = {0};
    sum_team(team, ledger, now, true, added, whole);
#pragma GCC unroll 16
    for (int slot = TALP_SLOT_MPI_CALLS; slot < TALP_TEAM_SLOTS; slot++)
        talp_span_add(&ledger->slot[slot], added[slot]);

    bool oversize = is_oversize(team);
    if (TALP_UNLIKELY(oversize || TALP_LOAD(talp_sums_source_slots))) {
        talp_amounts rest = {0};
        sum_rest(team, now, oversize, true, whole, rest.slot);
        for (int slot = TALP_TEAM_SLOTS; slot < TALP_SLOT_COUNT; slot++)
            talp_span_add(&ledger->slot[slot], rest.slot[slot]);
    }
}

void talp_thread_read(const talp_thread *thread, talp_ticks now, talp_amounts *out) {
    const talp_team *team = TALP_ACQUIRE(thread->forked);
    int64_t serial = team ? TALP_ACQUIRE(team->serial) : 0;
    talp_ledger_read(&thread->ledger, now, out);
    if (TALP_UNLIKELY(talp_main_thread_waits(thread)))
        talp_delegates_add_wait(now, out);
    if (!(serial & 1) || TALP_LOAD(team->at_fork[TALP_SLOT_ELAPSED]) > now)
        return;

    talp_amounts added = {0};
    int64_t whole[TALP_TEAM_SLOTS];
    sum_team(team, &thread->ledger, now, false, added.slot, whole);
    if (TALP_LOAD(team->calls_mpi)) {
        int64_t held_up = talp_team_held_up(team, 0, TALP_LOAD(team->barriers) <= 1, now);
        added.slot[TALP_SLOT_HELD_UP] += held_up;
        whole[TALP_SLOT_HELD_UP] += held_up;
    }
    sum_rest(team, now, is_oversize(team), false, whole, added.slot);
    if (TALP_ACQUIRE(team->serial) != serial) {
        /* It joined meanwhile, so the ledger has it now. */
        talp_ledger_read(&thread->ledger, now, out);
        return;
    }
    for (int slot = 0; slot < TALP_SLOT_COUNT; slot++)
        out->slot[slot] += added.slot[slot];
}
