/* Runs a team of the default size. With an argument, each thread binds itself to that CPU. */
#define _GNU_SOURCE
#include <sched.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "work.h"

int main(int argc, char **argv) {
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
#endif
#pragma omp parallel
    {
        cpu_set_t cpus;
        CPU_ZERO(&cpus);
        CPU_SET(argc > 1 ? strtol(argv[1], NULL, 10) : 0, &cpus);
        CHECK(argc == 1 || sched_setaffinity(0, sizeof cpus, &cpus) == 0);
        work_ms(50);
    }
#ifdef WITH_MPI
    cpu_set_t before;
    cpu_set_t after;
    CHECK(sched_getaffinity(0, sizeof before, &before) == 0);
    MPI_Finalize();
    CHECK(sched_getaffinity(0, sizeof after, &after) == 0 && CPU_EQUAL(&before, &after));
#endif
    return 0;
}
