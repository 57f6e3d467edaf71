/* Regions, a pause, and a ConfigManager for the configs in the first argument, if there is one. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <talp.h>

#include "burn.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

static NOT_INLINED void kernel(double seconds) {
    burn(seconds);
}

static NOT_INLINED void paused(void) {
    burn(0.15);
}

static NOT_INLINED void stopped(void) {
    burn(0.15);
}

static NOT_INLINED void outside(void) {
    burn(0.1);
}

int main(int argc, char **argv) {
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
#endif
    cali_ConfigManager manager;
    cali_ConfigManager_new(&manager);
    cali_ConfigManager_add(&manager, argc > 1 ? argv[1] : "");
    cali_ConfigManager_start(&manager);

    CALI_MARK_BEGIN("solve \"é\"");
    kernel(0.1);
    CALI_MARK_BEGIN("team");
#pragma omp parallel num_threads(2)
    kernel(0.15);
    CALI_MARK_END("team");
    CALI_MARK_END("solve \"é\"");

    talp_measurement_pause();
    paused();
    talp_measurement_resume();

    cali_ConfigManager_stop(&manager);
    stopped();
    cali_ConfigManager_start(&manager);
    outside();

    cali_ConfigManager_flush(&manager);
    cali_ConfigManager_delete(&manager);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
