/* One field's values in a block of rows. It takes no memory while they are all the same, as they
 * are for whatever a job does not use: OpenMP, counters, a GPU. */
#ifndef TALP_METRICS_FIELD_BLOCK_H
#define TALP_METRICS_FIELD_BLOCK_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { TALP_BLOCK_ROWS = 128 };

typedef struct {
    double *values; /* to free; NULL while every row has the common value */
    double common;
} talp_field_block;

static inline double talp_field_block_get(const talp_field_block *block, size_t row) {
    return block->values ? block->values[row] : block->common;
}

/* Unlike ==, it takes NaN for NaN. */
static inline bool talp_same_bits(double a, double b) {
    uint64_t bits[2];
    memcpy(&bits[0], &a, sizeof a);
    memcpy(&bits[1], &b, sizeof b);
    return bits[0] == bits[1];
}

__attribute__((cold)) static inline bool talp_field_block_spread(talp_field_block *block,
                                                                 size_t row, double value) {
    block->values = malloc(TALP_BLOCK_ROWS * sizeof *block->values);
    if (!block->values) {
        block->common = NAN;
        return false;
    }
    for (size_t each = 0; each < TALP_BLOCK_ROWS; each++)
        block->values[each] = block->common;
    block->values[row] = value;
    return true;
}

/* Without memory it returns false, and every row is unmeasured. */
static inline bool talp_field_block_set(talp_field_block *block, size_t row, double value) {
    if (!block->values)
        return talp_same_bits(value, block->common) || talp_field_block_spread(block, row, value);
    block->values[row] = value;
    return true;
}

#endif
