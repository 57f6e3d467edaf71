#include <stdlib.h>
#include <string.h>

#include "src/report/query/cali_read.h"
#include "src/report/query/engine.h"
#include "tests/unit/unit.h"

#define HEAD                                          \
    "__rec=node,id=12,attr=10,data=256,parent=3\n"    \
    "__rec=node,id=13,attr=8,data=region,parent=12\n" \
    "__rec=node,id=14,attr=10,data=2113,parent=1\n"   \
    "__rec=node,id=15,attr=8,data=n,parent=14\n"      \
    "__rec=node,id=16,attr=13,data=main\n"

static const char sample[] = HEAD "__rec=node,id=17,attr=13,data=a\\=b\\,c\\\\d\\ne,parent=16\n"
                                  "__rec=ctx,ref=17,attr=15,data=-25\n"
                                  "__rec=ctx,ref=16,attr=15,data=1000\n"
                                  "__rec=ctx,ref=17,attr=15,data=31\n";

static size_t note_count;

static void count_note(const char *text) {
    note_count += *text != '\0';
}

/* The query's output, or else its error, to free. */
static char *answer(const char *text, const char *file, size_t size) {
    talp_catalog catalog;
    talp_calql query;
    talp_query_engine engine = {.catalog = &catalog, .query = &query, .note = count_note};
    char *result = NULL;
    size_t length;
    talp_catalog_open(&catalog);
    CU_ASSERT_FATAL(talp_calql_parse(text, &catalog, &query, &engine.error));
    FILE *in = fmemopen((void *)file, size, "r");
    engine.out = open_memstream(&result, &length);
    note_count = 0;
    talp_query_open(&engine);
    bool good = talp_query_read(&engine, in, "f") && talp_query_finish(&engine);
    talp_query_close(&engine);
    fclose(in);
    fclose(engine.out);
    talp_calql_free(&query);
    talp_catalog_close(&catalog);
    if (good)
        return result;
    free(result);
    return talp_printed("error: %s", engine.error.problem.text);
}

static void expect(const char *query, const char *file, const char *expected) {
    char *result = answer(query, file, strlen(file));
    if (strcmp(result, expected) != 0)
        fprintf(stderr, "got: %s\nnot: %s\n", result, expected);
    CU_ASSERT_STRING_EQUAL(result, expected);
    free(result);
}

static void escapes_are_undone(void) {
    expect("where n<0 format json", sample, "[\n{\"path\":\"main/a=b,c\\\\d\\ne\",\"n\":-25}\n]\n");
}

static void integers_keep_every_digit(void) {
    expect("select sum(n),min(n),max(n) format expand",
           HEAD "__rec=ctx,attr=15,data=9007199254740993\n"
                "__rec=ctx,attr=15,data=9223372036854775807\n",
           "sum#n=9232379236109516800,min#n=9007199254740993,max#n=9223372036854775807\n");
    expect("format expand", HEAD "__rec=ctx,attr=15,data=-9223372036854775808\n",
           "n=-9223372036854775808\n");
    expect("select sum(n) format expand",
           HEAD "__rec=ctx,attr=15,data=18446744073709551615\n__rec=ctx,attr=15,data=1\n",
           "sum#n=1.8446744073709552e+19\n");
}

