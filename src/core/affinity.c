#include "src/core/affinity.h"

#include <sched.h>
#include <unistd.h>

#include "src/base/atomics.h"
#include "src/base/guard.h"
#include "src/base/launcher.h"
#include "src/base/lock.h"

/* Written under the lock. */
static _Atomic uint64_t mask[TALP_CPUSET_WORDS];
static _Atomic int count = 1;
static _Atomic int share = 1;

bool talp_affinity_of_thread(int tid, talp_cpuset *cpus) {
    return sched_getaffinity(tid, sizeof *cpus, (cpu_set_t *)cpus) == 0;
}

void talp_affinity_of_process(talp_cpuset *cpus) {
    for (int word = 0; word < TALP_CPUSET_WORDS; word++)
        cpus->words[word] = TALP_LOAD(mask[word]);
}

static void keep(const talp_cpuset *cpus) {
    for (int word = 0; word < TALP_CPUSET_WORDS; word++)
        TALP_STORE(mask[word], cpus->words[word]);
    TALP_STORE(count, talp_cpuset_count(cpus));
}

static void note(bool replace) {
    talp_lock();
    talp_cpuset own = {0};
    talp_cpuset launcher = {0};
    if (talp_affinity_of_thread(0, &own)) {
        if (replace)
            keep(&own);
        else
            talp_affinity_widen(&own);
        /* We may send no message yet, so the launcher's mask is taken as the union of the ranks'
         * masks. */
        talp_affinity_of_thread(getppid(), &launcher);
        int cpus = TALP_LOAD(count);
        int pool = talp_cpuset_count(&launcher);
        int even = (pool > cpus ? pool : cpus) / talp_launcher_local_ranks();
        TALP_STORE(share, even < 1 ? 1 : even < cpus ? even : cpus);
    }
    talp_unlock();
}

void talp_affinity_note(bool replace) {
    TALP_GUARDED(note, replace);
}

void talp_affinity_widen(const talp_cpuset *cpus) {
    talp_cpuset all;
    talp_affinity_of_process(&all);
    talp_cpuset_join(&all, cpus);
    keep(&all);
}

int talp_affinity_count(void) {
    return TALP_LOAD(count);
}

int talp_affinity_share(void) {
    return TALP_LOAD(share);
}

void talp_affinity_list(char list[TALP_CPU_LIST_SIZE]) {
    talp_cpuset cpus;
    talp_affinity_of_process(&cpus);
    talp_cpuset_format(&cpus, list, TALP_CPU_LIST_SIZE);
}
