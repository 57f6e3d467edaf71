#include "metrics/cpuset.h"

void talp_cpuset_join(talp_cpuset *set, const talp_cpuset *other) {
    for (int word = 0; word < TALP_CPUSET_WORDS; word++)
        set->words[word] |= other->words[word];
}

/* Not __builtin_popcountll, which calls into libgcc on some targets. */
int talp_cpuset_count(const talp_cpuset *set) {
    int count = 0;
    for (int word = 0; word < TALP_CPUSET_WORDS; word++)
        for (uint64_t bits = set->words[word]; bits; bits &= bits - 1)
            count++;
    return count;
}

int talp_cpuset_next(const talp_cpuset *set, int from, const talp_cpuset *except) {
    uint64_t wanted = ~(uint64_t)0 << (from % 64);
    for (int word = from / 64; word < TALP_CPUSET_WORDS; word++, wanted = ~(uint64_t)0) {
        uint64_t bits = set->words[word] & wanted & ~(except ? except->words[word] : 0);
        if (bits)
            return word * 64 + __builtin_ctzll(bits);
    }
    return -1;
}

char *talp_cpuset_put_number(char *at, int number) {
    int power = 1;
    while (power <= number / 10)
        power *= 10;
    for (; power; power /= 10)
        *at++ = (char)('0' + number / power % 10);
    return at;
}

bool talp_cpuset_format(const talp_cpuset *set, char *list, size_t size) {
    char *at = list;
    int cpu = talp_cpuset_next(set, 0, NULL);
    for (; cpu >= 0 && (size_t)(at - list) + sizeof ",8191-8191" <= size;
         cpu = talp_cpuset_next(set, cpu + 1, NULL)) {
        if (at > list)
            *at++ = ',';
        at = talp_cpuset_put_number(at, cpu);
        if (talp_cpuset_has(set, cpu + 1) && talp_cpuset_has(set, cpu + 2)) {
            while (talp_cpuset_has(set, cpu + 1))
                cpu++;
            *at++ = '-';
            at = talp_cpuset_put_number(at, cpu);
        }
    }
    *at = '\0';
    return cpu < 0;
}

static bool read_cpu(const char **at, int *cpu) {
    const char *start = *at;
    for (*cpu = 0; **at >= '0' && **at <= '9' && *cpu < TALP_MAX_CPUS; ++*at)
        *cpu = *cpu * 10 + (**at - '0');
    return *at > start && *cpu < TALP_MAX_CPUS;
}

bool talp_cpuset_read_range(const char **list, int *first, int *last) {
    const char *at = *list;
    if (!read_cpu(&at, first))
        return false;
    *last = *first;
    if (*at == '-') {
        at++;
        if (!read_cpu(&at, last))
            return false;
    }
    *list = at + (*at == ',');
    return true;
}

const char *talp_cpuset_parse(const char *list, talp_cpuset *set) {
    *set = (talp_cpuset){0};
    for (int first, last; talp_cpuset_read_range(&list, &first, &last);)
        while (first <= last)
            talp_cpuset_add(set, first++);
    return list;
}
