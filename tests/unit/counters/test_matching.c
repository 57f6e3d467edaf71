/* Lists of CPUs, and the matching of threads to places against Hall's theorem. */
#include <string.h>

#include "metrics/matching.h"
#include "tests/unit/unit.h"

enum { MOST_GROUPS = 7, PLACES = 8, ROUNDS = 2000 };

static void lists_come_back(void) {
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        talp_cpuset set = {0};
        for (int run = 0; run < 20; run++)
            for (int cpu = (int)unit_random(&seed, TALP_MAX_CPUS);
                 cpu < TALP_MAX_CPUS && unit_random(&seed, 4); cpu++)
                talp_cpuset_add(&set, cpu);
        char list[TALP_CPU_LIST_SIZE];
        talp_cpuset parsed;
        CU_ASSERT(talp_cpuset_format(&set, list, sizeof list));
        CU_ASSERT_EQUAL(*talp_cpuset_parse(list, &parsed), '\0');
        CU_ASSERT_EQUAL(memcmp(&set, &parsed, sizeof set), 0);
    }
}

static void lists_have_limits(void) {
    talp_cpuset set;
    char list[32];
    talp_cpuset_parse("0-3,8,9,63-65,8191", &set);
    ASSERT_EXACT(talp_cpuset_count(&set), 10);
    CU_ASSERT(talp_cpuset_format(&set, list, sizeof list));
    CU_ASSERT_STRING_EQUAL(list, "0-3,8,9,63-65,8191");
    CU_ASSERT_FALSE(talp_cpuset_format(&set, list, 15));
    CU_ASSERT_STRING_EQUAL(list, "0-3,8");
    CU_ASSERT_STRING_EQUAL(talp_cpuset_parse("1,2-8192", &set), "2-8192");
    CU_ASSERT_STRING_EQUAL(talp_cpuset_parse("99999999999999", &set), "99999999999999");
}

/* How many more threads than places the chosen groups have. */
static int excess(const talp_thread_group *groups, unsigned chosen) {
    talp_cpuset places = {0};
    int threads = 0;
    for (int group = 0; chosen >> group; group++) {
        if (chosen >> group & 1) {
            talp_cpuset_join(&places, &groups[group].places);
            threads += groups[group].threads;
        }
    }
    return threads - talp_cpuset_count(&places);
}

static int random_groups(uint64_t *seed, talp_thread_group *groups, int *threads) {
    int count = 1 + (int)unit_random(seed, MOST_GROUPS);
    for (int group = 0; group < count; group++) {
        groups[group] = (talp_thread_group){.threads = 1 + !unit_random(seed, 4)};
        for (uint64_t left = 1 + unit_random(seed, 3); left; left--)
            talp_cpuset_add(&groups[group].places, 61 + (int)unit_random(seed, PLACES));
        *threads += groups[group].threads;
    }
    return count;
}

/* The threads left unmatched number the greatest excess of any groups, and the conflicts are the
 * fewest groups that have it. */
static void conflicts_are_those_of_halls_theorem(void) {
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        talp_thread_group groups[MOST_GROUPS] = {0};
        int threads = 0;
        int count = random_groups(&seed, groups, &threads);
        unsigned worst = 0;
        for (unsigned chosen = 1; chosen < 1U << count; chosen++)
            worst = excess(groups, chosen) > excess(groups, worst) ? chosen : worst;
        ASSERT_EXACT(talp_match_threads(groups, count), threads - excess(groups, worst));

        unsigned members[MOST_GROUPS] = {0};
        for (int group = 0; group < count; group++) {
            ASSERT_EXACT(groups[group].conflict != TALP_NO_CONFLICT, worst >> group & 1);
            if (groups[group].conflict != TALP_NO_CONFLICT)
                members[groups[group].conflict] |= 1U << group;
        }
        int unmatched = 0;
        for (int conflict = 0; conflict < count; conflict++) {
            CU_ASSERT(!members[conflict] || (members[conflict] >> conflict == 1 &&
                                             excess(groups, members[conflict]) > 0));
            unmatched += excess(groups, members[conflict]);
        }
        ASSERT_EXACT(unmatched, excess(groups, worst));
    }
}

CU_TestInfo unit_tests[] = {UNIT_TEST(lists_come_back), UNIT_TEST(lists_have_limits),
                            UNIT_TEST(conflicts_are_those_of_halls_theorem), CU_TEST_INFO_NULL};
