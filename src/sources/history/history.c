#include "src/sources/history/history.h"

#include <unistd.h>

#include "metrics/intervals.h"
#include "src/base/guard.h"
#include "src/core/component.h"
#include "src/core/state.h"
#include "src/core/stretch.h"
#include "src/core/world.h"
#include "src/sources/account/account.h"
#include "src/sources/account/suspension.h"

/* A boundary's slot is its number of shortest intervals, modulo this. As it is odd, the boundaries
 * of any length fill all slots, and those that a doubling keeps stay where a capture may be reading
 * them. */
enum { SLOTS = TALP_MAX_INTERVALS + 1 };
_Static_assert(SLOTS % 2 == 1, "doubling must permute the slots");

/* Written by the thread that has put its process's id into `taken_in`. A fork may leave it taken.
 */
static _Atomic pid_t taken_in;
static _Atomic double boundaries[SLOTS][TALP_TOTAL_COUNT];
static _Atomic int64_t known_until; /* the last reading's elapsed time */
static talp_reading last;

static _Atomic bool must_restart;
static bool has_begun; /* under the lock */

static _Atomic double *slot_of(int64_t boundary) {
    return boundaries[boundary / TALP_SHORTEST_INTERVAL_NS % SLOTS];
}

talp_reading talp_history_at(const talp_history *history, int index) {
    const _Atomic double *slot = slot_of(index * history->length);
    talp_reading reading = {0};
    for (int at = 0; index && at < TALP_TOTAL_COUNT; at++)
        reading.total[at] = TALP_LOAD(slot[at]);
    return reading;
}

/* Fills in the boundaries from the last reading to this one. */
static void pass(const talp_reading *next, int64_t length) {
    double from = last.total[TALP_TOTAL_ELAPSED];
    double to = next->total[TALP_TOTAL_ELAPSED];
    for (int64_t boundary = ((int64_t)from / length + 1) * length; (double)boundary <= to;
         boundary += length) {
        talp_reading between =
            talp_reading_between(&last, next, ((double)boundary - from) / (to - from));
        between.total[TALP_TOTAL_ELAPSED] = (double)boundary;
        between.total[TALP_TOTAL_RESIDENT] =
            (to - (double)boundary < (double)length ? next : &last)->total[TALP_TOTAL_RESIDENT];
        for (int at = 0; at < TALP_TOTAL_COUNT; at++)
            TALP_STORE(slot_of(boundary)[at], between.total[at]);
    }
    last = *next;
}

static talp_ticks last_event(void) {
    talp_ticks latest = 0;
    for (const talp_thread *thread = TALP_ACQUIRE(talp_threads); thread; thread = thread->next)
        if (talp_thread_is_counted(thread) && TALP_LOAD(thread->stretch_began) > latest)
            latest = TALP_LOAD(thread->stretch_began);
    return latest;
}

static double chargeable(const talp_reading *reading) {
    return reading->total[TALP_PART_USEFUL] - reading->total[TALP_PART_IO];
}

/* The reading where the present stretches began. The ledgers give it, except for what is found
 * only afterwards, which is divided in proportion. False if that was before the last reading. */
static bool read_last_event(const talp_instant *when, const talp_reading *now, talp_reading *then) {
    talp_instant earlier = *when;
    earlier.now = last_event();
    double length = now->total[TALP_TOTAL_ELAPSED] - last.total[TALP_TOTAL_ELAPSED];
    double since = talp_instant_ns(when, (double)(when->now - earlier.now));
    if (since <= 0 || since >= length)
        return false;
    *then = talp_read_ledgers(&earlier);
    then->total[TALP_TOTAL_ELAPSED] = now->total[TALP_TOTAL_ELAPSED] - since;
    double share = (chargeable(then) - chargeable(&last)) / (chargeable(now) - chargeable(&last));
    talp_reading by_work = talp_reading_between(&last, now, share > 1 ? 1 : share > 0 ? share : 0);
    talp_reading by_time = talp_reading_between(&last, now, 1 - since / length);
#define CHARGED_PART(id, ...) then->total[TALP_PART_##id] = by_work.total[TALP_PART_##id];
#include "metrics/parts.def"
    then->total[TALP_TOTAL_SPIN] = by_work.total[TALP_TOTAL_SPIN];
    then->total[TALP_TOTAL_CPU] = by_time.total[TALP_TOTAL_CPU];
    then->total[TALP_TOTAL_RESIDENT] =
        (since < length / 2 ? now : &last)->total[TALP_TOTAL_RESIDENT];
    return true;
}

