/* Stands in for the MPI plugin that $REAL_PLUGIN names, watches the first rank of a real job merge,
 * and prints the figures that scale_model.c predicts. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "mpi/plugin/plugin.h"

talp_mpi_plugin talp_mpi_this_plugin;

static const talp_mpi_plugin *real;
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
static bool receive(talp_mpi_group group, int from, void *buffer, int size) {
    if (messages++)
        merging_ns += cpu_ns() - received_at_ns;
    bytes += size;
    int ranks;
    bool received =
        real->place(TALP_GROUP_JOB, &rank, &ranks) && real->receive(group, from, buffer, size);
    received_at_ns = cpu_ns();
    return received;
}

__attribute__((constructor)) static void stand_in(void) {
    void *library = dlopen(getenv("REAL_PLUGIN"), RTLD_NOW | RTLD_LOCAL);
    real = library ? dlsym(library, TALP_MPI_PLUGIN_SYMBOL) : NULL;
    talp_mpi_this_plugin = real ? *real : (talp_mpi_plugin){.version = ""};
    talp_mpi_this_plugin.receive = receive;
}

__attribute__((destructor)) static void print(void) {
    if (rank == 0)
        printf("root_messages %d\nroot_bytes %.0f\nroot_merging_ns %.0f\n", messages, bytes,
               merging_ns);
}
