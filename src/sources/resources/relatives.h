/* The CPU time of other processes, found along the tree of processes. Safe in a signal handler. */
#ifndef TALP_RESOURCES_RELATIVES_H
#define TALP_RESOURCES_RELATIVES_H

#include <stdint.h>
#include <sys/resource.h>

/* In nanoseconds. */
typedef struct {
    int64_t user;
    int64_t system;
} talp_cpu_time;

talp_cpu_time talp_cpu_time_in(const struct rusage *usage);

/* From getrusage, for RUSAGE_SELF or RUSAGE_CHILDREN. */
talp_cpu_time talp_cpu_time_of(int who);

/* It may miss a thread while others end. */
void talp_each_thread_of(int64_t pid, void (*visit)(int tid, void *context), void *context);

/* Of the descendants that have not been waited for yet. */
talp_cpu_time talp_running_descendants(void);

/* The part of that in these children and below them. */
talp_cpu_time talp_cpu_time_of_trees(const int64_t *pids, int count);

/* Nothing tells how long a child waited for a CPU once it has been reaped. So the first looks at
 * those that are there, as often as a thousandth of the time pays for; it keeps errno. The second
 * is the wait that they have shown for each unit of their CPU time, or 0. */
void talp_descendants_look(void);
double talp_descendants_queued_share(void);

/* For how long any descendant worked, at most, as those looks show it. It may exceed the run. */
int64_t talp_descendants_active_ns(void);

/* The ancestors that belong to this batch job, nearest first. An MPI launcher and what lies below
 * it is left out, and is `own`. */
enum { TALP_MAX_ANCESTORS = 16 };
typedef struct {
    int64_t own;
    int count;
    int64_t pid[TALP_MAX_ANCESTORS];
} talp_ancestors;

/* `entry` is the NAME=value that all processes of the job have in their environment. */
talp_ancestors talp_ancestors_in_job(const char *entry);

/* Nanoseconds used so far by the ancestors and by all else that they started. */
int64_t talp_neighbours_cpu(const talp_ancestors *ancestors);

#endif
