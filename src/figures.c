#include "src/figures.h"

#include "src/lane.h"
#include "src/team_ledger.h"

/* Tallies that count in the same way. */
typedef struct {
    int threads;
    int64_t visits;
    talp_ticks longest;
    talp_ticks longest_exclusive;
    talp_amounts sum;
} group;

typedef struct {
    group main;  /* entered by the main thread, outside parallel regions */
    group team;  /* entered inside its parallel regions */
    group other; /* by any other thread */
} groups;

/* CPU time in ticks. */
typedef struct {
    double useful;
    double mpi;
    double runtime;
    double scheduling;
    double lock;
    double gpu; /* the part of `useful` that was inside CUDA */
} cpu_time;

talp_moment talp_moment_now(void) {
    talp_moment moment = {.now = talp_clock_now(), .ns_per_tick = talp_clock_ns_per_tick()};
    const talp_team *team = TALP_ACQUIRE(TALP_ACQUIRE(talp_main_thread)->forked);
    bool running = team && (TALP_ACQUIRE(team->serial) & 1);
    moment.cpus =
        talp_cpus_count(moment.now, running ? talp_team_width(team) : 0,
                        running ? moment.now - TALP_LOAD(team->at_fork[TALP_SLOT_ELAPSED]) : 0);
    return moment;
}

