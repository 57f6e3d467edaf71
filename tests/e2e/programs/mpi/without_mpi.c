/* A module that has no MPI, and asks through weak symbols whether it has. */
#include <errno.h>

#include "work.h"

int MPI_Initialized(int *flag) __attribute__((weak));
int MPI_Barrier(void *comm) __attribute__((weak));
void mpi_barrier_(int *comm, int *error) __attribute__((weak));

int module_start(void);

int module_start(void) {
    int flag = 1;
    int error = 0;
    CHECK(MPI_Initialized && MPI_Barrier && mpi_barrier_);
    errno = EDOM;
    for (int again = 0; again < 2; again++)
        CHECK(MPI_Initialized(&flag) == 0 && flag == 0);
    CHECK(MPI_Barrier(NULL) != 0);
    mpi_barrier_(&flag, &error);
    CHECK(error != 0 && errno == EDOM);
    return 0;
}
