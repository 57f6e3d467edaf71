/* An MPI program with a known fault: in each step, the last rank has more to do than the others.
 *
 *     mpicc imbalance.c $(pkg-config --cflags --libs talp) -o imbalance
 *     mpirun -n 4 talp-run ./imbalance
 *
 * On 4 ranks, "solve" takes 10, 10, 10 and 50 ms a step, so its load balance is 20/50 = 0.4.
 * "assemble" is even, and takes 20 ms. The whole run's load balance is 40/70 = 0.57. */
#include <mpi.h>
#include <talp.h>
#include <time.h>

enum { STEPS = 20 };

/* Sleeping stands in for computing, so that the figures hold with fewer cores than ranks. */
static void work(long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    dlb_monitor_t *assemble = dlb_monitoring_region_register("assemble");
    dlb_monitor_t *solve = dlb_monitoring_region_register("solve");
    for (int step = 0; step < STEPS; step++) {
        dlb_monitoring_region_start(assemble);
        work(20);
        MPI_Barrier(MPI_COMM_WORLD);
        dlb_monitoring_region_stop(assemble);

        dlb_monitoring_region_start(solve);
        work(rank == ranks - 1 ? 50 : 10);
        double residual = 1.0 / (step + 1);
        MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        dlb_monitoring_region_stop(solve);
    }
    MPI_Finalize();
    return 0;
}
