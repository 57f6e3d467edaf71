/* The calls of caliper/RegionProfile.h. */
#include <stdlib.h>
#include <string.h>

#include "caliper/RegionProfile.h"
#include "src/api/caliper/early.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/job/monitor.h"
#include "src/sources/paths/window.h"

struct talp_cali_times {
    talp_window window;
};

/* In a forked child, another thread may have been changing the window. */
static bool is_usable(const talp_cali_times *times) {
    return times && !talp_threads_are_inherited();
}

TALP_EXPORT talp_cali_times *talp_cali_times_new(void) {
    return TALP_GUARDED(calloc, 1, sizeof(talp_cali_times));
}

static bool start(talp_window *window) {
    if (window->running || !talp_monitor_switch_on())
        return false;
    talp_window_start(window);
    return true;
}

static void destroy(talp_cali_times *times) {
    talp_window_clear(&times->window);
    free(times);
}

TALP_EXPORT void talp_cali_times_delete(talp_cali_times *times) {
    if (is_usable(times))
        TALP_GUARDED(destroy, times);
}

TALP_EXPORT void talp_cali_times_start(talp_cali_times *times) {
    if (is_usable(times) && TALP_GUARDED(start, &times->window))
        talp_cali_early_hand_over();
}

TALP_EXPORT void talp_cali_times_stop(talp_cali_times *times) {
    if (is_usable(times))
        TALP_GUARDED(talp_window_stop, &times->window);
}

TALP_EXPORT void talp_cali_times_clear(talp_cali_times *times) {
    if (!is_usable(times))
        return;
    bool was_running = times->window.running;
    TALP_GUARDED(talp_window_clear, &times->window);
    if (was_running)
        talp_cali_times_start(times);
}

/* The innermost of a path and its ancestors that is of this kind, or the root. */
static const talp_path *owner_of(const talp_path *path, const char *kind) {
    while (*kind && path->region && strcmp(TALP_LOAD(path->region->kind), kind) != 0)
        path = path->parent;
    return path;
}

/* A walk over the paths, which leaves the guard for each call of the visitor: that may throw. */
typedef struct {
    const talp_window *window;
    const char *kind;
    talp_ticks now;
    double s_per_tick;
    double whole_s;
    const talp_path *path;
    double inclusive_s;
    double exclusive_s;
} walk;

static void begin_walk(walk *own) {
    own->now = talp_clock_now();
    own->s_per_tick = talp_clock_ns_per_tick() / 1e9;
    own->whole_s = (double)talp_window_length(own->window, own->now) * own->s_per_tick;
}

/* Moves to the next path that has a part of some region's time, and returns that region. */
static const talp_region *next_part(walk *own) {
    while ((own->path = TALP_ACQUIRE(own->path->next))) {
        talp_lock();
        talp_path_totals totals = talp_window_totals(own->window, own->path, own->now);
        talp_unlock();
        const talp_path *owner = owner_of(own->path, own->kind);
        talp_ticks inclusive = owner == own->path && !owner->recursive ? totals.time : 0;
        own->inclusive_s = (double)inclusive * own->s_per_tick;
        own->exclusive_s = (double)totals.exclusive * own->s_per_tick;
        if (owner->region && (totals.calls || totals.time))
            return owner->region;
    }
    return NULL;
}

TALP_EXPORT double talp_cali_times_visit(const talp_cali_times *times, const char *kind,
                                         talp_cali_time_visitor *visit, void *context) {
    if (!is_usable(times) || times->window.failed)
        return NAN;
    if (!times->window.running && !times->window.offset)
        return 0;
    walk own = {.window = &times->window, .kind = kind, .path = &talp_root_path};
    TALP_GUARDED(begin_walk, &own);
    for (const talp_region *region; (region = TALP_GUARDED(next_part, &own));)
        visit(talp_region_name(region), own.inclusive_s, own.exclusive_s, context);
    return own.whole_s;
}
