/* Enters the region argv[1], then forks or runs the command argv[2]. With MPI if built with it. */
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
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv) {
    const char *command = argc > 2 ? argv[2] : "";
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    dlb_monitor_t *region = DLB_MonitoringRegionRegister(argv[1]);
    DLB_MonitoringRegionStart(region);
    if (is(command, "fork"))
        fork_a_child(region);
    else if (*command)
        CHECK(system(command) == 0); /* NOLINT(cert-env33-c): this is what is tested */
    DLB_MonitoringRegionStop(region);
    printf("%s done\n", argv[1]);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
