#include "src/core/handle.h"

#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/core/affinity.h"
#include "src/core/capture.h"
#include "src/core/listener.h"
#include "src/core/tally_scope.h"

talp_live_scale talp_live;

/* Threads that keep stopping a region at the same moments would fight over the struct's cache
 * lines. After so many collisions within LAG_NS, their stops leave it alone for that long, and are
 * listed as those of a team are. */
enum { COLLISIONS = 64, LAG_NS = 250000 };
static _Atomic bool any_has_lagged;

/* The scale is measured again each time the run doubles in length, which keeps the error of any
 * time within that of two clock readings. */
static __attribute__((noinline)) void renew_scale(talp_ticks now) {
    talp_cpus cpus = talp_cpus_at(now);
    TALP_STORE(talp_live.scale, talp_clock_scale());
    TALP_STORE(talp_live.cpus, cpus.count);
    TALP_STORE(talp_live.origin_ns, talp_clock_origin_ns());
    TALP_RELEASE(talp_live.valid_until, 2 * now < cpus.valid_until ? 2 * now : cpus.valid_until);
}

static int64_t finished_visits(const talp_region *region) {
    int64_t visits = 0;
    for (const talp_tally *tally = TALP_ACQUIRE(region->tallies); tally; tally = tally->next)
        if (!TALP_ACQUIRE(tally->is_forgotten))
            visits += TALP_LOAD(tally->visits) - talp_tally_is_open(tally);
    return visits > 0 ? visits : 0;
}

static void fill(talp_region *region) {
    if (TALP_UNLIKELY(TALP_LOAD(talp_live.is_withheld)))
        return;
    talp_ticks now = talp_clock_now();
    if (TALP_UNLIKELY(now >= TALP_ACQUIRE(talp_live.valid_until)))
        renew_scale(now);
    talp_times times;
    talp_amounts events;
    talp_figures_for_handle(region, now, TALP_LOAD(talp_live.scale), TALP_LOAD(talp_live.cpus),
                            &times, &events);

    dlb_monitor_t *handle = &region->handle;
    const int64_t *counts = events.slot;
    bool counted = !talp_is_unmeasured(TALP_SOURCE_COUNTERS);
    float mask_size = (float)talp_affinity_count(); /* exact, so it raises no flag */
    __atomic_store(&handle->avg_cpus, &mask_size, __ATOMIC_RELAXED);
    TALP_SET_FIELD(handle, num_cpus, times.cpus);
    TALP_SET_FIELD(handle, cycles, counted ? counts[TALP_SLOT_COUNTERS] : 0);
    TALP_SET_FIELD(handle, instructions, counted ? counts[TALP_SLOT_COUNTERS + 1] : 0);
    TALP_SET_FIELD(handle, num_measurements, talp_saturated_int(finished_visits(region)));
    TALP_SET_FIELD(handle, num_resets, TALP_LOAD(region->resets));
    TALP_SET_FIELD(handle, num_mpi_calls, counts[TALP_SLOT_MPI_CALLS]);
    TALP_SET_FIELD(handle, num_omp_parallels, counts[TALP_SLOT_PARALLELS]);
    TALP_SET_FIELD(handle, num_omp_tasks, counts[TALP_SLOT_TASKS]);
    TALP_SET_FIELD(handle, elapsed_time, talp_saturated_ns(times.elapsed));
    TALP_SET_FIELD(handle, useful_time, talp_saturated_ns(times.part[TALP_PART_USEFUL]));
    TALP_SET_FIELD(handle, mpi_time, talp_saturated_ns(times.part[TALP_PART_MPI]));
    TALP_SET_FIELD(handle, omp_load_imbalance_time,
                   talp_saturated_ns(times.part[TALP_PART_OMP_IMBALANCE]));
    TALP_SET_FIELD(handle, omp_scheduling_time,
                   talp_saturated_ns(times.part[TALP_PART_OMP_SCHEDULING]));
    TALP_SET_FIELD(handle, omp_serialization_time,
                   talp_saturated_ns(times.part[TALP_PART_OMP_SERIALIZATION]));
    TALP_NOTIFY(handle_refresh, region, &times, &events);
}

