#include "src/affinity.h"

#include <sched.h>
#include <stdint.h>
#include <unistd.h>

#include "src/atomics.h"
#include "src/launcher.h"
#include "src/lock.h"

enum { WORD_BITS = 64, WORDS = TALP_MAX_CPUS / WORD_BITS, LONGEST_ITEM = sizeof ",8191-8191" };

/* Written under the lock. */
static _Atomic uint64_t mask[WORDS];
static _Atomic int count = 1;
static _Atomic int share = 1;

typedef union {
    cpu_set_t set;
    uint64_t words[WORDS];
} wide_set;

void talp_affinity_note(bool replace) {
    talp_lock();
    wide_set own = {0};
    wide_set launcher = {0};
    if (sched_getaffinity(0, sizeof own, &own.set) == 0) {
        for (int word = 0; word < WORDS; word++) {
            own.words[word] |= replace ? 0 : TALP_LOAD(mask[word]);
            TALP_STORE(mask[word], own.words[word]);
        }
        /* No message may be sent yet, so the launcher's mask stands for all that the ranks have. */
        sched_getaffinity(getppid(), sizeof launcher, &launcher.set);
        int cpus = CPU_COUNT_S(sizeof own, &own.set);
        int pool = CPU_COUNT_S(sizeof launcher, &launcher.set);
        int even = (pool > cpus ? pool : cpus) / talp_launcher_local_ranks();
        TALP_STORE(count, cpus);
        TALP_STORE(share, even < 1 ? 1 : even < cpus ? even : cpus);
    }
    talp_unlock();
}

int talp_affinity_count(void) {
    return TALP_LOAD(count);
}

int talp_affinity_share(void) {
    return TALP_LOAD(share);
}

static bool has(int cpu) {
    return cpu < TALP_MAX_CPUS && (TALP_LOAD(mask[cpu / WORD_BITS]) >> (cpu % WORD_BITS) & 1);
}

/* By hand, since snprintf is not safe in a signal handler. */
static char *put_number(char *at, int number) {
    int power = 1;
    while (power * 10 <= number)
        power *= 10;
    for (; power; power /= 10)
        *at++ = (char)('0' + number / power % 10);
    return at;
}

void talp_affinity_list(char list[TALP_CPU_LIST_SIZE]) {
    char *at = list;
    for (int cpu = 0; cpu < TALP_MAX_CPUS && at + LONGEST_ITEM < list + TALP_CPU_LIST_SIZE; cpu++) {
        if (!has(cpu))
            continue;
        if (at > list)
            *at++ = ',';
        at = put_number(at, cpu);
        if (has(cpu + 1) && has(cpu + 2)) {
            while (has(cpu + 1))
                cpu++;
            *at++ = '-';
            at = put_number(at, cpu);
        }
    }
    *at = '\0';
}
