/* Sets of ranks as text, such as "0-3,7". */
#ifndef TALP_SAVED_RANGES_H
#define TALP_SAVED_RANGES_H

#include "metrics/wire.h"

/* All zero is empty; free `text.data` when done. */
typedef struct {
    talp_bytes text;
    size_t last_range_at;
    int64_t first; /* of the last range */
    int64_t last;
    int64_t count;
    bool failed; /* for lack of memory */
} talp_ranges;

/* Adds ranks above all those added so far; none if `last` is below `first`. */
void talp_ranges_add(talp_ranges *ranges, int64_t first, int64_t last);

const char *talp_ranges_text(const talp_ranges *ranges);

#endif
