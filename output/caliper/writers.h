/* Caliper's formats for a profile of regions. */
#ifndef TALP_OUTPUT_CALIPER_WRITERS_H
#define TALP_OUTPUT_CALIPER_WRITERS_H

#include <stdio.h>

#include "output/caliper/globals.h"
#include "output/caliper/outline.h"

typedef struct {
    const talp_cali_outline *outline;
    const talp_cali_globals *globals;
    talp_cali_columns columns;
    int ranks; /* a record for each node on each of this many; 0 for one over all of them */
} talp_cali_report;

/* False without memory. Errors of the stream are left for its owner to find. */
typedef bool talp_cali_writer(FILE *out, const talp_cali_report *report);

talp_cali_writer talp_cali_write_table;
talp_cali_writer talp_cali_write_json;
talp_cali_writer talp_cali_write_json_split;
talp_cali_writer talp_cali_write_cali;
talp_cali_writer talp_cali_write_spot;

/* The parts that a profile of samples has too. The nodes are as in an outline. */

/* The labels down to a node, joined by slashes, as a JSON string. False without memory. */
bool talp_cali_put_json_path(FILE *out, const talp_cali_node *nodes, size_t node);

/* An item of json-split's list of nodes; and all that follows the last one. */
void talp_cali_put_split_node(FILE *out, const talp_cali_node *nodes, size_t node,
                              const char *column);
void talp_cali_put_split_end(FILE *out, const talp_cali_globals *globals);

#endif
