#include <math.h>

#include "src/report/read/cell.h"
#include "tests/unit/unit.h"

static void whole_numbers_in_every_locale(void) {
    const char *spellings[] = {"1234567",      "1,234,567",           "1.234.567",  "1 234 567",
                               "1'234'567",    "1\u00a0234\u00a0567", " 1234567 ",  "1,234,567.00",
                               "1.234.567,00", "1.234567E+06",        "1,234567e6", "1234567.000"};
    for (size_t at = 0; at < sizeof spellings / sizeof *spellings; at++)
        ASSERT_EXACT(talp_parse_cell(spellings[at], true).value, 1234567);
    ASSERT_EXACT(talp_parse_cell("1.234", true).value, 1234);
    ASSERT_EXACT(talp_parse_cell("-1", true).value, -1);
    ASSERT_EXACT(talp_parse_cell("0.000", true).value, 0);
    ASSERT_EXACT(talp_parse_cell("36893488147419103232", true).value, 0x1p65);
}

static void fractions_in_every_locale(void) {
    const char *spellings[] = {"0.875", "0,875", ".875", "87.5%", "87,5 %", "8.75e-1"};
    for (size_t at = 0; at < sizeof spellings / sizeof *spellings; at++)
        ASSERT_EXACT(talp_parse_cell(spellings[at], false).value, 0.875);
    ASSERT_EXACT(talp_parse_cell("1.250", false).value, 1.25);
    ASSERT_EXACT(talp_parse_cell("1.024,5", false).value, 1024.5);
    ASSERT_EXACT(talp_parse_cell("1,024.5", false).value, 1024.5);
}

static void empty_is_unmeasured(void) {
    talp_cell_number number = talp_parse_cell("  ", true);
    CU_ASSERT(isnan(number.value));
    CU_ASSERT_PTR_NULL(number.fault);
}

static void what_is_doubtful_is_refused(void) {
    const char *spellings[] = {"2.000", "2,000",  "0x10", "nan",   "inf", "12 ms",
                               "1.2.3", "#NAME?", "50%",  "1,2,3", "-",   "1.5."};
    for (size_t at = 0; at < sizeof spellings / sizeof *spellings; at++) {
        talp_cell_number number = talp_parse_cell(spellings[at], true);
        CU_ASSERT_PTR_NOT_NULL(number.fault);
        CU_ASSERT(isnan(number.value));
    }
}

static void lost_digits_are_noticed(void) {
    CU_ASSERT_TRUE(talp_parse_cell("3.34873E+11", true).rounded);
    CU_ASSERT_FALSE(talp_parse_cell("3.34872672E+08", true).rounded);
    CU_ASSERT_FALSE(talp_parse_cell("334872672000", true).rounded);
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(whole_numbers_in_every_locale), UNIT_TEST(fractions_in_every_locale),
    UNIT_TEST(empty_is_unmeasured),           UNIT_TEST(what_is_doubtful_is_refused),
    UNIT_TEST(lost_digits_are_noticed),       CU_TEST_INFO_NULL};
