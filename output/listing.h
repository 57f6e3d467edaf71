/* A table's rows as files list them. */
#ifndef TALP_OUTPUT_LISTING_H
#define TALP_OUTPUT_LISTING_H

#include "metrics/wire.h"
#include "output/report.h"

typedef struct {
    talp_row row;    /* in the table TREE, its number is its parent's position, or -1 */
    size_t position; /* of that row, from 0 */

    const talp_report *report;
    talp_table_id table;
    size_t next;
    size_t *order;
    size_t *position_of; /* by index, for the table TREE */
    /* Instead of those, for rows that come from a spool. */
    talp_spool *spool;
    uint64_t next_batch;
    talp_decoder *batch;
} talp_listing;

/* False without memory. Close it either way. */
bool talp_listing_open(talp_listing *listing, const talp_report *report, talp_table_id table);

/* Moves to the next row that the report lists; false after the last. */
bool talp_listing_next(talp_listing *listing);

/* False if it could not be opened, or its spool not be read to the end. */
bool talp_listing_close(talp_listing *listing);

/* The record type that a table is written as, or 0 for the tables that DLB does not have. */
unsigned talp_records_of_table(talp_table_id table);

/* Whether a report has anything to write for one of its record types' tables. */
bool talp_report_has_records(const talp_report *report, talp_table_id table);

#endif
