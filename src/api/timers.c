/* Plain timers. A timer measures nothing itself: it shows its region's totals since some reading of
 * them, so that setting timers aside leaves the regions, and the report, alone. */
#include "src/api/timers.h"

#include <stdlib.h>

#include "src/api/common.h"
#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/core/figures.h"
#include "src/core/handle.h"
#include "src/core/metadata.h"

/* In ticks, whose length in nanoseconds is refined as the run goes on. Starting and stopping a
 * borrowed timer is a hot path, so these are integers. */
typedef talp_wall_time totals;

/* A timer within one phase. Its value is `kept`, plus the region's gain over `base` if it follows.
 */
typedef struct {
    totals kept;
    totals base;
    int base_resets; /* the region's count of resets; a later reset makes the base zero */
    bool follows;
    bool borrowed; /* an outer phase holds the region open, so start and stop only set `follows` */
    int place;     /* in the listing, from 1; 0 if this phase has not used it */
} view;

struct talp_timer {
    talp_region *region;
    _Atomic bool listed; /* by this phase */
    _Atomic bool plain;  /* listed and not borrowed: start and stop are the region's own */
    view view;
    _Atomic(struct talp_timer *) next;
};

/* A phase that is set aside: the views of the timers that there were, in their order. */
typedef struct phase {
    struct phase *outer;
    int depth;
    int places;
    size_t count;
    struct {
        view view;
        bool was_open;
    } saved[];
} phase;

/* All under the lock, as are the views. */
static _Atomic(talp_timer *) timers;
static _Atomic(talp_timer *) *list_end = &timers;
static size_t timer_count;
static int places;
static phase *aside;

static totals shown(const talp_timer *timer) {
    const view *seen = &timer->view;
    if (!seen->follows)
        return seen->kept;
    totals now = talp_wall_time_of(timer->region);
    if (seen->base_resets != TALP_LOAD(timer->region->resets))
        return now;
    return (totals){seen->kept.ticks + now.ticks - seen->base.ticks,
                    seen->kept.visits + now.visits - seen->base.visits};
}

static void follow(talp_timer *timer) {
    timer->view.base = talp_wall_time_of(timer->region);
    timer->view.base_resets = TALP_LOAD(timer->region->resets);
    timer->view.follows = true;
}

static void hold(talp_timer *timer) {
    timer->view.kept = shown(timer);
    timer->view.follows = false;
}

static void set_view(talp_timer *timer, view fresh) {
    timer->view = fresh;
    TALP_STORE(timer->listed, fresh.place != 0);
    TALP_STORE(timer->plain, fresh.place && !fresh.borrowed);
}

/* Makes the timer zero and stopped, without changing its region. */
static void zero(talp_timer *timer, int place, bool borrowed) {
    set_view(timer, (view){.place = place, .borrowed = borrowed});
    if (!borrowed)
        follow(timer);
}

static void list(talp_timer *timer) {
    if (!timer->view.place)
        timer->view.place = ++places;
    set_view(timer, timer->view);
}

static talp_timer *create(talp_region *region) {
    talp_timer *timer = calloc(1, sizeof *timer);
    if (!timer) {
        talp_drop(TALP_DROP_MEMORY);
        return NULL;
    }
    timer->region = region;
    if (aside)
        zero(timer, 0, talp_region_is_open(region));
    else
        timer->view.follows = true;
    TALP_RELEASE(region->timer, timer);
    TALP_RELEASE(*list_end, timer);
    list_end = &timer->next;
    timer_count++;
    return timer;
}

static talp_timer *find_or_create(const char *name) {
    talp_monitor_switch_on();
    talp_lock();
    talp_region *region = talp_region_register(name, "region");
    talp_timer *timer = region ? TALP_LOAD(region->timer) : NULL;
    if (region && !timer)
        timer = create(region);
    if (timer)
        list(timer);
    talp_unlock();
    return timer;
}

TALP_EXPORT talp_timer *talp_timer_get(const char *name) {
    if (!name)
        return NULL;
    /* Callers may look a timer up at each use. */
    const talp_region *region = talp_region_find(name);
    talp_timer *timer = region ? TALP_ACQUIRE(region->timer) : NULL;
    return timer && TALP_LOAD(timer->listed) ? timer : TALP_GUARDED(find_or_create, name);
}

static __attribute__((noinline)) int switch_slowly(talp_timer *timer, bool on) {
    talp_lock();
    if (on)
        list(timer);
    bool borrowed = timer->view.borrowed;
    bool changes = borrowed && timer->view.follows != on;
    if (changes && on) {
        timer->view.kept.visits += TALP_LOAD(talp_clock.running);
        follow(timer);
    } else if (changes) {
        hold(timer);
    }
    talp_unlock();
    if (borrowed)
        return changes ? DLB_SUCCESS : DLB_NOUPDT;
    dlb_monitor_t *handle = &timer->region->handle;
    return on ? dlb_monitoring_region_start(handle) : dlb_monitoring_region_stop(handle);
}

TALP_EXPORT int talp_timer_start(talp_timer *timer) {
    if (TALP_LIKELY(timer && TALP_LOAD(timer->plain)))
        return dlb_monitoring_region_start(&timer->region->handle);
    return timer ? switch_slowly(timer, true) : DLB_ERR_NOENT;
}

