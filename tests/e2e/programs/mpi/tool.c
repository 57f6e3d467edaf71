/* Another PMPI tool, which counts what it sees. With -DBY_DLSYM it finds PMPI_Init and
 * PMPI_Finalize with dlsym, which leads past libtalp; with -DBARRIER_BY_DLSYM, MPI_Barrier. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static int barriers;
static int others;

#ifdef BY_DLSYM
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#else
#define NEXT(name) name
#endif

int MPI_Init(int *argc, char ***argv) {
    return NEXT(PMPI_Init)(argc, argv);
}

int MPI_Barrier(MPI_Comm comm) {
    barriers++;
#ifdef BARRIER_BY_DLSYM
    return ((__typeof__(MPI_Barrier) *)dlsym(RTLD_NEXT, "MPI_Barrier"))(comm);
#else
    return PMPI_Barrier(comm);
#endif
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request) {
    others++;
    return PMPI_Ibarrier(comm, request);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    others++;
    return PMPI_Bcast(buffer, count, type, root, comm);
}

int MPI_Finalize(void) {
    int status = NEXT(PMPI_Finalize)();
    printf("{\"tool\": %d, \"others\": %d}\n", barriers, others);
    return status;
}
