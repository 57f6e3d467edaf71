#include <stdio.h>
#include <string.h>

#include "src/report/read/csv_rows.h"
#include "tests/unit/unit.h"

static bool print_row(const talp_csv_row *row, void *out) {
    fprintf(out, "%zu", row->line);
    for (size_t at = 0; at < row->count; at++)
        fprintf(out, "[%s]", row->cells[at]);
    fputs(row->unterminated ? "" : ";", out);
    return strcmp(row->cells[0], "stop") != 0;
}

/* `rows` has each row's line and cells. `refusal` is how the problem begins, or NULL. It must not
 * matter where the input's window ends. */
static void expect(const char *text, char delimiter, const char *rows, const char *refusal) {
    for (size_t piece_size = 1; piece_size <= strlen(text) + 1; piece_size++) {
        char found[256] = "";
        talp_problem problem = {""};
        FILE *in = fmemopen((char *)text, strlen(text), "r");
        talp_input input = talp_input_open("f", in, piece_size, &problem);
        FILE *out = fmemopen(found, sizeof found, "w");
        bool is_whole = talp_csv_each_row(&input, 0, 1, delimiter, print_row, out);
        CU_ASSERT(talp_input_close(&input));
        fclose(out);
        fclose(in);
        CU_ASSERT_STRING_EQUAL(found, rows);
        CU_ASSERT_EQUAL(is_whole, !refusal);
        CU_ASSERT_NSTRING_EQUAL(problem.text, refusal ? refusal : "",
                                refusal ? strlen(refusal) : 1);
    }
}

static void lines_end_in_any_way(void) {
    expect("a\nb\r\nc\rd", ',', "1[a];2[b];3[c];4[d]", NULL);
    expect("\n,,\r\n \"\" \na,", ',', "4[a][]", NULL);
}

static void quotes_hold_anything(void) {
    expect("\"a,\"\"b\"\"\",\"\"\"\"\n", ',', "1[a,\"b\"][\"];", NULL);
    expect("\"a\r\nb\rc\nd\"\ne", ',', "4[a\r\nb\rc\nd];5[e]", NULL);
}

static void only_spaces_are_padding(void) {
    expect(" a b ; \" c \" ;\td,e", ';', "1[a b][ c ][\td,e]", NULL);
    expect("a\t\t b", '\t', "1[a][][b]", NULL);
}

static void stray_quotes_are_refused_with_their_line(void) {
    expect("a\nb\"c\n", ',', "1[a];", "f:2: a quote is misplaced");
    expect("\"a\nb\"c", ',', "", "f:2: a quote is misplaced");
    expect("\"a\" \"b\"", ',', "", "f:1: a quote is misplaced");
    expect("a\n\"b\"\"\n", ',', "1[a];", "f:2: a quote is never closed");
}

static void the_visitor_can_stop(void) {
    expect("stop\na\n", ',', "1[stop];", "");
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(lines_end_in_any_way),    UNIT_TEST(quotes_hold_anything),
    UNIT_TEST(only_spaces_are_padding), UNIT_TEST(stray_quotes_are_refused_with_their_line),
    UNIT_TEST(the_visitor_can_stop),    CU_TEST_INFO_NULL};
