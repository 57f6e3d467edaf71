/* The table DISTURBANCES: what makes a run's times less trustworthy. */
#include <string.h>
#include <unistd.h>

#include "metrics/cpuset.h"
#include "metrics/placement.h"
#include "saved/process.h"
#include "src/base/lock.h"
#include "src/core/component.h"
#include "src/core/global.h"
#include "src/core/handle.h"
#include "src/core/world.h"
#include "src/sources/counters/counters.h"
#include "src/sources/paths/usage.h"

/* Written under the lock. Each thread's queued_base is the reading up to which `queued_ns` has its
 * time, or minus its id once it has ended; the kernel starts a new thread at 0. */
static _Atomic int64_t queued_ns;
static _Atomic bool unreadable;
static int64_t queued_at_load = -1;

/* What one event costs here, in ticks, and what was spent before Global began. */
static double interval_cost;
static double visit_cost;
static _Atomic int64_t visits_before;
static _Atomic double counters_ns_before;

static int64_t next_number(const char **at) {
    int64_t number = 0;
    for (; **at >= '0' && **at <= '9'; ++*at)
        number = number * 10 + (**at - '0');
    *at += **at == ' ';
    return number;
}

/* The nanoseconds that a thread has waited on a run queue, or -1. Safe in a signal handler. */
static int64_t read_queued(int tid) {
    char path[64] = "/proc/self/task/";
    strcpy(talp_cpuset_put_number(path + strlen(path), tid), "/schedstat");
    char text[96] = "";
    talp_usage_exclude((int64_t)talp_read_start(path, text, sizeof text - 1), 0);
    const char *at = text;
    next_number(&at); /* time on a CPU */
    int64_t queued = next_number(&at);
    /* A kernel that keeps no such statistics says that the thread has had no time slice. */
    return next_number(&at) > 0 ? queued : -1;
}

/* What a thread has waited since its queued_base, which `moving` advances. */
static int64_t queued_since_base(talp_thread *thread, bool moving) {
    int tid = TALP_ACQUIRE(thread->tid);
    int64_t base = TALP_LOAD(thread->queued_base);
    if (!tid || base == -tid || !talp_thread_is_counted(thread))
        return 0;
    base = base > 0 ? base : 0;
    int64_t reading = read_queued(tid);
    if (reading < 0 && TALP_ACQUIRE(thread->tid) == tid)
        TALP_STORE(unreadable, true);
    if (reading >= 0 && moving)
        TALP_STORE(thread->queued_base, reading);
    return reading > base ? reading - base : 0;
}

static int64_t queued_since_bases(bool moving) {
    int64_t sum = 0;
    for (talp_thread *thread = TALP_ACQUIRE(talp_threads); thread; thread = thread->next)
        sum += queued_since_base(thread, moving);
    return sum;
}

static void clock_toggles(bool running) {
    int64_t since = queued_since_bases(true);
    if (!running)
        TALP_ADD(queued_ns, since);
}

static void end_thread(talp_thread *thread) {
    talp_lock();
    if (TALP_LOAD(talp_clock.running))
        TALP_ADD(queued_ns, queued_since_base(thread, false));
    TALP_STORE(thread->queued_base, -TALP_LOAD(thread->tid));
    talp_unlock();
}

/* What an MPI call or an OpenMP event does to a ledger. */
static void simulate_interval(void) {
    static talp_ledger ledger;
    talp_ledger_enter_mpi(&ledger, talp_clock_now());
    talp_ledger_leave_mpi(&ledger, talp_clock_now());
}

/* What a region's start and stop do to its tallies and its handle. */
static void simulate_visit(void) {
    static talp_ledger ledger;
    static talp_tally flat;
    static talp_tally node;
    static dlb_monitor_t handle;
    talp_stamp start = talp_stamp_at(&ledger, talp_clock_now());
    talp_tally_open(&node, start);
    talp_tally_open(&flat, start);
    talp_stamp stop = talp_stamp_at(&ledger, talp_clock_now());
    talp_tally_close(&node, stop);
    talp_tally_close(&flat, stop);
    talp_handle_set_interval(&handle, start.now, stop.now);
}

