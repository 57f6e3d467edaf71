/* DLB's calls, and the cases of regions that take several ranks. */
#include <dlb.h>
#include <dlb_talp.h>
#include <mpi.h>

#include "api/scenario.h"

static int rank;

static void begin(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

static int is_close(double a, double b) {
    return a - b < 1e-3 && b - a < 1e-3;
}

static void collect(void) {
    begin();
    CHECK(DLB_Init(0, NULL, NULL) == DLB_ERR_INIT);
    dlb_monitor_t *uneven = DLB_MonitoringRegionRegister("uneven");
    DLB_MonitoringRegionStart(uneven);
    double worked = work_ms(rank ? 60 : 20);
    MPI_Barrier(MPI_COMM_WORLD);
    DLB_MonitoringRegionStop(uneven);
    CHECK(uneven->num_mpi_calls == 1 && uneven->useful_time > 0.99e6 * worked);
    CHECK(uneven->useful_time + uneven->mpi_time == uneven->elapsed_time);

    /* The formulas, from each rank's own struct. */
    double own[3] = {uneven->useful_time, uneven->mpi_time, uneven->elapsed_time};
    double sum[3];
    double max[3];
    MPI_Allreduce(own, sum, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(own, max, 3, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);

    dlb_pop_metrics_t pop;
    CHECK(DLB_TALP_CollectPOPMetrics(uneven, &pop) == 0 && strcmp(pop.name, "uneven") == 0);
    CHECK(pop.num_mpi_ranks == 2 && pop.num_cpus == 2 && pop.num_nodes == 1);
    CHECK(pop.num_measurements == 2 && pop.num_mpi_calls == 2);
    CHECK(is_close(pop.elapsed_time / max[2], 1) && is_close(pop.useful_time / sum[0], 1));
    CHECK(is_close(pop.parallel_efficiency, sum[0] / (2 * max[2])));
    CHECK(is_close(pop.mpi_load_balance, sum[0] / (2 * max[0])));
    CHECK(is_close(pop.mpi_communication_efficiency, max[0] / max[2]));
    CHECK(is_close(pop.min_mpi_normd_proc / max[2], 1 - max[0] / max[2]));

    dlb_node_metrics_t node;
    CHECK(DLB_TALP_CollectPOPNodeMetrics(uneven, &node) == 0);
    CHECK(node.node_id == 0 && node.processes_per_node == 2);
    CHECK(is_close(node.total_useful_time / sum[0], 1) &&
          is_close(node.max_useful_time / max[0], 1));
    CHECK(is_close(node.total_mpi_time / sum[1], 1) && is_close(node.max_mpi_time / max[1], 1));
    CHECK(is_close(node.load_balance, pop.mpi_load_balance));

    /* Collecting adds no MPI call, and a rank with nothing open does not hold up the other. */
    if (rank == 0)
        DLB_MonitoringRegionStart(uneven);
    CHECK(DLB_TALP_CollectPOPMetrics(DLB_LAST_OPEN_REGION, &pop) == (rank ? DLB_ERR_NOENT : 0));
    DLB_MonitoringRegionStop(uneven);
    CHECK(uneven->num_mpi_calls == 1);
    MPI_Finalize();
}

static void nodes(void) {
    begin();
    dlb_node_metrics_t node;
    dlb_pop_metrics_t pop;
    CHECK(DLB_TALP_CollectPOPMetrics(DLB_GLOBAL_REGION, &pop) == 0);
    CHECK(pop.num_nodes == 2 && pop.num_mpi_ranks == 4);
    /* From now on a node may collect without the other. */
    for (int round = 0; round < 1 + rank / 2; round++) {
        CHECK(DLB_TALP_CollectPOPNodeMetrics(DLB_GLOBAL_REGION, &node) == 0);
        CHECK(node.node_id == rank / 2 && node.processes_per_node == 2);
    }
    MPI_Finalize();
}

static void visit(const char *name, int times) {
    for (dlb_monitor_t *handle = DLB_MonitoringRegionRegister(name); times > 0; times--)
        CHECK(DLB_MonitoringRegionStart(handle) == 0 && DLB_MonitoringRegionStop(handle) == 0);
}

static void different_regions(void) {
    begin();
    visit(rank ? "b" : "a", rank ? 2 : 1);
    visit(rank ? "y" : "x", rank ? 5 : 3);
    visit(rank ? "x" : "y", rank ? 3 : 5);
    visit("registered by both", rank);
    MPI_Finalize();
}

static void around_mpi(void) {
    dlb_monitor_t *early = DLB_MonitoringRegionRegister("early");
    dlb_monitor_t *left_open = DLB_MonitoringRegionRegister("left open");
    bounds limits = {0, 0};
    TIMED(limits, CHECK(DLB_MonitoringRegionStart(early) == 0), 20, {
        begin();
        CHECK(DLB_MonitoringRegionStop(early) == 0);
    });
    bounds open = {0, 0};
    TIMED(open, DLB_MonitoringRegionStart(left_open), 10, MPI_Finalize());
    CHECK(is_within(early->elapsed_time, limits) && is_within(left_open->elapsed_time, open));
    CHECK(strcmp(early->name, "early") == 0 && DLB_MonitoringRegionStart(early) == DLB_ERR_NOTALP);
    CHECK(DLB_Finalize() == DLB_NOUPDT);
}

static void finalized_first(void) {
    CHECK(DLB_Init(0, NULL, NULL) == 0);
    begin();
    visit("before", 1);
    CHECK(DLB_Finalize() == 0);
    CHECK(talp_region_begin("after") == DLB_ERR_NOTALP);
    MPI_Finalize();
}

static void paused(void) {
    begin();
    dlb_monitor_t *all = DLB_MonitoringRegionRegister("all but the pauses");
    bounds limits = {0, 0};
    TIMED(limits, DLB_MonitoringRegionStart(all), 5, MPI_Pcontrol(0));
    work_ms(40);
    MPI_Barrier(MPI_COMM_WORLD);
    visit("while paused", 1);
    TIMED(limits, MPI_Pcontrol(1), 5, CHECK(talp_measurement_pause() == 0));
    CHECK(talp_measurement_pause() == DLB_NOUPDT);
    work_ms(40);
    MPI_Barrier(MPI_COMM_WORLD);
    TIMED(limits, CHECK(talp_measurement_resume() == 0), 5, {
        CHECK(talp_measurement_resume() == DLB_NOUPDT);
        MPI_Barrier(MPI_COMM_WORLD);
        DLB_MonitoringRegionStop(all);
    });
    CHECK(is_within(all->elapsed_time, limits) && all->num_mpi_calls == 1);
    MPI_Finalize();
}

int main(int argc, char **argv) {
    SCENARIO(collect)
    SCENARIO(nodes)
    SCENARIO(different_regions)
    SCENARIO(around_mpi)
    SCENARIO(finalized_first)
    SCENARIO(paused)
    return 2;
}
