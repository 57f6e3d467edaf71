/* The limits that keep memory bounded, and the count of what they, or a lack of memory, cost. */
#ifndef TALP_DROPS_H
#define TALP_DROPS_H

#include <stdint.h>

enum {
    TALP_MAX_REGIONS = 1000000,
    TALP_MAX_PATHS = 2000000,
    TALP_MAX_DEPTH = 1024,
    TALP_MAX_NAME_BYTES = 4096,
};

typedef enum {
    TALP_DROP_REGIONS,
    TALP_DROP_PATHS,
    TALP_DROP_DEPTH,
    TALP_DROP_NAME,
    TALP_DROP_MEMORY,
} talp_drop_cause;

/* Counts one thing that went unmeasured, and warns the first time for each cause. */
void talp_drop(talp_drop_cause cause);

int64_t talp_drop_count(void);

#endif