static int64_t greater(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static group *group_of(groups *all, const talp_lane *lane) {
    if (!talp_thread_is_counted(lane->thread))
        return &all->other;
    return lane->thread == TALP_LOAD(talp_main_thread) && !lane->in_team ? &all->main : &all->team;
}

/* Returns how many slots of `totals` it filled; the rest would be 0. The ledger is read even for a
 * closed tally, which its thread may open at any moment. */
static int read_tally(const talp_tally *tally, talp_ticks now, talp_amounts *totals) {
    const talp_thread *thread = tally->lane->thread;
    int slots = TALP_LOAD(tally->wide) ? TALP_SLOT_COUNT : TALP_NARROW_SLOTS;
    talp_amounts ledger;
    if (slots == TALP_SLOT_COUNT)
        talp_lane_read(tally->lane, now, &ledger);
    else
        for (talp_slot slot = 0; slot < TALP_NARROW_SLOTS; slot++)
            ledger.slot[slot] = talp_ledger_slot(&thread->ledger, slot, now);
    talp_tally_read(tally, &ledger, slots, totals);
    return slots;
}

/* Threads come and go, so more may have entered than ever ran at once. */
static void fit_to_widest_team(group *team) {
    const talp_team *latest = TALP_ACQUIRE(TALP_ACQUIRE(talp_main_thread)->forked);
    int widest = (int)greater(talp_cpus_widest_team(), latest ? talp_team_width(latest) : 1);
    if (team->threads <= widest)
        return;
    team->threads = widest;
    team->longest =
        greater(team->longest, (team->sum.slot[TALP_SLOT_ELAPSED] + widest - 1) / widest);
}

static void gather(const talp_tally *tally, bool of_path, talp_ticks now, groups *all) {
    *all = (groups){0};
    for (; tally; tally = tally->next) {
        if (TALP_ACQUIRE(tally->is_forgotten))
            continue;
        talp_amounts totals;
        int slots = read_tally(tally, now, &totals);
        int64_t visits = TALP_LOAD(tally->visits);
        if (!visits && !totals.slot[TALP_SLOT_ELAPSED])
            continue;

        group *into = group_of(all, tally->lane);
        into->threads++;
        into->visits += visits;
        into->longest = greater(into->longest, totals.slot[TALP_SLOT_ELAPSED]);
        for (int slot = 0; slot < slots; slot++)
            into->sum.slot[slot] += totals.slot[slot];
        if (of_path)
            into->longest_exclusive =
                greater(into->longest_exclusive,
                        talp_span_read(&((const talp_path_tally *)tally)->exclusive, now));
    }
    if (all->team.threads > 1)
        fit_to_widest_team(&all->team);
}

static void add_main(const int64_t *slot, int cpus, cpu_time *time) {
    talp_parts parts = talp_parts_of(slot);
    /* Teams too large to count are scaled down to the CPUs that do. */
    double room = (double)cpus * (double)slot[TALP_SLOT_OVERSIZE_ELAPSED];
    double used = (double)(slot[TALP_SLOT_OVERSIZE_USEFUL] + slot[TALP_SLOT_OVERSIZE_MPI] +
                           slot[TALP_SLOT_OVERSIZE_RUNTIME]);
    double cut = used > room ? 1 - room / used : 0;
    /* A call outside parallel regions holds up every CPU. */
    double serial_mpi = (double)(slot[TALP_SLOT_MPI] - slot[TALP_SLOT_MPI_IN_TEAM]);
    double serial_gpu = (double)slot[TALP_SLOT_GPU_SERIAL];

    time->useful += (double)parts.useful + (cpus - 1) * serial_gpu -
                    cut * (double)slot[TALP_SLOT_OVERSIZE_USEFUL];
    time->gpu += cpus * serial_gpu + (1 - cut) * (double)slot[TALP_SLOT_GPU_IN_TEAM];
    time->mpi +=
        (double)parts.mpi + (cpus - 1) * serial_mpi - cut * (double)slot[TALP_SLOT_OVERSIZE_MPI];
    time->runtime += (double)parts.runtime - cut * (double)slot[TALP_SLOT_OVERSIZE_RUNTIME];
    time->scheduling +=
        (double)parts.scheduling - cut * (double)slot[TALP_SLOT_OVERSIZE_SCHEDULING];
    time->lock += (double)parts.lock - cut * (double)slot[TALP_SLOT_OVERSIZE_LOCK];
}

static void add_team(const group *team, cpu_time *time) {
    const int64_t *slot = team->sum.slot;
    int64_t shortfall = team->threads * team->longest - slot[TALP_SLOT_ELAPSED];
    time->useful +=
        (double)(slot[TALP_SLOT_ELAPSED] - slot[TALP_SLOT_MPI] - slot[TALP_SLOT_RUNTIME]);
    time->mpi += (double)slot[TALP_SLOT_MPI];
    time->runtime += (double)(slot[TALP_SLOT_RUNTIME] + shortfall);
    time->lock += (double)slot[TALP_SLOT_LOCK];
    time->gpu += (double)(slot[TALP_SLOT_GPU_IN_TEAM] + slot[TALP_SLOT_GPU_SERIAL]);
}

/* Takes at most `*left` out of it. */
static double take(double *left, double wanted) {
    double taken = wanted < *left ? wanted : *left;
    *left -= taken;
    return taken;
}

/* Rounds to nanoseconds so that the parts still sum to the whole. */
static void split(cpu_time time, talp_ticks elapsed, const talp_moment *moment, talp_figures *out) {
    double whole = (double)out->cpus * (double)elapsed;
    double used = time.useful + time.mpi + time.runtime;
    /* More than the whole is left by teams that ran before the run began, or across a boundary. */
    double fit = used > whole && used > 0 ? whole / used : 1;

    out->elapsed = talp_moment_ns(moment, (double)elapsed);
    double left = out->cpus * out->elapsed;
    out->mpi = take(&left, talp_moment_ns(moment, fit * time.mpi));
    out->imbalance = take(&left, talp_moment_ns(moment, fit * time.runtime));
    out->scheduling = take(&out->imbalance, talp_moment_ns(moment, fit * time.scheduling));
    out->serialization = take(&left, talp_moment_ns(moment, whole - used));
    out->gpu = take(&left, talp_moment_ns(moment, fit * time.gpu));
    out->useful = left;
    double imbalance = out->imbalance;
    out->lock = take(&imbalance, talp_moment_ns(moment, fit * time.lock));
}

static void figures_of(const groups *all, const talp_moment *moment, talp_figures *out) {
    out->cpus = (int)greater(all->main.threads ? moment->cpus.count : 0, all->team.threads);
    out->visits = all->main.visits + all->team.visits + all->other.visits;
    cpu_time time = {0};
    add_main(all->main.sum.slot, moment->cpus.count, &time);
    add_team(&all->team, &time);
    split(time, all->main.longest + all->team.longest, moment, out);

    out->other_thread_elapsed = talp_moment_ns(moment, (double)all->other.longest);
    out->exclusive = talp_moment_ns(moment, (double)(all->main.longest_exclusive +
                                                     all->team.longest_exclusive)) +
                     talp_moment_ns(moment, (double)all->other.longest_exclusive);
    out->other_counts = all->other.sum;
    for (int slot = 0; slot < TALP_SLOT_COUNT; slot++)
        out->counts.slot[slot] = all->main.sum.slot[slot] + all->team.sum.slot[slot];
}

void talp_figures_of_region(const talp_region *region, const talp_moment *moment,
                            talp_figures *out) {
    groups all;
    gather(TALP_ACQUIRE(region->tallies), false, moment->now, &all);
    figures_of(&all, moment, out);
}

void talp_figures_of_path(const talp_path *path, const talp_moment *moment, talp_figures *out) {
    groups all;
    gather(TALP_ACQUIRE(path->tallies), true, moment->now, &all);
    figures_of(&all, moment, out);
}

void talp_figures_for_handle(const talp_region *region, const talp_moment *moment,
                             talp_figures *out) {
    groups all;
    gather(TALP_ACQUIRE(region->tallies), false, moment->now, &all);
    if (!all.main.threads && !all.team.threads) {
        all.team = all.other;
        all.other.visits = 0;
    }
    figures_of(&all, moment, out);
}
