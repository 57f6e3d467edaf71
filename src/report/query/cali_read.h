/* Reads a .cali stream record by record; fmemopen makes a stream of a buffer. It prints nothing,
 * and exits only when memory runs out. */
#ifndef TALP_QUERY_CALI_READ_H
#define TALP_QUERY_CALI_READ_H

#include <stdio.h>

#include "src/report/query/catalog.h"
#include "src/report/support.h"

enum { TALP_CALI_MAX_LINE = 16 << 20, TALP_CALI_MAX_ENTRIES = 16384 };

typedef enum {
    TALP_CALI_MEASUREMENT,
    TALP_CALI_GLOBALS,
    TALP_CALI_END,
    TALP_CALI_CUT, /* the end, and the last line was unfinished and is left out */
    TALP_CALI_BAD, /* the problem has the file, the line and the cause */
} talp_cali_step;

typedef struct talp_file_node talp_file_node;

/* Set the first four, and leave the rest zero. */
typedef struct {
    FILE *in;
    const char *name;
    talp_catalog *catalog;
    talp_problem *problem;

    talp_entry_list record; /* of the last step; the caller may add to it */
    size_t line_number;
    uint64_t bytes;

    char *line;
    bool started; /* some line was a record */
    talp_file_node *nodes;
    size_t node_count;
    talp_trie ids;
    size_t *node_of_id; /* by the id's number in `ids`, less 1 */
} talp_cali_reader;

talp_cali_step talp_cali_next(talp_cali_reader *reader);

/* Leaves the stream open. */
void talp_cali_close(talp_cali_reader *reader);

#endif
