/* DLB's calls without MPI, in what is both C and C++. */
#include <dlb.h>
#include <dlb_talp.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>

#include "api/scenario.h"

static void codes(void) {
    const int values[] = {DLB_NOUPDT,     DLB_NOTED,      DLB_SUCCESS,    DLB_ERR_UNKNOWN,
                          DLB_ERR_NOINIT, DLB_ERR_INIT,   DLB_ERR_DISBLD, DLB_ERR_NOSHMEM,
                          DLB_ERR_NOPROC, DLB_ERR_PDIRTY, DLB_ERR_PERM,   DLB_ERR_TIMEOUT,
                          DLB_ERR_NOCBK,  DLB_ERR_NOENT,  DLB_ERR_NOCOMP, DLB_ERR_REQST,
                          DLB_ERR_NOMEM,  DLB_ERR_NOPOL,  DLB_ERR_NOTALP, DLB_ERR_NOLEWI};
    for (size_t at = 0; at < sizeof values / sizeof *values; at++)
        printf("%d %s\n", values[at], DLB_Strerror(values[at]));
    CHECK(DLB_Strerror(-1000) && DLB_Strerror(1000));

    int major = 0;
    int minor = 0;
    int patch = -1;
    CHECK(DLB_GetVersion(&major, &minor, &patch) == 0 && major == 3 && minor == 7 && patch == 0);
    CHECK(DLB_GetVersion(NULL, NULL, NULL) == 0);
    printf("%#x %d %s %d %d\n", DLB_VERSION, DLB_MONITOR_NAME_MAX, DLB_GLOBAL_REGION_NAME,
           (int)(uintptr_t)DLB_MPI_REGION, (int)(uintptr_t)DLB_LAST_OPEN_REGION);
}

static void check_refusals(dlb_monitor_t *handle) {
    dlb_pop_metrics_t pop;
    dlb_node_metrics_t node;
    CHECK(DLB_MonitoringRegionGetGlobal() == NULL && DLB_MonitoringRegionGetImplicit() == NULL);
    CHECK(DLB_MonitoringRegionGetMPIRegion() == NULL);
    CHECK(DLB_MonitoringRegionStart(handle) == -16 && DLB_MonitoringRegionStop(handle) == -16);
    CHECK(DLB_MonitoringRegionReset(handle) == -16 && DLB_MonitoringRegionReport(handle) == -16);
    CHECK(DLB_MonitoringRegionsUpdate() == -16);
    CHECK(DLB_TALP_CollectPOPMetrics(handle, &pop) == -16);
    CHECK(DLB_TALP_CollectPOPNodeMetrics(handle, &node) == -16);
    CHECK(talp_region_begin("by name") == -16 && talp_region_end("by name") == -16);
    CHECK(talp_region_leave(talp_region_enter("by name")) == -16);
    CHECK(talp_measurement_pause() == -16 && talp_measurement_resume() == -16);
}

static void off(void) {
    dlb_monitor_t *handle = DLB_MonitoringRegionRegister("idle");
    check_refusals(handle);
    check_refusals(DLB_GLOBAL_REGION);
    CHECK(strcmp(handle->name, "idle") == 0 && !handle->elapsed_time && !handle->num_measurements);
    CHECK(DLB_Finalize() == 2);
}

static void lifecycle(void) {
    dlb_monitor_t *early = DLB_MonitoringRegionRegister("early");
    check_refusals(early);
    CHECK(DLB_Init(0, NULL, "--talp --talp-output-file=init.json") == 0);
    CHECK(DLB_Init(0, NULL, NULL) == -3);
    bounds open = {0, 0};
    TIMED(open, CHECK(DLB_MonitoringRegionStart(early) == 0), 10, CHECK(DLB_Finalize() == 0));
    print_bounds("early", open);
    CHECK(is_within(early->elapsed_time, open) && early->num_measurements == 1);
    CHECK(DLB_Finalize() == 2);
    check_refusals(early);
}

static void registration(void) {
    char name[] = "solver";
    dlb_monitor_t *solver = DLB_MonitoringRegionRegister(name);
    name[0] = 'S';
    CHECK(strcmp(solver->name, "solver") == 0 && solver != DLB_MonitoringRegionRegister(name));
    CHECK(solver == dlb_monitoring_region_register("solver"));

    dlb_monitor_t *global = DLB_MonitoringRegionGetGlobal();
    CHECK(global && strcmp(global->name, "Global") == 0);
    CHECK(global == DLB_MonitoringRegionGetImplicit());
    CHECK(global == DLB_MonitoringRegionGetMPIRegion());
    CHECK(global == DLB_MonitoringRegionRegister("gLOBAL"));
    CHECK(!DLB_MonitoringRegionRegister("all") && !DLB_MonitoringRegionRegister("ALL"));
    CHECK(strcmp(DLB_MonitoringRegionRegister(NULL)->name, "Anonymous Region 1") == 0);
    CHECK(strcmp(DLB_MonitoringRegionRegister("")->name, "Anonymous Region 2") == 0);
}

