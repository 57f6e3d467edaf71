/* Starts and ends the monitor while another thread is in a constructor, holding the loader's lock,
 * and about to need the monitor's. With AS_MODULE, that constructor. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "talp.h"
#include "work.h"

#ifdef AS_MODULE

extern sem_t in_constructor;

__attribute__((constructor)) static void at_load(void) {
    sem_post(&in_constructor);
    work_ms(500);
    dlb_monitoring_region_register("from the constructor");
}

#else

#include "dlb.h"

sem_t in_constructor;

static void *load(void *path) {
    CHECK(dlopen(path, RTLD_NOW));
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    bool at_end = strcmp(argv[1], "end") == 0;
    int mpi_is_up;
    MPI_Initialized(&mpi_is_up);
    if (at_end)
        talp_region_begin("work");
    pthread_t loader;
    sem_init(&in_constructor, 0, 0);
    CHECK(pthread_create(&loader, NULL, load, argv[2]) == 0);
    sem_wait(&in_constructor);
    if (!at_end)
        talp_region_begin("work");
    talp_region_end("work");
    if (at_end)
        DLB_Finalize();
    return pthread_join(loader, NULL);
}

#endif
