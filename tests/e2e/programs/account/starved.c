/* On one CPU, a worker of the lowest priority waits for it while the main thread computes for
 * 300 ms and then ends the process with SIGTERM. */
#define _GNU_SOURCE
#include <omp.h>
#include <sched.h>
#include <signal.h>

#include "counters/busy.h"
#include "talp.h"

static void compute(double ms) {
    for (double end = now_ms() + ms; now_ms() < end;)
        continue;
}

int main(void) {
    static _Atomic int is_starved;
#pragma omp parallel num_threads(2)
    {
        talp_region_begin("first");
        compute(50);
        talp_region_end("first");
        if (omp_get_thread_num() == 1) {
            is_starved = 1;
            CHECK(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}) == 0);
            compute(1e9);
        }
        while (!is_starved)
            continue;
        compute(300);
        raise(SIGTERM);
    }
    return 1;
}
