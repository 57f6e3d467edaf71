/* Preloaded after talp, it watches the first rank of a real job merge, and prints the figures that
 * scale_model.c predicts. The program itself must not call MPI_Recv. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <time.h>

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static int rank = -1;
static int messages;
static double bytes;
static double merging_ns;
static double received_at_ns;

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* What lies between two receives is the merging of the first. */
int PMPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Status *status) {
    if (messages++)
        merging_ns += cpu_ns() - received_at_ns;
    bytes += count;
    NEXT(PMPI_Comm_rank)(MPI_COMM_WORLD, &rank);
    int result = NEXT(PMPI_Recv)(buf, count, datatype, source, tag, comm, status);
    received_at_ns = cpu_ns();
    return result;
}

__attribute__((destructor)) static void print(void) {
    if (rank == 0)
        printf("root_messages %d\nroot_bytes %.0f\nroot_merging_ns %.0f\n", messages, bytes,
               merging_ns);
}
