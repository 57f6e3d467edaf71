/* Lists of CPUs, and the matching of threads to places against Hall's theorem. */
#include <string.h>

#include "metrics/seating.h"
#include "tests/unit/unit.h"

enum { MOST_PARTIES = 7, PLACES = 8, ROUNDS = 2000 };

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

/* How many more threads than places the chosen parties have. */
static int excess(const talp_party *parties, unsigned chosen) {
    talp_cpuset places = {0};
    int threads = 0;
    for (int party = 0; chosen >> party; party++) {
        if (chosen >> party & 1) {
            talp_cpuset_join(&places, &parties[party].places);
            threads += parties[party].threads;
        }
    }
    return threads - talp_cpuset_count(&places);
}

static int random_parties(uint64_t *seed, talp_party *parties, int *threads) {
    int count = 1 + (int)unit_random(seed, MOST_PARTIES);
    for (int party = 0; party < count; party++) {
        parties[party] = (talp_party){.threads = 1 + !unit_random(seed, 4)};
        for (uint64_t left = 1 + unit_random(seed, 3); left; left--)
            talp_cpuset_add(&parties[party].places, 61 + (int)unit_random(seed, PLACES));
        *threads += parties[party].threads;
    }
    return count;
}

/* The threads left standing number the greatest excess of any parties, and the crowds are the
 * fewest parties that have it. */
static void crowds_are_those_of_halls_theorem(void) {
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        talp_party parties[MOST_PARTIES] = {0};
        int threads = 0;
        int count = random_parties(&seed, parties, &threads);
        unsigned worst = 0;
        for (unsigned chosen = 1; chosen < 1U << count; chosen++)
            worst = excess(parties, chosen) > excess(parties, worst) ? chosen : worst;
        ASSERT_EXACT(talp_seat(parties, count), threads - excess(parties, worst));

        unsigned members[MOST_PARTIES] = {0};
        for (int party = 0; party < count; party++) {
            ASSERT_EXACT(parties[party].crowd != TALP_NO_CROWD, worst >> party & 1);
            if (parties[party].crowd != TALP_NO_CROWD)
                members[parties[party].crowd] |= 1U << party;
        }
        int standing = 0;
        for (int crowd = 0; crowd < count; crowd++) {
            CU_ASSERT(!members[crowd] ||
                      (members[crowd] >> crowd == 1 && excess(parties, members[crowd]) > 0));
            standing += excess(parties, members[crowd]);
        }
        ASSERT_EXACT(standing, excess(parties, worst));
    }
}

CU_TestInfo unit_tests[] = {UNIT_TEST(lists_come_back), UNIT_TEST(lists_have_limits),
                            UNIT_TEST(crowds_are_those_of_halls_theorem), CU_TEST_INFO_NULL};
