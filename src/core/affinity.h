/* The CPUs on which this process may run: the union of the affinity masks of its main thread and
 * its OpenMP workers, since a runtime that binds threads leaves each only a part. */
#ifndef TALP_AFFINITY_H
#define TALP_AFFINITY_H

#include "metrics/cpuset.h"

/* Takes in the calling thread's mask. With `replace`, masks taken before are forgotten. It brings
 * its own guard. */
void talp_affinity_note(bool replace);

/* Adds these CPUs. The share stays as it is. Call under the lock. */
void talp_affinity_widen(const talp_cpuset *cpus);

/* The rest are safe in a signal handler. */

/* The present mask of a thread, or for 0 of the caller. False if there is no such thread. */
bool talp_affinity_of_thread(int tid, talp_cpuset *cpus);

void talp_affinity_of_process(talp_cpuset *cpus);

int talp_affinity_count(void);

/* The CPUs that are this process's own, if the ranks on its node share theirs evenly. */
int talp_affinity_share(void);

/* As in "0-3,8,9". A list too long for the buffer ends at the last item that fits. */
void talp_affinity_list(char list[TALP_CPU_LIST_SIZE]);

#endif