/* One thread fills the struct at a time, and nobody waits. If others asked meanwhile it does one
 * more round, unless a thread is in the region and will do that when it stops: so no thread is held
 * here by the others' requests. False if it was left to another thread. */
static bool try_refresh(talp_region *region) {
    while (atomic_fetch_add(&region->refreshes, 1) == 0) {
        fill(region);
        if (atomic_exchange(&region->refreshes, 0) == 1 || talp_region_is_open(region))
            return true;
    }
    return false;
}

void talp_handle_refresh(talp_region *region) {
    if (TALP_UNLIKELY(TALP_LOAD(region->lags_until)))
        TALP_STORE(region->lags_until, 0);
    try_refresh(region);
}

/* Returns whether a lag begins. Any thread writes these fields; a lost update only delays it. */
static bool note_collision(talp_region *region, talp_ticks now) {
    /* The members of an unmeasured team pass for plain threads, but their waits are not seen. */
    if (talp_is_unmeasured(TALP_SOURCE_OPENMP) || !TALP_LOAD(talp_clock.running))
        return false;
    talp_scale scale = TALP_LOAD(talp_live.scale);
    int collisions = TALP_LOAD(region->collisions) + 1;
    if (talp_scaled(now - TALP_LOAD(region->collisions_since), scale) >= LAG_NS) {
        TALP_STORE(region->collisions_since, now);
        collisions = 1;
    } else if (collisions >= COLLISIONS) {
        TALP_STORE(any_has_lagged, true);
        TALP_STORE(region->lags_until, now + talp_ticks_of(LAG_NS, scale));
        collisions = 0;
    }
    TALP_STORE(region->collisions, collisions);
    return !collisions;
}

dlb_monitor_t *talp_handle_watch(talp_region *region) {
    if (!TALP_LOAD(region->is_watched) && !TALP_LOAD(talp_live.is_withheld)) {
        TALP_STORE(region->is_watched, true);
        if (TALP_ACQUIRE(region->tallies))
            talp_handle_refresh(region);
    }
    return &region->handle;
}

void talp_handles_withhold(void) {
    TALP_STORE(talp_live.is_withheld, true);
}

/* A signal handler that waits may empty the list meanwhile. */
TALP_HOT_INLINE void list_as_stopped(talp_region_tally *flat, talp_ticks started, talp_ticks now) {
    TALP_STORE(flat->last_started, started);
    TALP_RELEASE(flat->last_stopped, now);
    if (TALP_LIKELY(TALP_LOAD(flat->listed_as_stopped)))
        return;
    talp_thread *thread = flat->tally.scope->thread;
    TALP_STORE(flat->listed_as_stopped, true);
    talp_region_tally *next = TALP_LOAD(thread->stopped);
    do
        TALP_STORE(flat->next_stopped, next);
    while (!atomic_compare_exchange_weak(&thread->stopped, &next, flat));
}

static void note_sole_tally(talp_region_tally *flat) {
    talp_lock();
    if (TALP_LOAD(flat->region->tallies) == &flat->tally && !TALP_LOAD(flat->tally.is_forgotten))
        TALP_STORE(flat->region->sole_tally, &flat->tally);
    talp_unlock();
}

static __attribute__((noinline)) void refresh_at_stop(talp_region_tally *flat, talp_ticks started,
                                                      talp_ticks now) {
    talp_region *region = flat->region;
    /* The thread that begins a lag must end it too, even if this is its last stop. */
    if (!try_refresh(region) && note_collision(region, now))
        list_as_stopped(flat, started, now);
    talp_handle_set_interval(&region->handle, started, now);
    if (!TALP_LOAD(region->sole_tally) && !flat->tally.next && !flat->tally.scope->in_team &&
        TALP_LOAD(region->tallies) == &flat->tally)
        TALP_GUARDED(note_sole_tally, flat);
}

