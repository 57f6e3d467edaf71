/* What all CUnit programs share. Each defines `unit_tests`; unit.c has the main function. */
#ifndef TALP_TESTS_UNIT_H
#define TALP_TESTS_UNIT_H

#include <CUnit/CUnit.h>
#include <stdint.h>

/* Ends with CU_TEST_INFO_NULL. */
extern CU_TestInfo unit_tests[];

#define UNIT_TEST(function) \
    { #function, function }

/* Like CU_ASSERT_DOUBLE_EQUAL, but shows both values, and fails on NaN. */
#define ASSERT_NEAR(actual, expected, tolerance) \
    unit_assert_near((actual), (expected), (tolerance), #actual, __FILE__, __LINE__)
#define ASSERT_EXACT(actual, expected) ASSERT_NEAR((double)(actual), (double)(expected), 0)

void unit_assert_near(double actual, double expected, double tolerance, const char *what,
                      const char *file, unsigned line);

/* The next number below `bound` of the sequence that `*seed` began. */
uint64_t unit_random(uint64_t *seed, uint64_t bound);

#endif
