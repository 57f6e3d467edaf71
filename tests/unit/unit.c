#include "tests/unit/unit.h"

#include <CUnit/Basic.h>
#include <math.h>
#include <stdio.h>

void unit_assert_near(double actual, double expected, double tolerance, const char *what,
                      const char *file, unsigned line) {
    char message[256];
    snprintf(message, sizeof message, "%s is %.17g, not %.17g", what, actual, expected);
    CU_assertImplementation(fabs(actual - expected) <= tolerance, line, message, file, "",
                            CU_FALSE);
}

uint64_t unit_random(uint64_t *seed, uint64_t bound) {
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (*seed >> 16) % bound;
}

int main(int argc, char **argv) {
    (void)argc;
    CU_SuiteInfo suites[] = {{.pName = argv[0], .pTests = unit_tests}, CU_SUITE_INFO_NULL};
    if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
        return 2;
    CU_basic_set_mode(CU_BRM_NORMAL);
    CU_basic_run_tests();
    int failed = CU_get_number_of_failures() > 0 || CU_get_number_of_asserts() == 0;
    CU_cleanup_registry();
    return failed;
}
