/* Prints which of the functions that it can do without are there. */
#include <stdio.h>

int MPI_Initialized(int *flag) __attribute__((weak));
void mpi_barrier_(int *comm, int *error) __attribute__((weak));
void GOMP_barrier(void) __attribute__((weak));
int DLB_Init(int cpus, const void *mask, const char *flags) __attribute__((weak));

int main(void) {
    printf("%d %d %d %d\n", MPI_Initialized != NULL, mpi_barrier_ != NULL, GOMP_barrier != NULL,
           DLB_Init != NULL);
    return 0;
}
