/* A query's result in each format. Errors in writing are left in the stream. */
#ifndef TALP_QUERY_WRITE_H
#define TALP_QUERY_WRITE_H

#include <stdio.h>

#include "src/report/query/rows.h"

typedef struct {
    uint32_t id; /* 0 until it is written */
    uint8_t type;
} talp_written_attribute;

/* Set the first two, and leave the rest zero. */
typedef struct {
    FILE *out;
    talp_columns columns;
    talp_entry_list globals; /* of the last file that had some */

    talp_document json; /* its stream is NULL before the first record */
    talp_cali_records records;
    size_t column_room; /* of the records */

    talp_trie cali_nodes;
    talp_written_attribute *cali_declarations; /* by attribute */
    size_t cali_declaration_count;
    talp_cali_immediate *immediates;
    size_t immediate_room;
} talp_query_writer;

/* These write one record at a time. */
void talp_query_write_expand(talp_query_writer *writer, talp_record record);
void talp_query_write_json(talp_query_writer *writer, talp_record record);
void talp_query_write_json_end(talp_query_writer *writer);
/* `kind` is ctx or globals. */
void talp_query_write_cali(talp_query_writer *writer, const char *kind, talp_record record);

/* These need all records at once. */
void talp_query_write_table(talp_query_writer *writer, const talp_query_rows *rows);
void talp_query_write_tree(talp_query_writer *writer, const talp_query_rows *rows);
void talp_query_write_json_split(talp_query_writer *writer, const talp_query_rows *rows);

#endif