static void faults_name_their_line_and_cause(void) {
    static const char *const cases[][2] = {
        {"__rec=ctx,ref=99", "node 99 is used before it is defined"},
        {"__rec=ctx,ref=x", "'x' is not a node's id"},
        {"__rec=ctx,attr=16,data=1", "node 16 is used as an attribute, but is none"},
        {"__rec=ctx,attr=15,data=1.5", "'1.5' is not an integer, as 'n' must be"},
        {"__rec=ctx,attr=15,data=18446744073709551616",
         "'18446744073709551616' is not an integer, as 'n' must be"},
        {"__rec=ctx,attr=15=15,data=1", "attr lists 2 attributes, but data lists 1 values"},
        {"__rec=ctx,attr=15,data=1,5", "'5' stands where a field such as data=1 should"},
        {"__rec=ctx,ref=16,ref=16", "the record has two 'ref' fields; is a line break missing?"},
        {"__rec=node,id=20,attr=13,data=a,parent=20", "node 20 is used before it is defined"},
        {"__rec=node,id=20,attr=8,data=a", "the attribute 'a' has no type"},
        {"__rec=node,id=20,attr=13",
         "a node needs one id, one attr and one data, and at most one parent"},
        {"__rec=cxt", "__rec is 'cxt', but must be node, ctx or globals"},
        {"hello", "the line does not begin with __rec="},
    };
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        char *file = talp_printed(HEAD "%s\n", cases[at][0]);
        char *error = talp_printed("error: f:6: %s", cases[at][1]);
        expect("", file, error);
        free(file);
        free(error);
    }
}

static void an_unsigned_value_cannot_be_negative(void) {
    expect("", "__rec=node,id=12,attr=8,data=n,parent=2\n__rec=ctx,attr=12,data=-1\n",
           "error: f:2: '-1' is negative, which 'n' cannot be");
}

static void a_cut_anywhere_gives_only_whole_records(void) {
    static const char *const by_lines[] = {"", "", "n=-25\n", "n=-25\nn=1000\n",
                                           "n=-25\nn=1000\nn=31\n"};
    size_t lines = 0;
    for (size_t size = strlen(HEAD); size < sizeof sample; size++) {
        bool whole = sample[size - 1] == '\n';
        lines += whole && size > strlen(HEAD);
        char *result = answer("select n format expand", sample, size);
        CU_ASSERT_STRING_EQUAL(result, by_lines[lines]);
        CU_ASSERT_EQUAL(note_count, !whole);
        free(result);
    }
    CU_ASSERT_EQUAL(lines, 4);
}

static void a_chain_past_the_limit_is_refused(void) {
    char *file = NULL;
    size_t size;
    FILE *out = open_memstream(&file, &size);
    fputs(HEAD, out);
    for (int id = 17; id < 17 + TALP_CALI_MAX_ENTRIES; id++)
        fprintf(out, "__rec=node,id=%d,attr=13,data=a,parent=%d\n", id, id - 1);
    fclose(out);
    expect("", file, "error: f:16389: a record may have at most 16384 values");
    free(file);
}

/* Whatever a damaged file gives as .cali reads back, and gives itself again. */
static void damaged_files_are_refused_or_survive_a_rewrite(void) {
    static const char bytes[] = "0123456789=,\\\n-a";
    static const char *const queries[] = {"format tree", "format json-split",
                                          "order by n format table",
                                          "select *,inclusive_sum(n),avg(n) format json"};
    uint64_t seed = 1;
    int accepted = 0;
    for (int round = 0; round < 3000; round++) {
        char file[sizeof sample];
        memcpy(file, sample, sizeof sample);
        for (uint64_t edits = 1 + unit_random(&seed, 2); edits > 0; edits--)
            file[unit_random(&seed, sizeof sample - 1)] = bytes[unit_random(&seed, sizeof bytes)];
        free(answer(queries[round % 4], file, sizeof sample - 1));
        char *first = answer("", file, sizeof sample - 1);
        if (strncmp(first, "__rec", 5) == 0) {
            expect("", first, first);
            accepted++;
        }
        free(first);
    }
    CU_ASSERT(accepted > 100 && accepted < 2900);
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(escapes_are_undone),
    UNIT_TEST(integers_keep_every_digit),
    UNIT_TEST(faults_name_their_line_and_cause),
    UNIT_TEST(an_unsigned_value_cannot_be_negative),
    UNIT_TEST(a_cut_anywhere_gives_only_whole_records),
    UNIT_TEST(a_chain_past_the_limit_is_refused),
    UNIT_TEST(damaged_files_are_refused_or_survive_a_rewrite),
    CU_TEST_INFO_NULL,
};
