/* Caliper's query language; see doc/reference/caliper.md. The parser prints nothing, and exits
 * only when memory runs out. */
#ifndef TALP_QUERY_CALQL_H
#define TALP_QUERY_CALQL_H

#include "src/report/query/catalog.h"
#include "src/report/support.h"

enum { TALP_CALQL_MAX_TERMS = 1000 };

typedef enum {
    TALP_CALQL_VALUE, /* no function: the attribute itself */
    TALP_CALQL_STAR,
    TALP_CALQL_COUNT,
    TALP_CALQL_SUM,
    TALP_CALQL_MIN,
    TALP_CALQL_MAX,
    TALP_CALQL_AVG,
    TALP_CALQL_PERCENT_TOTAL,
    TALP_CALQL_INCLUSIVE_SUM,
    TALP_CALQL_INCLUSIVE_PERCENT_TOTAL,
    TALP_CALQL_FUNCTION_END,
} talp_calql_function;

typedef enum {
    TALP_CALQL_PRESENT,
    TALP_CALQL_EQUAL,
    TALP_CALQL_LESS,
    TALP_CALQL_GREATER,
    TALP_CALQL_AT_MOST,
    TALP_CALQL_AT_LEAST,
} talp_calql_test;

typedef enum {
    TALP_CALQL_CALI,
    TALP_CALQL_TABLE,
    TALP_CALQL_TREE,
    TALP_CALQL_JSON,
    TALP_CALQL_JSON_SPLIT,
    TALP_CALQL_EXPAND,
    TALP_CALQL_FORMAT_COUNT,
} talp_calql_format;

typedef enum {
    TALP_CALQL_SELECT,
    TALP_CALQL_WHERE,
    TALP_CALQL_GROUP_BY,
    TALP_CALQL_ORDER_BY,
    TALP_CALQL_LEVELS, /* the arguments of tree(), or the path */
    TALP_CALQL_CLAUSE_COUNT,
} talp_calql_clause;

/* One item of a clause's list. Texts belong to the catalog. */
typedef struct {
    size_t offset; /* of its attribute's name in the query */
    talp_calql_function function;
    uint32_t input;   /* the attribute that it reads */
    uint32_t result;  /* the one that it gives: the same, or such as sum#time */
    uint32_t partial; /* what it reads where an earlier aggregation has replaced the input */
    const char *alias;
    const char *unit;

    talp_calql_test test;
    talp_entry text;   /* what is tested for */
    talp_entry number; /* the same as a number, if it is one */
    bool reversed;     /* by not, or by desc */
} talp_calql_term;

typedef struct {
    talp_calql_term *terms;
    size_t count;
} talp_calql_list;

typedef struct {
    talp_calql_list clauses[TALP_CALQL_CLAUSE_COUNT];
    bool aggregates;
    talp_calql_format format;
    bool pretty;
} talp_calql;

/* The head of a for loop over a clause's terms. */
#define TALP_EACH_TERM(term, query, clause)                                                \
    talp_calql_term *term = (query)->clauses[clause].terms;                                \
    term != NULL &&term < (query)->clauses[clause].terms + (query)->clauses[clause].count; \
    term++

/* A problem, and where in the query it lies; SIZE_MAX if it lies elsewhere. */
typedef struct {
    talp_problem problem;
    size_t offset;
} talp_calql_error;

/* Returns false. */
bool talp_calql_fail(talp_calql_error *error, size_t offset, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds the query's names to the catalog, and puts what an `as` name stands for in its place. Free
 * the query either way. */
bool talp_calql_parse(const char *text, talp_catalog *catalog, talp_calql *query,
                      talp_calql_error *error);

void talp_calql_free(talp_calql *query);

#endif
