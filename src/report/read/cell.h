/* Numbers in CSV cells, as talp, DLB and spreadsheets of any locale write them. */
#ifndef TALP_REPORT_READ_CELL_H
#define TALP_REPORT_READ_CELL_H

#include <stdbool.h>

typedef struct {
    double value;      /* NaN for an empty cell */
    bool rounded;      /* a whole number that lost digits to an exponent, as in 3.35E+11 */
    const char *fault; /* why it cannot be read ("is not a number"), or NULL */
} talp_cell_number;

/* In a `whole` number, points, commas and spaces can group the thousands. */
talp_cell_number talp_parse_cell(const char *cell, bool whole);

#endif
