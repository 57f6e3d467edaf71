/* Awkward uses of regions in one process. */
#include <pthread.h>
#include <talp.h>

#include "api/scenario.h"

#define START(name) dlb_monitoring_region_start(dlb_monitoring_region_register(name))
#define STOP(name) dlb_monitoring_region_stop(dlb_monitoring_region_register(name))

static void visit(const char *name) {
    talp_region_begin(name);
    CHECK(talp_region_end(name) == 0);
}

static void overlap(void) {
    double a_before = now_ms();
    START("a");
    double a_alone = work_ms(10);
    double b_before = now_ms();
    START("b");
    double both = work_ms(20);
    double a_stopping = now_ms();
    CHECK(STOP("a") == 0);
    double a_after = now_ms();
    double b_alone = work_ms(40);
    visit("in b");
    CHECK(STOP("b") == 0);
    double b_after = now_ms();
    visit("later");
    print_bounds("a", (bounds){a_alone + both, a_after - a_before});
    print_bounds("b", (bounds){both + b_alone, b_after - b_before});
    print_bounds("b in a", (bounds){both, a_after - b_before});
    print_bounds("b alone", (bounds){b_alone, b_after - a_stopping});
}

static void left_open(void) {
    START("outer");
    talp_region_begin("inner");
    work_ms(20);
}

static void misuse(void) {
    CHECK(STOP("never started") == DLB_NOUPDT && talp_region_end("unknown") == DLB_ERR_NOENT);
    CHECK(START("outer") == 0 && talp_region_begin("inner") == 0);
    CHECK(START("outer") == DLB_NOUPDT && START("inner") == DLB_NOUPDT);
    CHECK(talp_region_end("Inner") == DLB_ERR_NOENT);
    CHECK(talp_region_end("never started") == DLB_ERR_NOENT);
    CHECK(talp_region_begin(NULL) == DLB_ERR_NOENT && talp_region_end(NULL) == DLB_ERR_NOENT);
    CHECK(talp_region_leave(talp_region_enter(NULL)) == DLB_NOUPDT);
    visit("innermost");
    CHECK(talp_region_end("inner") == 0 && STOP("outer") == 0);
    CHECK(STOP("outer") == DLB_NOUPDT);
}

static void entered(void) {
    bounds limits = {0};
    for (int visit = 1; visit <= 3; visit++) {
        dlb_monitor_t *handle;
        TIMED(limits, handle = talp_region_enter("entered"), 5, talp_region_leave(handle));
        CHECK(handle->num_measurements == visit && is_within(handle->elapsed_time, limits));
    }
}

static double descend(int levels, long ms) {
    talp_region_begin("descend");
    double worked = ms ? work_ms(ms) : 0;
    if (levels > 1)
        worked += descend(levels - 1, ms);
    CHECK(talp_region_end("descend") == 0);
    return worked;
}

static void recursion(void) {
    double before = now_ms();
    double worked = descend(3, 10);
    print_bounds("descend", (bounds){worked, now_ms() - before});
}

static void visit_long(size_t length, char last) {
    static char name[5000];
    memset(name, 'n', length);
    name[length - 1] = last;
    name[length] = '\0';
    visit(name);
}

static void long_names(void) {
    visit_long(400, 'a');
    visit_long(400, 'b');
    visit_long(400, 'b');
    visit_long(4096, 'c');
}

static void too_long(void) {
    talp_region_begin("outer");
    visit_long(4097, 'a');
    visit_long(4999, 'b');
    visit("inner");
    CHECK(talp_region_end("outer") == 0);
}

static void too_deep(void) {
    descend(1030, 0);
    visit("later");
}

static void too_many(void) {
    char name[32];
    visit("first");
    for (int number = 1; number < 1000010; number++) {
        snprintf(name, sizeof name, "step %d", number);
        dlb_monitor_t *handle = dlb_monitoring_region_register(name);
        CHECK(handle && handle->name && dlb_monitoring_region_start(handle) >= 0);
        dlb_monitoring_region_stop(handle);
    }
    visit("one more");
    visit("first");
}

