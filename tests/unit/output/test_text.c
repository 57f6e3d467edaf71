/* Escaping, numbers, tables and paths. */
#include <stdlib.h>
#include <string.h>

#include "output/escape.h"
#include "output/grid.h"
#include "output/number.h"
#include "output/path.h"
#include "tests/unit/output/capture.h"
#include "tests/unit/unit.h"

static const char *put(void escape(FILE *, const char *), const char *text) {
    escape(capture(), text);
    return captured();
}

static void a_terminal_gets_no_control_character(void) {
    ASSERT_TEXT(put(talp_put_terminal, "a\n\033[31m\x7f\xc2\x9b%né"),
                "a\\n\\x1b[31m\\x7f\\u009b%né");
    /* An overlong form, a surrogate, a code past Unicode and a cut character. */
    ASSERT_TEXT(put(talp_put_terminal, "\xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82"),
                "\\xc0\\xaf \\xed\\xa0\\x80 \\xf4\\x90\\x80\\x80 \\xe2\\x82");
    char cut[6];
    ASSERT_EXACT(talp_copy_terminal(cut, sizeof cut, "\t€€"), 5);
    ASSERT_TEXT(cut, "\\t€");
}

static void width_counts_columns(void) {
    ASSERT_EXACT(talp_terminal_width("größe"), 5);
    ASSERT_EXACT(talp_terminal_width("e\u0301"), 1);
    ASSERT_EXACT(talp_terminal_width("計算🚀"), 6);
    ASSERT_EXACT(talp_terminal_width("\xff\n"), 6);
    talp_put_shortened(capture(), "計算計算計算計算-1", 12);
    ASSERT_TEXT(captured(), "計算計...-1");
}

static void each_format_escapes_its_own(void) {
    const char *name = "\"\\,<&>'\n\033\xffé";
    ASSERT_TEXT(put(talp_put_json, name), "\"\\\"\\\\,<&>'\\n\\u001b\uFFFDffé\"");
    ASSERT_TEXT(put(talp_put_csv, name), "\"\"\"\\,<&>'\n\033\uFFFDffé\"");
    ASSERT_TEXT(put(talp_put_xml, name), "&quot;\\,&lt;&amp;&gt;&#39;&#10;\uFFFD1b\uFFFDffé");
}

static void the_formula_guard_can_be_undone(void) {
    static const char *const names[] = {"=1",  "+a", "-a", "@a", "\ta", "'=1",
                                        "''-", "'a", "'",  "a=", ""};
    for (size_t at = 0; at < sizeof names / sizeof *names; at++) {
        char cell[16];
        snprintf(cell, sizeof cell, "%s", put(talp_put_csv, names[at]) + 1);
        cell[strlen(cell) - 1] = '\0';
        CU_ASSERT(strcspn(cell, "=+-@\t") > 0 || !*cell);
        ASSERT_TEXT(talp_csv_unguard(cell), names[at]);
    }
}

static void machine_numbers_read_back_exactly(void) {
    ASSERT_TEXT(talp_format_real(1).text, "1.0");
    ASSERT_TEXT(talp_format_real(0.85).text, "0.85");
    ASSERT_TEXT(talp_format_real(1e-7).text, "1.0e-07");
    ASSERT_TEXT(talp_format_unsigned(0).text, "0");
    ASSERT_TEXT(talp_format_unsigned(10).text, "10");
    ASSERT_TEXT(talp_format_unsigned(999).text, "999");
    ASSERT_TEXT(talp_format_unsigned(10000000000000000000U).text, "10000000000000000000");
    ASSERT_TEXT(talp_format_unsigned(UINT64_MAX).text, "18446744073709551615");
    ASSERT_TEXT(talp_format_integer(2.5).text, "3");
    ASSERT_TEXT(talp_format_integer(-1).text, "-1");
    ASSERT_TEXT(talp_format_integer(0x1p52 + 1).text, "4503599627370497");
    ASSERT_TEXT(talp_format_integer(0x1p64 - 2048).text, "18446744073709549568");
    ASSERT_TEXT(talp_format_integer(0x1p64).text, "18446744073709551616");
    ASSERT_TEXT(talp_format_field(TALP_F_CYCLES, NAN).text, "0");
    ASSERT_TEXT(talp_format_field(TALP_F_PARALLEL_EFF, NAN).text, "");
    uint64_t seed = 6;
    for (int turn = 0; turn < 2000; turn++) {
        double value =
            (double)unit_random(&seed, 1U << 30) / (double)(1 + unit_random(&seed, 1U << 30));
        ASSERT_EXACT(strtod(talp_format_real(value).text, NULL), value);
    }
}

