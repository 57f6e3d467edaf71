/* Finds a CSV's header, and tells from it which records follow and what each column holds. */
#ifndef TALP_REPORT_READ_CSV_HEADER_H
#define TALP_REPORT_READ_CSV_HEADER_H

#include "src/report/read/csv_rows.h"
#include "src/report/read/records.h"

enum { TALP_CSV_ABSENT = -1 };

/* Where things are: each member is a column's index, or TALP_CSV_ABSENT. */
typedef struct {
    talp_table_id table; /* PROCESSES stands for node records */
    size_t width;
    int texts[TALP_MAX_TEXTS]; /* of process records: region, host name, CPU set */
    int number;
    int id;           /* of a row of the tree */
    int node_average; /* in node records */
    int fields[TALP_FIELD_COUNT];
    int dlb_keys[TALP_DLB_KEY_COUNT];
    bool by_dlb; /* it has columns that only DLB after 3.5 writes */
} talp_csv_layout;

/* False if the row is no header of ours or DLB's. */
bool talp_csv_layout_of(const talp_csv_row *row, talp_csv_layout *layout);

/* Where the header begins, past any title rows. */
typedef struct {
    size_t offset;
    size_t line;
    char delimiter;
} talp_csv_start;

bool talp_csv_find_header(talp_input *input, talp_csv_start *start);

#endif
