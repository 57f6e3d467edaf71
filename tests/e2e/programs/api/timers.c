/* Plain timers in one process. */
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <talp.h>

#include "api/scenario.h"

static bounds run_for(talp_timer *timer, long ms, bounds earlier) {
    TIMED(earlier, CHECK(talp_timer_start(timer) == 0), ms, CHECK(talp_timer_stop(timer) == 0));
    return earlier;
}

static int shows(talp_timer *timer, bounds limits) {
    return is_within(1e9 * talp_timer_seconds(timer), limits);
}

static const bounds none = {0, 0};

static void basics(void) {
    talp_metadata_set_int("cells", 4096);
    talp_timer *total = talp_timer_get("total");
    talp_timer *solve = talp_timer_get("solve");
    talp_timer *cleared = talp_timer_get("cleared");
    CHECK(solve == talp_timer_get("solve") && talp_timer_seconds(solve) == 0);
    CHECK(talp_timer_stop(solve) == DLB_NOUPDT);
    CHECK(talp_timer_start(NULL) == DLB_ERR_NOENT && talp_timer_stop(NULL) == DLB_ERR_NOENT);
    CHECK(talp_timer_clear(NULL) == DLB_ERR_NOENT && isnan(talp_timer_seconds(NULL)));

    double before = now_ms();
    talp_timer_start(total);
    CHECK(talp_timer_start(total) == DLB_NOUPDT);
    bounds solved = run_for(solve, 20, run_for(solve, 10, none));
    CHECK(shows(solve, solved));
    bounds forgotten = run_for(cleared, 5, none);
    CHECK(talp_timer_start(cleared) == 0 && talp_timer_clear(cleared) == 0);
    CHECK(talp_timer_stop(cleared) == DLB_NOUPDT && talp_timer_seconds(cleared) == 0);

    printf("before\n");
    errno = EDOM;
    CHECK(talp_timers_print(NULL) == 0 && errno == EDOM);
    printf("after\n");
    CHECK(talp_timer_stop(total) == 0);
    print_bounds("total", (bounds){solved.least + forgotten.least, now_ms() - before});
    print_bounds("solve", solved);
}

/* A code that runs itself as a sub-phase uses the same names in both. */
static void sub_phase(void) {
    talp_timer *total = talp_timer_get("total");
    talp_timer *solve = talp_timer_get("solve");
    talp_timer *outer_only = talp_timer_get("outer only");
    CHECK(talp_timers_restore() == DLB_NOUPDT);
    double before = now_ms();
    talp_timer_start(total);
    bounds outer = run_for(solve, 10, none);

    CHECK(talp_timers_set_aside() == 0);
    CHECK(talp_timer_stop(total) == DLB_NOUPDT);
    double idle = work_ms(10);
    CHECK(talp_timer_seconds(total) == 0 && talp_timer_seconds(solve) == 0);
    bounds forgotten = run_for(solve, 5, none);
    CHECK(talp_timer_clear(solve) == 0 && talp_timer_seconds(solve) == 0);
    bounds inner = run_for(solve, 20, none);
    bounds inner_total = run_for(total, 5, run_for(total, 5, none));

    CHECK(talp_timers_set_aside() == 0);
    bounds innermost = run_for(talp_timer_get("inner only"), 5, none);
    CHECK(talp_timer_start(total) == 0);
    CHECK(talp_timer_start(total) == DLB_NOUPDT);
    CHECK(talp_timer_start(outer_only) == 0);
    CHECK(talp_timers_restore() == 0);

    CHECK(shows(solve, inner) && shows(total, inner_total));
    talp_timers_print("inner.txt");
    CHECK(talp_timers_restore() == 0);

    CHECK(shows(solve, outer) && talp_timer_stop(outer_only) == DLB_NOUPDT);
    outer = run_for(solve, 5, outer);
    CHECK(talp_timer_stop(total) == 0);
    bounds all_solves = {outer.least + forgotten.least + inner.least,
                         outer.most + forgotten.most + inner.most};
    double least = all_solves.least + idle + inner_total.least + innermost.least;
    CHECK(shows(solve, outer) && shows(total, (bounds){least, now_ms() - before}));
    talp_timers_print("outer.txt");
    print_bounds("solve", all_solves);
}

static void as_regions(void) {
    bounds limits = none;
    TIMED(limits, talp_timer_get("other"); talp_region_begin("both"), 5, talp_region_end("both"));
    talp_timer *timer = talp_timer_get("both");
    dlb_monitor_t *handle = dlb_monitoring_region_register("both");
    TIMED(limits, talp_timer_start(timer), 5, CHECK(dlb_monitoring_region_stop(handle) == 0));
    CHECK(shows(timer, limits) && is_within(handle->elapsed_time, limits));
    talp_timers_set_aside();
    talp_timers_restore();
    dlb_monitoring_region_reset(handle);
    CHECK(talp_timer_seconds(timer) == 0 && shows(timer, run_for(timer, 5, none)));
}

static void *run_shared(void *limits) {
    *(bounds *)limits = run_for(talp_timer_get("shared"), 30, none);
    return NULL;
}

static void threads(void) {
    pthread_t thread;
    bounds own;
    bounds other;
    CHECK(pthread_create(&thread, NULL, run_shared, &other) == 0);
    run_shared(&own);
    pthread_join(thread, NULL);
    talp_timers_print(NULL);
    print_bounds("shared", (bounds){30, own.most > other.most ? own.most : other.most});
}

/* The timers are named by the arguments after the path. */
static int print_to(char **words) {
    for (char **name = words + 1; *name; name++) {
        talp_timer_start(talp_timer_get(*name));
        talp_timer_stop(talp_timer_get(*name));
    }
    return -talp_timers_print(words[0]);
}

int main(int argc, char **argv) {
    SCENARIO(basics)
    SCENARIO(sub_phase)
    SCENARIO(as_regions)
    SCENARIO(threads)
    return argc > 2 ? print_to(argv + 2) : 2;
}