static void named_global(void) {
    dlb_monitor_t *global = dlb_monitoring_region_register("global");
    double worked = work_ms(20);
    CHECK(dlb_monitoring_region_start(global) == DLB_NOUPDT);
    CHECK(dlb_monitoring_region_stop(global) == 0 && global->elapsed_time > 19e6);
    worked += work_ms(20);
    CHECK(dlb_monitoring_region_reset(global) == 0 && global->elapsed_time == 0);
    bounds restarted = {0, 0};
    TIMED(restarted, CHECK(START("GLOBAL") == 0), 5, CHECK(STOP("global") == 0));
    CHECK(is_within(global->elapsed_time, restarted));
    visit("Global");
    print_bounds("Global", (bounds){worked + restarted.least, 1e9});
}

static void *run_thread(void *unused) {
    CHECK(STOP("main") == DLB_NOUPDT);
    for (int pass = 0; pass < 1000; pass++) {
        CHECK(START("shared") == 0);
        visit("task");
        CHECK(STOP("shared") == 0);
    }
    talp_region_begin("until the thread ends");
    work_ms(10);
    return unused;
}

static void threads(void) {
    enum { COUNT = 4 };
    pthread_t ids[COUNT];
    START("main");
    for (int wave = 0; wave < 2; wave++) {
        for (int at = 0; at < COUNT; at++)
            CHECK(pthread_create(&ids[at], NULL, run_thread, NULL) == 0);
        for (int at = 0; at < COUNT; at++)
            pthread_join(ids[at], NULL);
    }
    CHECK(STOP("main") == 0);
    CHECK(dlb_monitoring_region_register("shared")->num_measurements == 2 * COUNT * 1000);
}

enum { SHARERS = 3, SHARED_VISITS = 50000 };
static dlb_monitor_t *shared;
static pthread_barrier_t meeting;

static void visit_shared(int visits) {
    for (int pass = 0; pass < visits; pass++) {
        dlb_monitoring_region_start(shared);
        dlb_monitoring_region_stop(shared);
    }
}

static void *share_handle(void *unused) {
    visit_shared(SHARED_VISITS);
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    visit_shared(SHARED_VISITS);
    return unused;
}

static void one_handle(void) {
    pthread_t ids[SHARERS];
    shared = dlb_monitoring_region_register("shared");
    pthread_barrier_init(&meeting, NULL, SHARERS + 1);
    for (int at = 0; at < SHARERS; at++)
        CHECK(pthread_create(&ids[at], NULL, share_handle, NULL) == 0);
    pthread_barrier_wait(&meeting);
    CHECK(shared->num_measurements == SHARERS * SHARED_VISITS);
    visit_shared(1);
    CHECK(shared->num_measurements == SHARERS * SHARED_VISITS + 1);
    pthread_barrier_wait(&meeting);
    for (int at = 0; at < SHARERS; at++)
        pthread_join(ids[at], NULL);
    CHECK(shared->num_measurements == 2 * SHARERS * SHARED_VISITS + 1);
}

static void selection(void) {
    printf("%d", START("outer"));
    printf(" %d\n", talp_region_begin("middle"));
    visit("inner");
    CHECK(talp_region_end("middle") == 0);
    STOP("outer");
}

static void metadata(void) {
    char buffer[] = "first";
    CHECK(talp_metadata_set("case", buffer) == 0);
    CHECK(talp_metadata_set_int("cells", INT64_MAX) == 0);
    CHECK(talp_metadata_set_double("step", 0.1) == 0);
    CHECK(talp_metadata_set("case", "a \"quoted\"\nline") == 0);
    CHECK(talp_metadata_set(NULL, "") == DLB_ERR_NOENT);
    CHECK(talp_metadata_set("", NULL) == DLB_ERR_NOENT);
    visit("anything");
}

int main(int argc, char **argv) {
    SCENARIO(overlap)
    SCENARIO(left_open)
    SCENARIO(misuse)
    SCENARIO(entered)
    SCENARIO(recursion)
    SCENARIO(long_names)
    SCENARIO(too_long)
    SCENARIO(too_deep)
    SCENARIO(too_many)
    SCENARIO(named_global)
    SCENARIO(threads)
    SCENARIO(one_handle)
    SCENARIO(selection)
    SCENARIO(metadata)
    return 2;
}
