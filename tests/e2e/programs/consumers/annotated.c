/* Makes 7 barriers in a region. */
#include <mpi.h>
#include <talp.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    dlb_monitor_t *region = dlb_monitoring_region_register("barriers");
    dlb_monitoring_region_start(region);
    for (int i = 0; i < 7; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    dlb_monitoring_region_stop(region);
    return MPI_Finalize();
}
