#include "src/sources/gpu/launches.h"
#include "tests/unit/unit.h"

static talp_path paths[7];

static const talp_path *path_of(uint32_t correlation) {
    return &paths[correlation % 7];
}

static talp_launch_lookup find(uint32_t correlation) {
    talp_launch launch;
    talp_launch_lookup outcome = talp_launch_find(correlation, &launch);
    CU_ASSERT(launch.path ==
              (outcome == TALP_LAUNCH_FOUND ? path_of(correlation) : &talp_root_path));
    return outcome;
}

/* Every third id is a launch, they come in swapped pairs, and they wrap among those kept. */
static void the_latest_are_found_in_any_order_and_across_a_wrap(void) {
    enum { EXTRA = 1000, LAUNCHES = TALP_LAUNCHES_KEPT + EXTRA };
    const uint32_t first = UINT32_MAX - 3 * 50000;
    ASSERT_EXACT(find(first), TALP_LAUNCH_UNSEEN);
    for (uint32_t at = 0; at < LAUNCHES; at++) {
        uint32_t correlation = first + 3 * (at ^ 1);
        talp_launch_note((talp_launch){.path = path_of(correlation), .correlation = correlation});
        if (at == EXTRA)
            ASSERT_EXACT(find(first - 1), TALP_LAUNCH_UNSEEN);
    }
    int wrong = 0;
    for (uint32_t at = 0; at < LAUNCHES; at++) {
        wrong += find(first + 3 * at) != (at < EXTRA ? TALP_LAUNCH_FORGOTTEN : TALP_LAUNCH_FOUND);
        wrong += at >= EXTRA && find(first + 3 * at + 1) != TALP_LAUNCH_UNSEEN;
    }
    ASSERT_EXACT(wrong, 0);
}

CU_TestInfo unit_tests[] = {UNIT_TEST(the_latest_are_found_in_any_order_and_across_a_wrap),
                            CU_TEST_INFO_NULL};
