/* Enters the region argv[1], then forks or runs the command argv[2]. With MPI if built with it; a
 * command of "spawn" then spawns one more of itself. */
#include <sys/wait.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "dlb_talp.h"
#include "tell.h"

static void fork_a_child(dlb_monitor_t *region) {
    pid_t child = fork();
    if (child == 0) {
        DLB_MonitoringRegionStop(region);
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv) {
    const char *command = argc > 2 ? argv[2] : "";
#ifdef WITH_MPI
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (is(command, "spawn"))
        MPI_Comm_spawn(argv[0], (char *[]){"spawned", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                       &other, MPI_ERRCODES_IGNORE);
    if (other != MPI_COMM_NULL)
        MPI_Comm_disconnect(&other);
#endif
    dlb_monitor_t *region = DLB_MonitoringRegionRegister(argv[1]);
    DLB_MonitoringRegionStart(region);
    if (is(command, "fork"))
        fork_a_child(region);
    else if (*command && !is(command, "spawn"))
        CHECK(system(command) == 0); /* NOLINT(cert-env33-c): this is what is tested */
    DLB_MonitoringRegionStop(region);
    printf("%s done\n", argv[1]);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
