/* Rank r works 100 (r + 1) ms in the region "phase", then the job ends as argv[1] says. */
#include <mpi.h>
#include <signal.h>

#include "dlb_talp.h"
#include "mpi/stopwatch.h"
#include "tell.h"

/* Until the file "go" appears, rank 0 is outside MPI, rank 1 receives and the others wait. */
static void get_stuck(int rank) {
    if (rank == 0) {
        await_file("go");
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    int rank;
    const char *ending = argv[1];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    dlb_monitor_t *phase = DLB_MonitoringRegionRegister("phase");
    double start = now_ms();
    DLB_MonitoringRegionStart(phase);
    double worked = work_ms(100L * (rank + 1));
    MPI_Barrier(MPI_COMM_WORLD);
    DLB_MonitoringRegionStop(phase);
    double outside = now_ms() - start - stopwatch_waited_ms();
    printf("result of rank %d\n", rank);
    fflush(stdout);
    tell("ready", rank, worked, outside);

    if (is(ending, "abort") && rank == 0) {
        await_file("go");
        MPI_Abort(MPI_COMM_WORLD, 7);
    }
    if (is(ending, "abort") || is(ending, "stuck"))
        get_stuck(rank);
    if (is(ending, "exit")) {
        await_file("go");
        exit(3);
    }
    if (is(ending, "late") && rank == 0)
        await_file("go");
    MPI_Finalize();
    return 0;
}
