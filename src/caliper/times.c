/* The calls of caliper/RegionProfile.h. */
#include <stdlib.h>
#include <string.h>

#include "caliper/RegionProfile.h"
#include "src/caliper/early.h"
#include "src/caliper/metrics.h"
#include "src/lock.h"
#include "src/monitor.h"

struct talp_cali_times {
    talp_cali_window window;
};

TALP_EXPORT talp_cali_times *talp_cali_times_new(void) {
    return calloc(1, sizeof(talp_cali_times));
}

TALP_EXPORT void talp_cali_times_delete(talp_cali_times *times) {
    talp_cali_times_stop(times);
    talp_cali_times_clear(times);
    free(times);
}

TALP_EXPORT void talp_cali_times_start(talp_cali_times *times) {
    if (!times || times->window.running || !talp_monitor_switch_on())
        return;
    talp_lock();
    talp_cali_window_start(&times->window);
    talp_unlock();
    talp_cali_early_hand_over();
}

TALP_EXPORT void talp_cali_times_stop(talp_cali_times *times) {
    talp_lock();
    if (times && times->window.running)
        talp_cali_window_stop(&times->window);
    talp_unlock();
}

TALP_EXPORT void talp_cali_times_clear(talp_cali_times *times) {
    if (!times)
        return;
    bool was_running = times->window.running;
    talp_cali_times_stop(times);
    talp_cali_window_free(&times->window);
    times->window = (talp_cali_window){0};
    if (was_running)
        talp_cali_times_start(times);
}

/* The innermost of a path and its ancestors that is of this kind, or the root. */
static const talp_path *owner_of(const talp_path *path, const char *kind) {
    while (*kind && path->region && strcmp(TALP_LOAD(path->region->kind), kind) != 0)
        path = path->parent;
    return path;
}

TALP_EXPORT double talp_cali_times_visit(const talp_cali_times *times, const char *kind,
                                         talp_cali_time_visitor *visit, void *context) {
    if (!times || times->window.failed)
        return NAN;
    if (!times->window.running && !times->window.offset)
        return 0;
    talp_ticks now = talp_clock_now();
    double s_per_tick = talp_clock_ns_per_tick() / 1e9;
    for (const talp_path *path = TALP_ACQUIRE(talp_root_path.next); path;
         path = TALP_ACQUIRE(path->next)) {
        /* Not around the visitor, which may throw. */
        talp_lock();
        talp_cali_amounts amounts = talp_cali_path_amounts(&times->window, path, now);
        talp_unlock();
        const talp_path *owner = owner_of(path, kind);
        talp_ticks inclusive = owner == path && !path->recursive ? amounts.time : 0;
        if (owner->region && (amounts.calls || amounts.time))
            visit(talp_region_name(owner->region), (double)inclusive * s_per_tick,
                  (double)amounts.exclusive * s_per_tick, context);
    }
    return (double)talp_cali_window_length(&times->window, now) * s_per_tick;
}
