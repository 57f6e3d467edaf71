/* Sets of CPUs or cores, and their spelling as lists such as "0-3,8,9". All of this is safe in a
 * signal handler. */
#ifndef TALP_METRICS_CPUSET_H
#define TALP_METRICS_CPUSET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TALP_MAX_CPUS = 8192, TALP_CPUSET_WORDS = TALP_MAX_CPUS / 64, TALP_CPU_LIST_SIZE = 1024 };

/* Laid out like the kernel's masks. */
typedef struct talp_cpuset {
    uint64_t words[TALP_CPUSET_WORDS];
} talp_cpuset;

static inline bool talp_cpuset_has(const talp_cpuset *set, int cpu) {
    return cpu < TALP_MAX_CPUS && (set->words[cpu / 64] >> (cpu % 64) & 1);
}

static inline void talp_cpuset_add(talp_cpuset *set, int cpu) {
    set->words[cpu / 64] |= (uint64_t)1 << (cpu % 64);
}

void talp_cpuset_join(talp_cpuset *set, const talp_cpuset *other);
int talp_cpuset_count(const talp_cpuset *set);

/* The first member from `from` on that is not in `except`, which may be NULL; or -1. */
int talp_cpuset_next(const talp_cpuset *set, int from, const talp_cpuset *except);

/* False if the list was too long, and ends at the last item that fitted. */
bool talp_cpuset_format(const talp_cpuset *set, char *list, size_t size);

/* Writes a number that is not negative, without a NUL, and returns its end. */
char *talp_cpuset_put_number(char *at, int number);

/* Reads one item of a list and steps over it and its comma. False if there is none. */
bool talp_cpuset_read_range(const char **list, int *first, int *last);

/* Reads a list, and returns where it ends. */
const char *talp_cpuset_parse(const char *list, talp_cpuset *set);

#endif
