/* Binds itself to its last CPU and lowers its priority, and prints both at its very end. */
#define _GNU_SOURCE
#include <sched.h>
#include <sys/resource.h>

#include "habit.h"

__attribute__((destructor)) static void say_last(void) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    printf("%d CPU, priority %d\n", CPU_COUNT(&cpus), getpriority(PRIO_PROCESS, 0));
}

int main(void) {
    start_mpi();
    cpu_set_t cpus;
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    for (int cpu = 0; CPU_COUNT(&cpus) > 1; cpu++)
        CPU_CLR(cpu, &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0 && nice(1) != -1);
    work();
    end_mpi();
    return 0;
}
