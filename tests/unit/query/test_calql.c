#include <stdio.h>
#include <string.h>

#include "src/report/query/calql.h"
#include "tests/unit/unit.h"

static talp_catalog catalog;
static talp_calql query;
static talp_calql_error error;

static bool parse(const char *text) {
    talp_calql_free(&query);
    talp_catalog_close(&catalog);
    talp_catalog_open(&catalog);
    return talp_calql_parse(text, &catalog, &query, &error);
}

static const talp_calql_term *term(talp_calql_clause clause, size_t at) {
    CU_ASSERT_FATAL(at < query.clauses[clause].count);
    return &query.clauses[clause].terms[at];
}

static const char *result(talp_calql_clause clause, size_t at) {
    return catalog.attributes[term(clause, at)->result].name;
}

static void names_may_be_quoted_or_escaped(void) {
    CU_ASSERT_FATAL(parse("select a\\ b, \"c, (d)\", 'e f', g#\"h i\", it's, \"select\", \"*\""));
    static const char *const names[] = {"a b", "c, (d)", "e f", "g#h i", "it's", "select", "*"};
    for (size_t at = 0; at < sizeof names / sizeof *names; at++) {
        CU_ASSERT_STRING_EQUAL(result(TALP_CALQL_SELECT, at), names[at]);
        CU_ASSERT_EQUAL(term(TALP_CALQL_SELECT, at)->function, TALP_CALQL_VALUE);
    }
}

static void clauses_come_in_any_order_and_case(void) {
    CU_ASSERT_FATAL(parse("FORMAT Json(pretty)\r\nOrder By t DESC where NOT a!=1 and b<=2.5\t"
                          "SELECT Sum (x) unit s AS t;"));
    CU_ASSERT(query.format == TALP_CALQL_JSON && query.pretty && query.aggregates);
    CU_ASSERT_STRING_EQUAL(term(TALP_CALQL_SELECT, 0)->unit, "s");
    CU_ASSERT_STRING_EQUAL(result(TALP_CALQL_ORDER_BY, 0), "sum#x");
    CU_ASSERT(term(TALP_CALQL_ORDER_BY, 0)->reversed);
    CU_ASSERT_FALSE(term(TALP_CALQL_WHERE, 0)->reversed);
    CU_ASSERT_EQUAL(term(TALP_CALQL_WHERE, 1)->test, TALP_CALQL_AT_MOST);
    ASSERT_EXACT(term(TALP_CALQL_WHERE, 1)->number.real, 2.5);
}

static void aliases_stand_for_their_columns(void) {
    CU_ASSERT_FATAL(
        parse("select a as b, max(b), sum(t) as t where b, t group by b order by t, b"));
    CU_ASSERT_STRING_EQUAL(result(TALP_CALQL_SELECT, 1), "max#a");
    CU_ASSERT_STRING_EQUAL(result(TALP_CALQL_WHERE, 0), "a");
    CU_ASSERT_STRING_EQUAL(result(TALP_CALQL_WHERE, 1), "t");
    CU_ASSERT_STRING_EQUAL(result(TALP_CALQL_GROUP_BY, 0), "a");
    CU_ASSERT_STRING_EQUAL(result(TALP_CALQL_ORDER_BY, 0), "sum#t");
    CU_ASSERT_STRING_EQUAL(result(TALP_CALQL_ORDER_BY, 1), "a");
}

static void errors_point_at_their_place(void) {
    /* The text before the fault, the rest, and a part of the message. */
    static const char *const cases[][3] = {
        {"", "selct a", "did you mean 'select'?"},
        {"select ", "", "expected an attribute, but the query ends"},
        {"select a, ", "where b", "expected an attribute, not 'where'"},
        {"select sum(a ", "format table", "expected ')', not 'format'"},
        {"select ", "sun(a)", "no function 'sun'; the nearest is 'sum'"},
        {"select count(", "a)", "expected ')'"},
        {"select iteration#main ", "loop", "a name with a space"},
        {"select * ", "from trace", "name the files"},
        {"where a=", "\"b c", "this quote is not closed"},
        {"where a=", ",b", "expected a value"},
        {"group ", "path", "expected 'by'"},
        {"format ", "csv", "expected table, tree"},
        {"format table(", "x)", "take arguments"},
        {"format tree format ", "json", "already has a format"},
        {"select a order by sum(", "b)", "select this too"},
        {"", "let a=first(b)", "not supported"},
    };
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        char text[80];
        snprintf(text, sizeof text, "%s%s", cases[at][0], cases[at][1]);
        CU_ASSERT_FALSE(parse(text));
        ASSERT_EXACT(error.offset, strlen(cases[at][0]));
        CU_ASSERT_PTR_NOT_NULL(strstr(error.problem.text, cases[at][2]));
    }
}

static void any_words_give_a_query_or_an_error_inside_it(void) {
    static const char *const words[] = {"select ", "where ", "group by ", "order by ", "format ",
                                        "tree",    "sum",    "count",     "(",         ")",
                                        "a",       "a ",     ",",         "* ",        "as ",
                                        "not ",    "=",      "!",         "\"",        "\\"};
    uint64_t seed = 2;
    int accepted = 0;
    for (int round = 0; round < 20000; round++) {
        char text[128] = "";
        char *end = text;
        for (uint64_t left = 1 + unit_random(&seed, 8); left > 0; left--)
            end = stpcpy(end, words[unit_random(&seed, sizeof words / sizeof *words)]);
        if (parse(text))
            accepted++;
        else
            CU_ASSERT(error.offset <= strlen(text) && error.problem.text[0]);
    }
    CU_ASSERT(accepted > 100);
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(names_may_be_quoted_or_escaped),
    UNIT_TEST(clauses_come_in_any_order_and_case),
    UNIT_TEST(aliases_stand_for_their_columns),
    UNIT_TEST(errors_point_at_their_place),
    UNIT_TEST(any_words_give_a_query_or_an_error_inside_it),
    CU_TEST_INFO_NULL,
};
