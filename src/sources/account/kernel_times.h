/* What Linux knows of a thread of this process, in nanoseconds. Each gives -1 if it cannot tell,
 * may change errno, and is safe in a signal handler. */
#ifndef TALP_ACCOUNT_KERNEL_TIMES_H
#define TALP_ACCOUNT_KERNEL_TIMES_H

#include <stdint.h>

#include "src/base/own_descriptor.h"

typedef struct {
    int64_t sleeps; /* voluntary context switches */
    int64_t faults;
    int64_t disk_faults; /* those of them that had to wait for a page */
} talp_kernel_counts;

/* Of the calling thread. */
talp_kernel_counts talp_kernel_own_counts(void);

/* The first of those counts, of any thread. This opens a file for a moment. */
int64_t talp_kernel_sleeps(int tid);

/* Time on a run queue, including that of a throttled cgroup. A wait is added when it ends. This
 * opens a file for a moment. */
int64_t talp_kernel_queued_ns(int tid);

/* The same for frequent use: it keeps the file open, so as not to take the number that another
 * thread expects from its next open. */
int64_t talp_kernel_queued_ns_often(int tid, talp_own_descriptor *kept);
void talp_kernel_release(talp_own_descriptor *kept);

/* How much a hypervisor probably took while a thread got this much CPU time; 0 if unknown. */
int64_t talp_kernel_stolen_ns(int64_t cpu_ns);

#endif
