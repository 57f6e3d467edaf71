/* One field's values in a block of rows. It takes no memory while they are all the same, as they
 * are for whatever a job does not use: OpenMP, counters, a GPU. */
#ifndef TALP_METRICS_COLUMN_H
#define TALP_METRICS_COLUMN_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { TALP_COLUMN_ROWS = 128 };

typedef struct {
    double *values; /* to free; NULL while every row has the common value */
    double common;
} talp_column;

static inline double talp_column_get(const talp_column *column, size_t row) {
    return column->values ? column->values[row] : column->common;
}

/* Unlike ==, it takes NaN for NaN. */
static inline bool talp_same_bits(double a, double b) {
    uint64_t bits[2];
    memcpy(&bits[0], &a, sizeof a);
    memcpy(&bits[1], &b, sizeof b);
    return bits[0] == bits[1];
}

/* Without memory it returns false, and every row is unmeasured. */
static inline bool talp_column_set(talp_column *column, size_t row, double value) {
    if (!column->values) {
        if (talp_same_bits(value, column->common))
            return true;
        column->values = malloc(TALP_COLUMN_ROWS * sizeof *column->values);
        if (!column->values) {
            column->common = NAN;
            return false;
        }
        for (size_t each = 0; each < TALP_COLUMN_ROWS; each++)
            column->values[each] = column->common;
    }
    column->values[row] = value;
    return true;
}

#endif
