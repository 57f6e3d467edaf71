/* The kernel's times of all the application's threads within Global, those that have ended too.
 * Threads that it misses show in what is left of the process's own CPU time. */
#ifndef TALP_RESOURCES_THREADS_H
#define TALP_RESOURCES_THREADS_H

#include "src/core/figures.h"

typedef struct talp_watched_thread talp_watched_thread;

/* For the wrapper of pthread_create. Unless the first gives NULL, the new thread must run
 * talp_watched_thread_run with the result, or the creator must abandon it. None needs the guard. */
talp_watched_thread *talp_watched_thread_new(void *(*routine)(void *), void *argument);
void *talp_watched_thread_run(void *watched);
void talp_watched_thread_abandon(talp_watched_thread *watched);

/* These are called under the lock. The first is cheap enough for a bystander. */
void talp_thread_times_begin_global(int64_t cpu_since_ns); /* as for a component's `origin` */
void talp_thread_times_find_threads(void);
void talp_thread_times_clock_toggles(bool running);

/* In the handler of a sample. Counting the threads that run takes some system calls. */
void talp_thread_times_note_sample(bool counts_running);

/* In a thread with this record, as it ends. For guarded code. */
void talp_thread_times_end(talp_thread *thread);

typedef enum {
    /* CPU time by the kind of thread. */
    TALP_THREADS_COUNTED, /* the main thread and those that work for it */
    TALP_THREADS_MPI,     /* MPI's own threads, and the others inside MPI */
    TALP_THREADS_IGNORED, /* talp's and CUDA's */
    TALP_THREADS_IDLE,    /* OpenMP workers of other threads, between their teams */
    TALP_THREADS_OTHER,   /* the rest of all other threads */
    /* More of those other threads. */
    TALP_THREADS_OTHER_SYSTEM, /* a part of their CPU time */
    TALP_THREADS_OTHER_QUEUED,
    TALP_THREADS_ANY_ALIVE, /* for how long there was any, at most */
    /* Of those of them that also work. */
    TALP_THREADS_OTHER_ASLEEP, /* outside MPI */
    TALP_THREADS_OTHER_ASLEEP_IN_MPI,
    TALP_THREADS_OTHER_READY_IN_MPI,
    /* Of the rest. */
    TALP_THREADS_COUNTED_QUEUED,
    TALP_THREADS_MPI_QUEUED,
    TALP_THREADS_SUMS
} talp_thread_sum;

typedef struct {
    int64_t ns[TALP_THREADS_SUMS];
    int most_busy; /* at once, as far as samples and threads that have ended show it */
} talp_thread_times;

/* Safe from any thread and in a signal handler. */
talp_thread_times talp_thread_times_at(const talp_instant *when);

#endif