/* The best of a few batches, since any may be interrupted; a few microseconds in all. */
static double cost_of(void event(void)) {
    enum { BATCHES = 4, EVENTS = 32 };
    talp_ticks best = INT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        talp_ticks start = talp_clock_now();
        for (int count = 0; count < EVENTS; count++)
            event();
        talp_ticks took = talp_clock_now() - start;
        best = took < best ? took : best;
    }
    return (double)best / EVENTS;
}

/* From the tree, which no reset clears. */
static int64_t region_visits(void) {
    int64_t visits = 0;
    for (const talp_path *path = TALP_ACQUIRE(talp_root_path.next); path;
         path = TALP_ACQUIRE(path->next))
        for (const talp_tally *tally = TALP_ACQUIRE(path->tallies); tally; tally = tally->next)
            visits += talp_thread_is_counted(tally->scope->thread) ? TALP_LOAD(tally->visits) : 0;
    return visits;
}

/* Global begins here, while the monitor may start much later. */
static void load(void) {
    queued_at_load = read_queued(getpid());
}

static void start(void) {
    int64_t reading = queued_at_load >= 0 ? queued_at_load : read_queued(getpid());
    TALP_STORE(TALP_LOAD(talp_main_thread)->queued_base, reading > 0 ? reading : 0);
    interval_cost = cost_of(simulate_interval);
    visit_cost = cost_of(simulate_visit);
}

static void begin_again(void) {
    queued_since_bases(true);
    TALP_STORE(queued_ns, 0);
    TALP_STORE(visits_before, region_visits());
    TALP_STORE(counters_ns_before, talp_counters_overhead_ns());
}

static double overhead_ns(const talp_instant *when) {
    talp_figures global;
    talp_figures_of_region(&talp_whole_run, when, &global);
    const int64_t *counts = global.counts.slot;
    /* Each member of a team begins and ends its work, and is then added up. */
    double intervals = (double)(counts[TALP_SLOT_MPI_CALLS] + counts[TALP_SLOT_TASKS]) +
                       2.0 * global.cpus * (double)counts[TALP_SLOT_PARALLELS];
    double visits = (double)(region_visits() - TALP_LOAD(visits_before));
    double counters = talp_counters_overhead_ns() - TALP_LOAD(counters_ns_before);
    return talp_instant_ns(when, intervals * interval_cost + visits * visit_cost +
                                     counters / when->ns_per_tick);
}

static void put_row(talp_encoder *encoder, const char *cause, double ns, int cpus) {
    int rank = TALP_LOAD(talp_world.rank);
    talp_row row;
    talp_row_clear(&row);
    row.texts[0] = cause;
    if (!isnan(ns)) {
        int64_t per_cpu = (int64_t)(ns / cpus);
        row.value[TALP_F_DISTURBED] = ns;
        row.value[TALP_F_MAX_DISTURBED] = (double)per_cpu;
        row.value[TALP_F_MAX_DISTURBED_RANK] = rank >= 0 ? (double)rank : INFINITY;
    }
    talp_encoder_row(encoder, TALP_T_DISTURBANCES, &row);
}

static void capture(talp_encoder *encoder, const talp_instant *when) {
    int64_t queued = TALP_LOAD(queued_ns);
    if (TALP_LOAD(talp_clock.running))
        queued += queued_since_bases(false);
    put_row(encoder, TALP_RUN_QUEUE, TALP_LOAD(unreadable) ? NAN : (double)queued,
            when->cpus.count);
    put_row(encoder, TALP_OVERHEAD, overhead_ns(when), when->cpus.count);
}

TALP_COMPONENT(disturbances) = {.load = load,
                                .start = start,
                                .mpi_begin = begin_again,
                                .clock_toggles = clock_toggles,
                                .thread_end = end_thread,
                                .capture = capture};