void talp_handle_stopped_slowly(talp_region_tally *flat, talp_ticks started, talp_ticks now) {
    /* A team's members would fight over the struct too, so it waits for the join. A lag would not
     * end while the clock stands. */
    if (!TALP_LOAD(flat->tally.scope)->thread->team &&
        (now >= TALP_LOAD(flat->region->lags_until) || !TALP_LOAD(talp_clock.running)))
        refresh_at_stop(flat, started, now);
    else
        list_as_stopped(flat, started, now);
}

/* Puts the tally's last listed visit into the handle, unless that shows a later one. */
static void show_last_visit(const talp_region_tally *flat) {
    dlb_monitor_t *handle = &flat->region->handle;
    int64_t shown = __atomic_load_n(&handle->stop_time, __ATOMIC_RELAXED);
    talp_ticks stopped = TALP_ACQUIRE(flat->last_stopped);
    talp_ticks started = TALP_LOAD(flat->last_started);
    /* The handle shows 0 after a reset. A later start belongs to a stop that is being listed. */
    if (shown && started <= stopped &&
        shown - TALP_LOAD(talp_live.origin_ns) < talp_scaled(stopped, TALP_LOAD(talp_live.scale)))
        talp_handle_set_interval(handle, started, stopped);
}

void talp_handles_catch_up_slowly(talp_thread *thread) {
    talp_region_tally *flat = atomic_exchange(&thread->stopped, NULL);
    for (; flat; flat = TALP_LOAD(flat->next_stopped)) {
        TALP_STORE(flat->listed_as_stopped, false);
        talp_handle_refresh(flat->region);
        show_last_visit(flat);
    }
}

void talp_handles_refresh_lagging(void) {
    if (!TALP_LOAD(any_has_lagged))
        return;
    for (talp_region *region = TALP_ACQUIRE(talp_regions); region;
         region = TALP_ACQUIRE(region->next)) {
        if (!TALP_LOAD(region->collisions_since))
            continue;
        talp_handle_refresh(region);
        for (const talp_tally *tally = TALP_ACQUIRE(region->tallies); tally; tally = tally->next)
            if (TALP_LOAD(((const talp_region_tally *)tally)->listed_as_stopped))
                show_last_visit((const talp_region_tally *)tally);
    }
}

void talp_handles_join(talp_thread *member) {
    talp_region_tally *flat = TALP_ACQUIRE(member->stopped);
    TALP_STORE(member->stopped, NULL);
    for (; flat; flat = TALP_LOAD(flat->next_stopped)) {
        TALP_STORE(flat->listed_as_stopped, false);
        /* The first member to have stopped it refreshes it for all, who have finished by now. */
        dlb_monitor_t *handle = &flat->region->handle;
        if (TALP_LOAD(flat->region->refreshed_at) > TALP_LOAD(flat->last_stopped))
            continue;
        TALP_STORE(flat->region->refreshed_at, talp_clock_now());
        talp_handle_refresh(flat->region);
        talp_handle_set_interval(handle, TALP_LOAD(flat->last_started),
                                 TALP_LOAD(flat->last_stopped));
    }
}

void talp_handle_reset(talp_region *region) {
    talp_lock();
    talp_ticks now = talp_clock_now();
    for (talp_tally *tally = TALP_ACQUIRE(region->tallies); tally; tally = tally->next) {
        if (!tally->is_under_lock && TALP_LOAD(tally->scope)->thread != talp_this_thread) {
            TALP_STORE(tally->is_forgotten, true);
            continue;
        }
        talp_amounts ledger;
        talp_scope_read(tally->scope, now, &ledger);
        talp_tally_clear(tally, &ledger);
    }
    talp_charges_clear(&region->charges);
    TALP_STORE(region->before_global, 0);
    TALP_STORE(region->sole_tally, NULL);
    talp_unlock();
    TALP_NOTIFY(handle_reset, region);
    atomic_fetch_add(&region->resets, 1);
    talp_handle_refresh(region);
    TALP_SET_FIELD(&region->handle, start_time, 0);
    TALP_SET_FIELD(&region->handle, stop_time, 0);
}
