/* Knows nothing of talp, and spends three quarters of its time in heavy().
 * Usage: split serial|pthreads|masked|openmp|brief|leave SECONDS; under MPI, rank r takes r + 1
 * times as long. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

static double seconds;

static NOT_INLINED void heavy(void) {
    burn(0.75 * seconds);
}

static NOT_INLINED void light(void) {
    burn(0.25 * seconds);
}

static NOT_INLINED void *work(void *unused) {
    heavy();
    light();
    return unused;
}

static void run_threads(int count) {
    pthread_t threads[2];
    for (int at = 0; at < count; at++)
        pthread_create(&threads[at], NULL, work, NULL);
    for (int at = 0; at < count; at++)
        pthread_join(threads[at], NULL);
}

#ifdef WITH_MPI
// NOLINTNEXTLINE(readability-non-const-parameter)
static void reduce_slowly(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
    burn(0.1);
}

static void run_ranks(void) {
    int rank;
    int other = 0;
    MPI_Op operation;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    seconds *= rank + 1;
    work(NULL);
    MPI_Op_create(reduce_slowly, 1, &operation);
    MPI_Reduce_local(&rank, &other, 1, MPI_INT, operation);
    MPI_Finalize();
}
#endif

int main(int argc, char **argv) {
    const char *mode = argc == 3 ? argv[1] : "";
    seconds = argc == 3 ? strtod(argv[2], NULL) : 0;
    if (strcmp(mode, "serial") == 0) {
        work(NULL);
    } else if (strcmp(mode, "pthreads") == 0) {
        run_threads(2);
    } else if (strcmp(mode, "masked") == 0) {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, NULL);
        run_threads(2);
    } else if (strcmp(mode, "openmp") == 0) {
#pragma omp parallel num_threads(2)
        work(NULL);
    } else if (strcmp(mode, "brief") == 0) {
        for (int round = 0; round < 400; round++)
            run_threads(1);
    } else if (strcmp(mode, "leave") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        puts("left");
        pthread_exit(NULL);
    }
#ifdef WITH_MPI
    run_ranks();
#endif
    return 0;
}
