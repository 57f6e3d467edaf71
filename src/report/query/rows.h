/* The records that a format needs all at once, or that are to be sorted. */
#ifndef TALP_QUERY_ROWS_H
#define TALP_QUERY_ROWS_H

#include "src/report/query/columns.h"

typedef struct {
    size_t first;
    size_t count;
} talp_row_span;

/* All zero is empty. */
typedef struct {
    talp_entry_list entries;
    talp_row_span *spans;
    size_t count;
} talp_query_rows;

/* Keeps what the query will show or sort by. */
void talp_query_rows_add(talp_query_rows *rows, const talp_columns *columns, talp_record record);

/* Rows that the order by leaves equal keep their order. A missing value is the lowest. */
void talp_query_rows_sort(talp_query_rows *rows, const talp_columns *columns);

static inline talp_record talp_query_row(const talp_query_rows *rows, size_t row) {
    return (talp_record){rows->entries.entries + rows->spans[row].first, rows->spans[row].count};
}

void talp_query_rows_free(talp_query_rows *rows);

#endif
