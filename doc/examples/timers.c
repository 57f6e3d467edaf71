/* Plain timers, which need no launcher and no flags.
 *
 *     mpicc timers.c $(pkg-config --cflags --libs talp) -o timers
 *     mpirun -n 2 ./timers */
#include <mpi.h>
#include <talp.h>
#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    talp_metadata_set_int("cells", 4096);

    talp_timer *total = talp_timer_get("total");
    talp_timer *solve = talp_timer_get("solve");
    talp_timer_start(total);
    for (int step = 0; step < 10; step++) {
        talp_timer_start(solve);
        usleep(rank == 0 ? 10000 : 20000);
        talp_timer_stop(solve);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0) {
        talp_timer_start(talp_timer_get("output"));
        usleep(30000);
        talp_timer_stop(talp_timer_get("output"));
    }
    talp_timer_stop(total);

    talp_timers_print(NULL);
    MPI_Finalize();
    return 0;
}