TALP_EXPORT int talp_timer_stop(talp_timer *timer) {
    if (TALP_LIKELY(timer && TALP_LOAD(timer->plain)))
        return dlb_monitoring_region_stop(&timer->region->handle);
    return timer ? switch_slowly(timer, false) : DLB_ERR_NOENT;
}

static int clear(talp_timer *timer) {
    int code = talp_timer_stop(timer);
    if (code < 0)
        return code;
    talp_lock();
    if (!aside)
        talp_handle_reset(timer->region);
    zero(timer, timer->view.place, timer->view.borrowed);
    talp_unlock();
    return DLB_SUCCESS;
}

TALP_EXPORT int talp_timer_clear(talp_timer *timer) {
    return TALP_GUARDED(clear, timer);
}

/* NaN if it is not measured. */
static double nanoseconds(const talp_timer *timer, talp_ticks ticks) {
    if (!TALP_LOAD(timer->region->selected))
        return NAN;
    talp_instant when = {.ns_per_tick = talp_clock_ns_per_tick()};
    return talp_instant_ns(&when, (double)ticks);
}

static void read_seconds(const talp_timer *timer, double *seconds) {
    talp_lock();
    *seconds = nanoseconds(timer, shown(timer).ticks) / 1e9;
    talp_unlock();
}

TALP_EXPORT double talp_timer_seconds(talp_timer *timer) {
    double seconds = NAN;
    if (timer)
        TALP_GUARDED(read_seconds, timer, &seconds);
    return seconds;
}

static void set_aside(phase *saving) {
    *saving = (phase){aside, aside ? aside->depth + 1 : 1, places, timer_count};
    size_t at = 0;
    for (talp_timer *timer = timers; timer; timer = timer->next, at++) {
        bool open = talp_region_is_open(timer->region);
        if (!open)
            hold(timer);
        saving->saved[at].view = timer->view;
        saving->saved[at].was_open = open;
        zero(timer, 0, open);
    }
    aside = saving;
    places = 0;
}

static int begin_phase(void) {
    talp_lock();
    bool too_deep = aside && aside->depth == TALP_MAX_DEPTH;
    phase *saving = too_deep ? NULL : malloc(sizeof *saving + timer_count * sizeof *saving->saved);
    if (saving)
        set_aside(saving);
    else
        talp_drop(too_deep ? TALP_DROP_DEPTH : TALP_DROP_MEMORY);
    talp_unlock();
    return saving ? DLB_SUCCESS : DLB_ERR_NOMEM;
}

TALP_EXPORT int talp_timers_set_aside(void) {
    return talp_threads_are_inherited() ? DLB_ERR_NOTALP : TALP_GUARDED(begin_phase);
}

static void restore(const phase *outer) {
    size_t at = 0;
    for (talp_timer *timer = timers; timer; timer = timer->next, at++) {
        if (timer->view.place)
            talp_timer_stop(timer);
        if (at >= outer->count) {
            zero(timer, 0, outer->outer && talp_region_is_open(timer->region));
            continue;
        }
        set_view(timer, outer->saved[at].view);
        if (!outer->saved[at].was_open)
            follow(timer);
    }
    aside = outer->outer;
    places = outer->places;
}

static int end_phase(void) {
    talp_lock();
    phase *outer = aside;
    int code = outer ? DLB_SUCCESS : DLB_NOUPDT;
    if (outer)
        restore(outer);
    free(outer);
    talp_unlock();
    return code;
}

TALP_EXPORT int talp_timers_restore(void) {
    return talp_threads_are_inherited() ? DLB_ERR_NOTALP : TALP_GUARDED(end_phase);
}

static void capture_timer(talp_encoder *encoder, const talp_timer *timer) {
    totals now = shown(timer);
    talp_row row;
    talp_row_clear(&row);
    row.number = -1;
    row.texts[0] = talp_region_name(timer->region);
    double *value = row.value;
    value[TALP_F_PROCESSES] = 1;
    value[TALP_F_VISIT_ORDER] = (double)encoder->origin * TALP_MAX_REGIONS + timer->view.place;
    value[TALP_F_INCLUSIVE] = value[TALP_F_MIN_INCLUSIVE] = value[TALP_F_MAX_INCLUSIVE] =
        nanoseconds(timer, now.ticks);
    if (!isnan(value[TALP_F_INCLUSIVE]))
        value[TALP_F_MAX_CALLS] = (double)now.visits;
    talp_encoder_row(encoder, TALP_T_TREE, &row);
}

void talp_capture_timers(talp_encoder *encoder, void *context) {
    talp_row run;
    talp_row_clear(&run);
    run.value[TALP_F_PROCESSES] = 1;
    run.value[TALP_F_WORLD_SIZE] = TALP_LOAD(talp_world.size);
    talp_encoder_row(encoder, TALP_T_RUN, &run);
    talp_capture_metadata(encoder, context);
    talp_lock();
    for (const talp_timer *timer = timers; timer; timer = timer->next)
        if (timer->view.place)
            capture_timer(encoder, timer);
    talp_unlock();
}
