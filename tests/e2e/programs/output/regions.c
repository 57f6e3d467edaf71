/* Enters each region named on the command line, within the one before if NEST is set.
 * Takes the environment's locale, moves to the folder MOVE_TO, and at the end prints "done" and
 * its decimal point. */
#include <locale.h>
#include <talp.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "work.h"

int main(int argc, char **argv) {
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    /* Without MPI or OpenMP, only a program that calls the API reports. */
    CHECK(dlb_monitoring_region_register("Global"));
    setlocale(LC_ALL, "");
    const char *folder = getenv("MOVE_TO");
    CHECK(!folder || chdir(folder) == 0);
    for (int at = 1; at < argc; at++) {
        dlb_monitor_t *region = dlb_monitoring_region_register(argv[at]);
        CHECK(dlb_monitoring_region_start(region) == 0);
        work_ms(1);
        if (!getenv("NEST"))
            CHECK(dlb_monitoring_region_stop(region) == 0);
    }
    for (int at = argc - 1; at > 0 && getenv("NEST"); at--)
        CHECK(dlb_monitoring_region_stop(dlb_monitoring_region_register(argv[at])) == 0);
    if (getenv("REPORT"))
        CHECK(dlb_monitoring_region_report(dlb_monitoring_region_register(argv[1])) == 0);
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    printf("done%s\n", localeconv()->decimal_point);
    fflush(stdout);
    return 0;
}