static void visits(void) {
    errno = EDOM;
    dlb_monitor_t *step = DLB_MonitoringRegionRegister("step");
    CHECK(DLB_MonitoringRegionStop(step) == 2);
    CHECK(DLB_MonitoringRegionStop(DLB_LAST_OPEN_REGION) == -11);
    bounds all = {0, 0};
    for (int visit = 1; visit <= 3; visit++) {
        double began = now_ms();
        bounds last = {0, 0};
        TIMED(last, CHECK(DLB_MonitoringRegionStart(step) == 0), 5,
              CHECK(DLB_MonitoringRegionStart(step) == 2 &&
                    DLB_MonitoringRegionStop(visit == 2 ? DLB_LAST_OPEN_REGION : step) == 0));
        all.least += last.least;
        all.most += last.most;
        CHECK(step->num_measurements == visit && step->num_cpus == 1 && step->avg_cpus >= 1);
        CHECK(is_within(step->elapsed_time, all) && step->useful_time == step->elapsed_time);
        CHECK(is_within(step->stop_time - step->start_time, last));
        CHECK(step->start_time / 1e6 > began - 1 && step->stop_time / 1e6 < now_ms() + 1);
    }
    CHECK(DLB_MonitoringRegionStop(step) == 2 && step->mpi_time == 0);
    CHECK(DLB_MonitoringRegionReport(step) == 0);

    CHECK(DLB_MonitoringRegionStart(step) == 0 && DLB_MonitoringRegionReset(step) == 0);
    CHECK(step->num_resets == 1 && !step->num_measurements && !step->elapsed_time);
    CHECK(!step->useful_time && !step->start_time && strcmp(step->name, "step") == 0);
    CHECK(DLB_MonitoringRegionStop(step) == 2);
    bounds after = {0, 0};
    TIMED(after, DLB_MonitoringRegionStart(step), 5, DLB_MonitoringRegionStop(step));
    CHECK(is_within(step->elapsed_time, after) && step->num_measurements == 1);
    print_bounds("step", after);
    CHECK(errno == EDOM);
}

static void queries(void) {
    dlb_monitor_t *open = DLB_MonitoringRegionRegister("open");
    bounds limits = {0, 0};
    dlb_pop_metrics_t pop;
    dlb_node_metrics_t node;
    TIMED(limits, DLB_MonitoringRegionStart(open), 10, {
        CHECK(DLB_MonitoringRegionsUpdate() == 0);
        CHECK(open->useful_time > 9e6 && DLB_MonitoringRegionGetGlobal()->useful_time > 9e6);
        CHECK(DLB_TALP_CollectPOPMetrics(open, &pop) == 0);
        CHECK(DLB_TALP_CollectPOPNodeMetrics(open, &node) == 0);
    });
    CHECK(strcmp(pop.name, "open") == 0 && pop.num_cpus == 1 && pop.num_mpi_ranks == 0);
    CHECK(is_within(pop.elapsed_time, limits) && pop.useful_time == pop.elapsed_time);
    CHECK(pop.parallel_efficiency == 1 && isnan(pop.gpu_parallel_efficiency));
    CHECK(strcmp(node.name, "open") == 0 && node.processes_per_node == 1);
    CHECK(is_within(node.total_useful_time, limits));
    CHECK(node.max_useful_time == node.total_useful_time && node.load_balance == 1);
    CHECK(DLB_MonitoringRegionStop(open) == 0 && open->num_measurements == 1);
    CHECK(DLB_TALP_CollectPOPMetrics(DLB_GLOBAL_REGION, &pop) == 0);
    CHECK(strcmp(pop.name, "Global") == 0 && pop.elapsed_time >= open->elapsed_time);
    CHECK(DLB_TALP_CollectNodeMetrics(DLB_GLOBAL_REGION, &node) == 0);
    CHECK(DLB_TALP_CollectPOPMetrics(DLB_LAST_OPEN_REGION, &pop) == -11);
}

static void *observe(void *handle) {
    CHECK(DLB_SetObserverRole(true) == 0);
    CHECK(DLB_MonitoringRegionStart((dlb_monitor_t *)handle) == -8);
    CHECK(DLB_MonitoringRegionStop((dlb_monitor_t *)handle) == -8);
    CHECK(DLB_MonitoringRegionsUpdate() == -8);
    CHECK(DLB_SetObserverRole(false) == 0);
    CHECK(talp_region_begin("no longer observing") == 0);
    CHECK(talp_region_end("no longer observing") == 0);
    return NULL;
}

static void observer(void) {
    dlb_monitor_t *watched = DLB_MonitoringRegionRegister("watched");
    pthread_t thread;
    CHECK(DLB_MonitoringRegionStart(watched) == 0);
    CHECK(pthread_create(&thread, NULL, observe, watched) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(DLB_MonitoringRegionStop(watched) == 0);
}

int main(int argc, char **argv) {
    SCENARIO(codes)
    SCENARIO(off)
    SCENARIO(lifecycle)
    SCENARIO(registration)
    SCENARIO(visits)
    SCENARIO(queries)
    SCENARIO(observer)
    return 2;
}
