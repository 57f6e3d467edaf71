/* In the region "stuck", one thread waits at a barrier for another, which works on. */
#include <omp.h>

#include "dlb_talp.h"
#include "tell.h"

int main(void) {
    DLB_MonitoringRegionStart(DLB_MonitoringRegionRegister("stuck"));
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
        if (omp_get_thread_num() == 1) {
            tell("ready", 0, 0);
            await_file("go");
        }
#pragma omp barrier
        puts("passed");
    }
    return 0;
}
