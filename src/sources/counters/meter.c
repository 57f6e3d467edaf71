#include "src/sources/counters/meter.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "src/base/guard.h"
#include "src/core/stack.h"
#include "src/sources/counters/failure.h"

/* No CPU comes near these. The slack is for counters that are read one after the other. */
enum { MOST_IPC = 32, MOST_GHZ = 20, SLACK_EVENTS = 1000000 };

enum { LOOK_EVERY_NS = 10000000 };

_Atomic(talp_meter *) talp_meters;
_Atomic int talp_meter_toggles;

static int64_t wall_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static talp_meter *unused_meter(void) {
    talp_meter *meter = TALP_LOAD(talp_meters);
    while (meter && TALP_LOAD(meter->in_use))
        meter = meter->next;
    if (!meter && (meter = calloc(1, sizeof *meter))) {
        meter->next = TALP_LOAD(talp_meters);
        TALP_RELEASE(talp_meters, meter);
    }
    return meter;
}

static inline int read_totals(const talp_meter *meter, const talp_events *events,
                              long long *totals) {
    if (!meter->has_refusals)
        return talp_papi_read(meter->set, totals);
    long long packed[TALP_MAX_COUNTERS];
    int error = talp_papi_read(meter->set, packed);
    for (int at = 0, next = 0; at < events->count; at++)
        totals[at] = error || events->event[at].error ? 0 : packed[next++];
    return error;
}

int talp_meter_open(talp_events *events, talp_meter **opened) {
    *opened = NULL;
    talp_meter *meter = unused_meter();
    if (!meter)
        return TALP_COUNTERS_NO_MEMORY;
    talp_perf_files_track(&meter->files);
    int error = talp_papi_open(events->event, events->count, &meter->set);
    if (meter->set == TALP_PAPI_NO_SET) {
        talp_perf_files_track(NULL);
        return error;
    }
    meter->has_refusals = false;
    for (int at = 0; at < events->count; at++)
        meter->has_refusals |= events->event[at].error != 0;
    meter->read_at_ns = meter->looked_at_ns = wall_ns();
    TALP_STORE(meter->read_at, talp_clock_now());
    TALP_STORE(meter->toggles, TALP_LOAD(talp_meter_toggles));
    TALP_STORE(meter->excluded, 0);
    TALP_STORE(meter->in_use, true);
    *opened = meter;
    return read_totals(meter, events, meter->totals);
}

static bool fits_in(int64_t cycles, int64_t ns) {
    return cycles <= MOST_GHZ * ns + SLACK_EVENTS;
}

static bool is_plausible(const talp_meter *meter, const talp_events *events, const int64_t *counts,
                         int64_t took_ns) {
    for (int at = 0; at < events->count; at++)
        if (counts[at] < (at < TALP_FIXED_EVENTS ? 0 : -SLACK_EVENTS))
            return false;
    /* The reading itself may have taken long, which is worth the clock only when in doubt. */
    int64_t cycles = counts[TALP_CYCLES];
    return !talp_events_have_ipc(events) ||
           ((fits_in(cycles, took_ns) || fits_in(cycles, wall_ns() - meter->read_at_ns)) &&
            counts[TALP_INSTRUCTIONS] <= MOST_IPC * cycles + SLACK_EVENTS);
}

/* Every interval has some instructions, if only ours. */
static bool lacks_instructions(const talp_events *events, const long long *totals,
                               const int64_t *counts) {
    return !counts[TALP_INSTRUCTIONS] && talp_events_have_ipc(events) &&
           counts[TALP_CYCLES] > (totals[TALP_INSTRUCTIONS] ? SLACK_EVENTS : 0);
}

/* Only its own thread can read a meter. So when another thread paused or resumed meanwhile, the
 * counts are divided by time. */
static void keep_measured_share(int64_t *counts, talp_ticks ran, int64_t took_ns) {
    double ran_ns = (double)ran * talp_clock_ns_per_tick();
    double share = ran_ns <= 0 ? 0 : ran_ns < (double)took_ns ? ran_ns / (double)took_ns : 1;
    for (int at = 0; at < TALP_MAX_COUNTERS; at++)
        counts[at] = (int64_t)(share * (double)counts[at]);
}

int talp_meter_read(talp_meter *meter, const talp_events *events, talp_thread *thread) {
    long long totals[TALP_MAX_COUNTERS] = {0};
    int64_t began_ns = wall_ns();
    int error = read_totals(meter, events, totals);
    if (error)
        return meter->files.was_closed ? TALP_COUNTERS_CLOSED : error;
    int64_t counts[TALP_MAX_COUNTERS] = {0};
    for (int at = 0; at < events->count; at++)
        counts[at] = (int64_t)((unsigned long long)totals[at] - meter->totals[at]);
    int64_t took_ns = began_ns - meter->read_at_ns;
    if (!is_plausible(meter, events, counts, took_ns))
        return TALP_COUNTERS_IMPLAUSIBLE;
    if (lacks_instructions(events, totals, counts))
        return TALP_COUNTERS_STUCK;

    int toggles = TALP_LOAD(talp_meter_toggles);
    bool has_toggled = toggles != TALP_LOAD(meter->toggles);
    talp_ticks now = talp_clock_now();
    /* The monitor's own collective calls are MPI time of which listeners are not told. */
    bool useful = !TALP_LOAD(meter->excluded) && !talp_ledger_in_mpi(&thread->ledger);
    if (useful && has_toggled)
        TALP_GUARDED(keep_measured_share, &counts[0], now - TALP_LOAD(meter->read_at), took_ns);
    if (useful && (has_toggled || !(toggles & 1))) {
        talp_thread_widen(thread);
        for (int at = 0; at < events->count; at++)
            talp_span_add(&thread->ledger.slot[TALP_SLOT_COUNTERS + at], counts[at]);
    }
    memcpy(meter->totals, totals, sizeof totals);
    meter->read_at_ns = began_ns;
    TALP_STORE(meter->read_at, now);
    TALP_STORE(meter->toggles, toggles);
    TALP_ADD(meter->readings, !(toggles & 1));

    if (began_ns - meter->looked_at_ns < LOOK_EVERY_NS)
        return 0;
    meter->looked_at_ns = began_ns;
    return talp_papi_is_in_use() ? TALP_PAPI_IN_USE : 0;
}

double talp_meter_cost(const talp_meter *meter) {
    enum { BATCHES = 4, READINGS = 4 };
    int64_t best = INT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        long long totals[TALP_MAX_COUNTERS];
        int64_t start = wall_ns();
        int64_t took = 0;
        for (int count = 0; count < READINGS; count++) {
            talp_papi_read(meter->set, totals);
            took = wall_ns() - start;
        }
        best = took < best ? took : best;
    }
    return (double)best / READINGS;
}

void talp_meter_close(talp_meter *meter) {
    if (!meter)
        return;
    talp_papi_close(&meter->set);
    talp_perf_files_track(NULL);
    TALP_STORE(meter->in_use, false);
}

talp_ticks talp_meters_unread(talp_ticks now) {
    int toggles = TALP_LOAD(talp_meter_toggles);
    talp_ticks unread = 0;
    for (const talp_meter *meter = TALP_ACQUIRE(talp_meters); meter; meter = meter->next) {
        bool read_in_this_pause = (toggles & 1) && TALP_LOAD(meter->toggles) == toggles;
        if (TALP_LOAD(meter->in_use) && !TALP_LOAD(meter->excluded) && !read_in_this_pause)
            unread += now - TALP_LOAD(meter->read_at);
    }
    return unread;
}
