/* A library between talp and MPI that reads the clock inside talp's wrappers. With a program's
 * readings outside them, it brackets each of talp's own, however busy the machine is.
 *
 * After MPI_Finalize it prints milliseconds as a line of JSON, unless built with -DSILENT:
 *   elapsed     from the return of MPI_Init to the call of MPI_Finalize
 *   outside     the part of that outside the calls that wait, which are listed below
 *   first       the part of that before the first of them
 *   finalizing  in MPI_Finalize */
#define _GNU_SOURCE
#include "stopwatch.h"

#include <dlfcn.h>
#include <mpi.h>

#include "work.h"

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
/* Fortran's bindings and other tools call the PMPI names. */
#define ALIAS(name) __typeof__(name) name __attribute__((alias("P" #name)))

static double began_ms;
static double first_ms;
static double waited_ms;

double stopwatch_waited_ms(void) {
    return waited_ms;
}

static double begin_wait(void) {
    double now = now_ms();
    if (first_ms == 0)
        first_ms = now - began_ms;
    return now;
}

int PMPI_Init(int *argc, char ***argv) {
    int status = NEXT(PMPI_Init)(argc, argv);
    began_ms = now_ms();
    return status;
}
ALIAS(MPI_Init);

#define WAIT(name, arguments, ...)            \
    int P##name(__VA_ARGS__) {                \
        double start = begin_wait();          \
        int status = NEXT(P##name) arguments; \
        waited_ms += now_ms() - start;        \
        return status;                        \
    }                                         \
    ALIAS(name)

WAIT(MPI_Barrier, (comm), MPI_Comm comm);
WAIT(MPI_Wait, (request, result), MPI_Request *request, MPI_Status *result);
WAIT(MPI_Allreduce, (in, out, count, type, op, comm), const void *in, void *out, int count,
     MPI_Datatype type, MPI_Op op, MPI_Comm comm);
WAIT(MPI_Allgatherv, (in, count, type, out, counts, offsets, out_type, comm), const void *in,
     int count, MPI_Datatype type, void *out, const int counts[], const int offsets[],
     MPI_Datatype out_type, MPI_Comm comm);
WAIT(MPI_Sendrecv,
     (in, count, type, to, tag, out, out_count, out_type, from, out_tag, comm, result),
     const void *in, int count, MPI_Datatype type, int to, int tag, void *out, int out_count,
     MPI_Datatype out_type, int from, int out_tag, MPI_Comm comm, MPI_Status *result);

#ifndef SILENT
int PMPI_Finalize(void) {
    double ended = now_ms();
    int rank;
    NEXT(PMPI_Comm_rank)(MPI_COMM_WORLD, &rank);
    int status = NEXT(PMPI_Finalize)();
    printf("{\"stopwatch\": %d, \"elapsed\": %f, \"outside\": %f, \"first\": %f, "
           "\"finalizing\": %f}\n",
           rank, ended - began_ms, ended - began_ms - waited_ms, first_ms, now_ms() - ended);
    return status;
}
ALIAS(MPI_Finalize);
#endif
