/* The table DISTURBANCES: what makes a run's times less trustworthy. */
#include "metrics/placement.h"
#include "src/base/bounds.h"
#include "src/core/component.h"
#include "src/core/world.h"
#include "src/sources/account/account.h"
#include "src/sources/account/suspension.h"
#include "src/sources/counters/counters.h"

/* What was spent before Global began. */
static _Atomic double counters_ns_before;

static void begin_again(void) {
    for (talp_thread *thread = TALP_ACQUIRE(talp_threads); thread; thread = thread->next)
        TALP_STORE(thread->own_cost.spent, 0);
    TALP_STORE(counters_ns_before, talp_counters_overhead_ns());
}

static void put_row(talp_encoder *encoder, const char *cause, double ns, double ns_per_cpu) {
    int rank = TALP_LOAD(talp_world.rank);
    talp_row row;
    talp_row_clear(&row);
    row.texts[0] = cause;
    if (!isnan(ns)) {
        row.value[TALP_F_DISTURBED] = (double)(int64_t)ns;
        row.value[TALP_F_MAX_DISTURBED] = (double)(int64_t)ns_per_cpu;
        row.value[TALP_F_MAX_DISTURBED_RANK] = rank >= 0 ? (double)rank : INFINITY;
    }
    talp_encoder_row(encoder, TALP_T_DISTURBANCES, &row);
}

/* The other threads of a team wait for the one that pays most. */
static void put_overhead(talp_encoder *encoder, const talp_instant *when) {
    talp_ticks sum = 0;
    talp_ticks most = 0;
    for (const talp_thread *thread = TALP_ACQUIRE(talp_threads); thread; thread = thread->next) {
        talp_ticks spent = talp_thread_is_counted(thread) ? TALP_LOAD(thread->own_cost.spent) : 0;
        sum += spent;
        most = talp_max(most, spent);
    }
    double counters = talp_counters_overhead_ns() - TALP_LOAD(counters_ns_before);
    put_row(encoder, TALP_OVERHEAD, talp_instant_ns(when, (double)sum) + counters,
            talp_instant_ns(when, (double)most) + counters / when->cpus.count);
}

static void capture(talp_encoder *encoder, const talp_instant *when) {
    int cpus = when->cpus.count;
    int64_t queued = talp_account_queued_ns();
    put_row(encoder, TALP_RUN_QUEUE, queued < 0 ? NAN : (double)queued, (double)queued / cpus);
    int64_t stopped = talp_suspension_own_ns();
    if (stopped)
        put_row(encoder, TALP_STOPPED_CAUSE, (double)stopped * cpus, (double)stopped);
    put_overhead(encoder, when);
}

TALP_COMPONENT(disturbances) = {.stand_by = talp_own_cost_calibrate,
                                .start = talp_own_cost_calibrate,
                                .mpi_begin = begin_again,
                                .capture = capture};
