/* Calls MPI back to back in one region, and between microseconds of work in another. Prints the
 * calls of each, and the milliseconds of that work. */
#include <mpi.h>

#include "talp.h"
#include "work.h"

enum { CALLS = 50000 };

static double work_between_calls(const char *name, double step_ms) {
    dlb_monitor_t *region = dlb_monitoring_region_register(name);
    double worked = 0;
    dlb_monitoring_region_start(region);
    for (int call = 0; call < CALLS; call++) {
        double start = step_ms > 0 ? now_ms() : 0;
        double spun = 0;
        while (spun < step_ms)
            spun = now_ms() - start;
        worked += spun;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    dlb_monitoring_region_stop(region);
    CHECK(region->useful_time >= 0 && region->mpi_time <= region->elapsed_time);
    return worked;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    work_between_calls("idle", 0);
    printf("%d %f\n", CALLS, work_between_calls("busy", 0.001));
    return MPI_Finalize();
}
