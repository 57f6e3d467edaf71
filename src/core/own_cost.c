#include "src/core/own_cost.h"

#include "src/base/bounds.h"

/* In readings of the clock. */
enum {
    LONGEST_TYPICAL = 64, /* a longer tail did rare work, or was interrupted */
    LONGEST_WORK = 8192,  /* beyond this the thread is taken to have lost its CPU */
    SIGNAL = 512,         /* for the kernel to deliver a timer's signal, and to return from it */
};

enum { SMOOTHING = 8, UNTIMED_IN_A_READING = 2, READINGS_IN_A_BATCH = 16, BATCHES = 8 };

/* The ticks of a batch of readings; one may take less than a tick. */
static _Atomic talp_ticks batch_ticks;

static talp_ticks readings(int64_t count) {
    return count * TALP_LOAD(batch_ticks) / READINGS_IN_A_BATCH;
}

void talp_own_cost_calibrate(void) {
    talp_ticks best = INT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        talp_ticks start = talp_clock_now();
        talp_ticks end = start;
        for (int count = 0; count < READINGS_IN_A_BATCH; count++)
            end = talp_clock_now();
        best = talp_min(best, end - start);
    }
    TALP_STORE(batch_ticks, best);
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

void talp_own_cost_add_untimed(talp_own_cost *cost, int64_t events) {
    TALP_ADD(cost->spent, readings(events) / UNTIMED_IN_A_READING);
}
