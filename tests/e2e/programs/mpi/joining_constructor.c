/* Loads a module whose constructor joins a thread, which makes the first calls of some functions of
 * MPI. The loader's lock is held meanwhile. With AS_MODULE, that constructor. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>

#include "work.h"

#ifdef AS_MODULE

static void *call_mpi(void *unused) {
    int number;
    CHECK(MPI_Initialized(&number) == MPI_SUCCESS && number);
    CHECK(MPI_Comm_size(MPI_COMM_WORLD, &number) == MPI_SUCCESS);
    CHECK(MPI_Iprobe(0, 0, MPI_COMM_WORLD, &number, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    CHECK(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);
    return unused;
}

__attribute__((constructor)) static void at_load(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, call_mpi, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

#else

int main(int argc, char **argv) {
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    CHECK(dlopen(argv[1], RTLD_NOW));
    return MPI_Finalize();
}

#endif