static void advance(const talp_instant *when, const talp_reading *now) {
    if (atomic_exchange(&must_restart, false)) {
        TALP_STORE(known_until, 0);
        last = (talp_reading){0};
        last.total[TALP_TOTAL_RESIDENT] = now->total[TALP_TOTAL_RESIDENT];
    }
    double elapsed = now->total[TALP_TOTAL_ELAPSED];
    int64_t length = talp_interval_length(elapsed);
    if (elapsed > last.total[TALP_TOTAL_ELAPSED]) {
        talp_reading then;
        if (read_last_event(when, now, &then))
            pass(&then, length);
        pass(now, length);
        TALP_RELEASE(known_until, (int64_t)elapsed);
    }
    int64_t next = ((int64_t)elapsed / length + 1) * length;
    talp_stretch_alarm = when->now + (talp_ticks)(((double)next - elapsed) / when->ns_per_tick);
    if (must_restart)
        talp_stretch_alarm = 0;
}

static bool take(void) {
    pid_t process = getpid();
    return atomic_exchange(&taken_in, process) != process;
}

static void read_now(void) {
    /* After a stop of the process, a reading must not come before the clock is set back. */
    talp_suspension_now();
    if (!take())
        return;
    /* Not talp_instant_now, which opens a file for each thread. */
    talp_ticks ticks = talp_clock_now();
    talp_instant when = {ticks, talp_clock_ns_per_tick(), talp_cpus_at(ticks)};
    talp_reading now = talp_read_ledgers(&when);
    talp_read_process(&now);
    advance(&when, &now);
    taken_in = 0;
}

static bool is_measuring(void) {
    talp_monitor_state state = TALP_ACQUIRE(talp_state);
    return (state == TALP_ON || state == TALP_STANDBY) && TALP_LOAD(talp_clock.running) &&
           !talp_is_guarded();
}

static void on_alarm(void) {
    if (is_measuring())
        TALP_GUARDED(read_now);
}

/* A thread may compute for hours without an event. */
static void on_tick(void) {
    if (!is_measuring())
        return;
    bool is_due = talp_clock_now() >= TALP_LOAD(talp_stretch_alarm);
    talp_account_catch_up(is_due ? TALP_SHORTEST_INTERVAL_NS
                                 : talp_interval_length((double)TALP_LOAD(known_until)));
    if (is_due)
        TALP_GUARDED(read_now);
}

static void ring_after(talp_ticks begin) {
    must_restart = true;
    talp_stretch_alarm = begin + talp_ticks_of(TALP_SHORTEST_INTERVAL_NS, talp_clock_scale());
    talp_stretches_make_due();
}

void talp_history_restart(void) {
    has_begun = true;
    talp_readings_restart();
    ring_after(talp_clock_now());
}

/* Without MPI, Global began when the library was loaded. */
static void start(void) {
    if (TALP_LOAD(talp_world.rank) >= 0)
        talp_history_restart();
    else if (!has_begun)
        ring_after(0);
    has_begun = true;
}

static void capture(talp_encoder *encoder, const talp_instant *when) {
    if (!(encoder->tables & TALP_TABLE_BIT(TALP_T_OVER_TIME)))
        return;
    talp_reading now = talp_read_ledgers(when);
    talp_read_process(&now);
    if (take()) {
        advance(when, &now);
        taken_in = 0;
    }
    double elapsed = now.total[TALP_TOTAL_ELAPSED];
    double known = must_restart ? 0 : (double)TALP_ACQUIRE(known_until);
    talp_history history = {.length = talp_interval_length(known > elapsed ? known : elapsed)};
    history.count = 1 + (int)((int64_t)(known < elapsed ? known : elapsed) / history.length);
    talp_history_write(encoder, &history, &now, when);
}

TALP_COMPONENT(over_time) = {.origin = talp_readings_begin_at_origin,
                             .stand_by = start,
                             .start = start,
                             .mpi_begin = talp_history_restart,
                             .clock_toggles = talp_readings_clock_toggles,
                             .alarm = on_alarm,
                             .tick = on_tick,
                             .capture = capture};
