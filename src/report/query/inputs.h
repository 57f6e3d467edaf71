/* Finds what a query's names mean in the files: an attribute, an attribute's alias, or seconds
 * where a file has nanoseconds. Also tests records against the where clause. */
#ifndef TALP_QUERY_INPUTS_H
#define TALP_QUERY_INPUTS_H

#include "src/report/query/calql.h"

typedef struct {
    uint32_t source;
    uint32_t target;
    bool to_seconds;
} talp_derivation;

typedef struct {
    talp_catalog *catalog;
    const talp_calql *query;
    uint32_t *wanted;
    size_t wanted_count;
    talp_derivation *derivations;
    size_t derivation_count;
    size_t examined; /* of the catalog's declared attributes */
} talp_inputs;

void talp_inputs_open(talp_inputs *inputs, talp_catalog *catalog, const talp_calql *query);
void talp_inputs_close(talp_inputs *inputs);

/* Adds derived entries for the names that the record has only in another form. */
void talp_inputs_derive(talp_inputs *inputs, talp_entry_list *record);

/* False if a condition compares numbers with a text. */
bool talp_inputs_filter(const talp_inputs *inputs, talp_record record, bool *passes,
                        talp_calql_error *error);

/* Whether any file had what a term reads. If not, the error names the nearest attribute. */
bool talp_inputs_check(talp_inputs *inputs, const talp_calql_term *term, talp_calql_error *error);

#endif
