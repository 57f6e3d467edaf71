/* many_regions COUNT: every rank enters "region N" N % 3 + 1 times, for each N below COUNT
 * that is no multiple of its rank + 2. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <talp.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (long number = strtol(argv[1], NULL, 10) - 1; number >= 0; number--) {
        if (number % (rank + 2) == 0)
            continue;
        char name[32];
        snprintf(name, sizeof name, "region %ld", number);
        dlb_monitor_t *region = dlb_monitoring_region_register(name);
        for (long visit = 0; visit <= number % 3; visit++) {
            dlb_monitoring_region_start(region);
            dlb_monitoring_region_stop(region);
        }
    }
    return MPI_Finalize();
}