static void assert_as_printf_has_it(double value) {
    char expected[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(expected, sizeof expected, "%.*g", digits, value);
        if (strtod(expected, NULL) == value)
            break;
    }
    ASSERT_TEXT(talp_format_real(value).text, expected);
}

static void fractions_have_the_digits_of_printf(void) {
    static const double edges[] = {0.001, 0.01, 0.1, 0.125, 0.3, 0.5};
    for (size_t at = 0; at < sizeof edges / sizeof *edges; at++)
        for (int steps = -4; steps <= 4; steps++)
            assert_as_printf_has_it(edges[at] * (1 + steps * 0x1p-53));
    assert_as_printf_has_it(1 - 0x1p-53);
    uint64_t seed = 8;
    for (int turn = 0; turn < 5000; turn++) {
        double whole = (double)unit_random(&seed, 1U << 17) * 2 + 1;
        assert_as_printf_has_it(whole / 0x1p18 + 0x1p-12 * (whole < 64)); /* ends in a tie */
        assert_as_printf_has_it((whole + 1000) / 1e6);
        assert_as_printf_has_it(1 / (1.5 + whole / 200));
    }
}

static void people_get_three_digits(void) {
    ASSERT_TEXT(talp_format_duration(850).text, "850 ns");
    ASSERT_TEXT(talp_format_duration(999.6e3).text, "1.00 ms");
    ASSERT_TEXT(talp_format_duration(9.996e9).text, "10.0 s");
    ASSERT_TEXT(talp_format_duration(1000e9).text, "16.7 min");
    ASSERT_TEXT(talp_format_duration(7 * 86400e9).text, "168 h");
    ASSERT_TEXT(talp_format_duration(NAN).text, "n/a");
    ASSERT_TEXT(talp_format_count(99999).text, "99999");
    ASSERT_TEXT(talp_format_count(1234567).text, "1.23M");
    ASSERT_TEXT(talp_format_rounded(0.012345).text, "0.0123");
}

static void columns_align_whatever_the_names(void) {
    static const char *const cells[] = {
        "Name", "Unused", "Time", "計算", "",
        "1",    "a\tb",   "",     "22",   "a name that is wider than the whole page 1",
        "",     "333"};
    talp_grid grid = {.columns = "nlr"};
    for (size_t at = 0; at < sizeof cells / sizeof *cells; at++)
        talp_grid_add(&grid, cells[at]);
    talp_grid_print(&grid, &(talp_page){.out = capture(), .width = 24});
    ASSERT_TEXT(captured(), "Name  Time\n"
                            "計算     1\n"
                            "a\\tb    22\n"
                            "a name that is... page 1\n"
                            "       333\n");
}

static void paths_expand_once(void) {
    talp_path_values values = {.host = "n%p", .pid = "7", .job = "../1"};
    char path[PATH_MAX];
    CU_ASSERT(talp_path_expand(path, "/100%h", "%h_%p_%j_%%p_%x%q%", &values));
    ASSERT_TEXT(path, "/100%h/n%p_7_.._1_%p_%q%");
    ASSERT_TEXT(talp_path_unknown_placeholder("%h%%q%q%"), "%q%");
    CU_ASSERT_PTR_NULL(talp_path_unknown_placeholder("%h%p%j%J%u%x%d%%"));
    CU_ASSERT(talp_path_expand(path, "/start", "/a.json", &values));
    ASSERT_TEXT(path, "/a.json");
    CU_ASSERT(talp_path_with_suffix(path, "v1.2/out", "-pop"));
    ASSERT_TEXT(path, "v1.2/out-pop");

    char pattern[PATH_MAX + 1] = "";
    memset(pattern, 'a', PATH_MAX);
    CU_ASSERT_FALSE(talp_path_expand(path, "", pattern, &values));
    CU_ASSERT(talp_path_expand(path, "", pattern + 1, &values));
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(a_terminal_gets_no_control_character),
    UNIT_TEST(width_counts_columns),
    UNIT_TEST(each_format_escapes_its_own),
    UNIT_TEST(the_formula_guard_can_be_undone),
    UNIT_TEST(machine_numbers_read_back_exactly),
    UNIT_TEST(fractions_have_the_digits_of_printf),
    UNIT_TEST(people_get_three_digits),
    UNIT_TEST(columns_align_whatever_the_names),
    UNIT_TEST(paths_expand_once),
    CU_TEST_INFO_NULL,
};
