/* In the region "stuck", one thread waits at a barrier for another, which works on. It
 * tells how long it took to get there. */
#include <omp.h>
#include <stdatomic.h>

#include "dlb_talp.h"
#include "tell.h"

static int main_thread_sleeps(void) {
    char state = 0;
    FILE *file = fopen("/proc/self/stat", "r");
    CHECK(file && fscanf(file, "%*d %*s %c", &state) == 1 && fclose(file) == 0);
    return state == 'S';
}

int main(void) {
    _Atomic int arriving = 0;
    double start = now_ms();
    DLB_MonitoringRegionStart(DLB_MonitoringRegionRegister("stuck"));
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
        if (omp_get_thread_num() == 1) {
            while (!atomic_load(&arriving) || !main_thread_sleeps())
                work_ms(1);
            tell("ready", 0, 0, now_ms() - start);
            await_file("go");
        } else {
            atomic_store(&arriving, 1);
        }
#pragma omp barrier
        puts("passed");
    }
    return 0;
}
