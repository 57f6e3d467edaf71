/* What the programs of habits share. They are not linked to talp, so a bare run has none of it. */
#ifndef TALP_TESTS_HABIT_H
#define TALP_TESTS_HABIT_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "caliper/cali.h"
#include "talp.h"
#include "work.h"

#ifdef __cplusplus
extern "C" {
#endif
#include "gpu/mock.h"
#ifdef __cplusplus
}
#endif

#pragma weak cali_begin_region
#pragma weak cali_end_region
#pragma weak mock_call
#pragma weak talp_region_begin
#pragma weak talp_region_end

/* Calls a weak function if it is there. */
#define IF_LOADED(function, ...) ((function) ? (void)(function)(__VA_ARGS__) : (void)0)

static inline long long cpu_time_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Uses no floating point. */
static inline void burn_ms(long ms) {
    long long end = cpu_time_ns() + ms * 1000000LL;
    while (cpu_time_ns() < end)
        for (volatile int step = 0; step < 10000; step++) {
        }
}

/* The region that the test looks for. It is long enough for samples and a quick snapshot. */
static inline void work(void) {
    IF_LOADED(talp_region_begin, "work");
    IF_LOADED(cali_begin_region, "inner");
    IF_LOADED(mock_call, "cudaDeviceSynchronize", "cuCtxSynchronize", 0);
    burn_ms(30);
    IF_LOADED(cali_end_region, "inner");
    IF_LOADED(talp_region_end, "work");
}

/* A short region, which any number of threads may be in. */
static inline void visit(const char *region) {
    IF_LOADED(talp_region_begin, region);
    IF_LOADED(talp_region_end, region);
}

static inline void handle(int number, void (*handler)(int), int flags) {
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = handler;
    action.sa_flags = flags;
    CHECK(sigaction(number, &action, NULL) == 0);
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

static inline int status_of(pid_t child) {
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

/* These do nothing without WITH_MPI. */
static inline void start_mpi(void) {
#ifdef WITH_MPI
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    MPI_Barrier(MPI_COMM_WORLD);
#endif
}

static inline void end_mpi(void) {
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}

#endif
