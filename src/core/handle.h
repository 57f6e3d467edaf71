/* Keeps the public struct of a region, which applications read directly, up to date. This happens
 * on the hot path, and so in integers. */
#ifndef TALP_HANDLE_H
#define TALP_HANDLE_H

#include "src/base/bounds.h"
#include "src/core/region.h"

/* What turns ticks into figures, cached. Any thread may renew it. */
typedef struct {
    _Atomic talp_ticks valid_until;
    _Atomic talp_scale scale;
    _Atomic int cpus;
    _Atomic int64_t origin_ns;
    _Atomic bool is_withheld;
} talp_live_scale;

extern talp_live_scale talp_live TALP_HIDDEN;

/* Applications may read a field while we write it. */
#define TALP_SET_FIELD(handle, field, value) \
    __atomic_store_n(&(handle)->field, (value), __ATOMIC_RELAXED)

static inline int64_t talp_saturated_ns(talp_int128 ns) {
    return ns >> 63 ? INT64_MAX : (int64_t)ns;
}

static inline int talp_saturated_int(int64_t count) {
    return count < INT32_MAX ? (int)count : INT32_MAX;
}

/* From all of the region's tallies, with open visits up to now. */
void talp_handle_refresh(talp_region *region);

/* Gives the handle to the application, and keeps it current from now on. */
dlb_monitor_t *talp_handle_watch(talp_region *region);

/* From now on no handle gets figures: the application would read them in another layout. */
void talp_handles_withhold(void);

void talp_handle_stopped_slowly(talp_region_tally *flat, talp_ticks started, talp_ticks now);

/* Refreshes the regions that this member of a team has stopped. */
void talp_handles_join(talp_thread *member);

void talp_handles_catch_up_slowly(talp_thread *thread);

/* The calling thread ends or is about to wait, so others may now expect its stops in the handles.
 */
static inline void talp_handles_catch_up(talp_thread *thread) {
    if (TALP_UNLIKELY(TALP_LOAD(thread->stopped)) && !thread->team)
        talp_handles_catch_up_slowly(thread);
}

/* Refreshes every handle that may lag because threads share it. */
void talp_handles_refresh_lagging(void);

/* Forgets the region's visits so far, on all threads. Its place in the tree keeps them. For guarded
 * code. */
void talp_handle_reset(talp_region *region);

static inline void talp_handle_set_interval(dlb_monitor_t *handle, talp_ticks started,
                                            talp_ticks now) {
    talp_scale scale = TALP_LOAD(talp_live.scale);
    int64_t origin = TALP_LOAD(talp_live.origin_ns);
    TALP_SET_FIELD(handle, start_time, origin + talp_scaled(started, scale));
    TALP_SET_FIELD(handle, stop_time, origin + talp_scaled(now, scale));
}

/* The calling thread has closed its tally, which now holds `total`. The usual case is inline: a
 * region of one thread alone, with no OpenMP inside. */
TALP_HOT_INLINE void talp_handle_stopped(talp_region_tally *flat, talp_stamp total,
                                         talp_ticks started, talp_ticks now) {
    talp_tally *tally = &flat->tally;
    talp_region *region = flat->region;
    if (!TALP_LOAD(region->is_watched))
        return;
    if (TALP_UNLIKELY(TALP_LOAD(region->sole_tally) != tally || TALP_LOAD(tally->wide) ||
                      now >= TALP_LOAD(talp_live.valid_until))) {
        talp_handle_stopped_slowly(flat, started, now);
        return;
    }
    talp_scale scale = TALP_LOAD(talp_live.scale);
    const talp_thread *thread = TALP_LOAD(tally->scope)->thread;
    int cpus = talp_thread_leads(thread) ? TALP_LOAD(talp_live.cpus) : 1;
    int64_t elapsed = talp_scaled(total.now, scale);
    /* Untimed calls may have been booked with a little more than they took. */
    int64_t mpi = total.mpi ? talp_min(talp_scaled(total.mpi, scale), elapsed) : 0;
    dlb_monitor_t *handle = &region->handle;
    talp_handle_set_interval(handle, started, now);
    TALP_SET_FIELD(handle, num_cpus, cpus);
    TALP_SET_FIELD(handle, num_measurements, talp_saturated_int(TALP_LOAD(tally->visits)));
    TALP_SET_FIELD(handle, num_mpi_calls, total.mpi_calls);
    TALP_SET_FIELD(handle, elapsed_time, elapsed);
    TALP_SET_FIELD(handle, useful_time, elapsed - mpi);
    TALP_SET_FIELD(handle, mpi_time, mpi * cpus);
    TALP_SET_FIELD(handle, omp_serialization_time, (elapsed - mpi) * (cpus - 1));
}

#endif
