#include "src/core/own_cost.h"

#include "src/base/bounds.h"

/* In readings of the clock. */
enum {
    LONGEST_TYPICAL = 64, /* a longer tail did rare work, or was interrupted */
    LONGEST_WORK = 8192,  /* beyond this the thread is taken to have lost its CPU */
    SIGNAL = 512,         /* for the kernel to deliver a timer's signal, and to return from it */
};

enum { SMOOTHING = 8, UNTIMED_IN_A_READING = 2, READINGS_IN_A_BATCH = 16, BATCHES = 8 };

/* The ticks of a batch of readings, plain and fenced. One alone may take less than a tick, and some
 * counters move in steps that are as long as a reading. */
static _Atomic talp_ticks batch_ticks[2];

talp_ticks talp_own_cost_of_readings(int64_t count, bool are_fenced) {
    return count * TALP_LOAD(batch_ticks[are_fenced]) / READINGS_IN_A_BATCH;
}

static talp_ticks readings(int64_t count) {
    return talp_own_cost_of_readings(count, false);
}

TALP_HOT_INLINE void time_readings(bool are_fenced) {
    talp_ticks best = INT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        talp_ticks start = talp_clock_now();
        talp_ticks end = start;
        for (int count = 0; count < READINGS_IN_A_BATCH; count++) {
            if (are_fenced)
                talp_clock_fence();
            end = talp_clock_now();
        }
        best = talp_min(best, end - start);
    }
    if (best) /* or else the clock stands */
        TALP_STORE(batch_ticks[are_fenced], best);
}

void talp_own_cost_calibrate(void) {
    time_readings(false);
    time_readings(true);
}

static talp_ticks without_lost_cpu(talp_ticks ticks) {
    return talp_min(talp_at_least_0(ticks), readings(LONGEST_WORK));
}

/* A tail includes one of the event's two readings. */
void talp_own_cost_note_tail(talp_own_cost *cost, talp_tail_kind kind, talp_ticks tail) {
    cost->tails[kind].events = 0;
    if (!TALP_LOAD(talp_clock.running))
        return;
    tail = without_lost_cpu(tail);
    TALP_ADD(cost->spent, TALP_TAIL_PERIOD * tail + readings(TALP_TAIL_PERIOD));
    if (tail > talp_min(readings(LONGEST_TYPICAL), UINT16_MAX))
        return;
    talp_ticks typical = cost->tails[kind].typical;
    talp_ticks step = (tail - typical) / SMOOTHING;
    cost->tails[kind].typical =
        (uint16_t)(typical + (step ? step : (tail > typical) - (tail < typical)));
}

void talp_own_cost_add(talp_own_cost *cost, talp_ticks ticks) {
    TALP_ADD(cost->spent, without_lost_cpu(ticks));
}

void talp_own_cost_add_signal(talp_own_cost *cost, talp_ticks ticks) {
    talp_own_cost_add(cost, ticks + readings(SIGNAL));
}

void talp_own_cost_add_brief(talp_own_cost *cost, int64_t events) {
    TALP_ADD(cost->spent, readings(4 * events));
}

void talp_own_cost_add_untimed(talp_own_cost *cost, int64_t events) {
    TALP_ADD(cost->spent, readings(events) / UNTIMED_IN_A_READING);
}
