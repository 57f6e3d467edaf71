/* Where the latest launches were made, until the device's records of them arrive. Any thread. */
#ifndef TALP_GPU_LAUNCHES_H
#define TALP_GPU_LAUNCHES_H

#include "src/core/path.h"

enum { TALP_LAUNCHES_KEPT = 1 << 17 };

typedef struct {
    const talp_path *path; /* NULL if it was made while nothing was measured */
    const void *extra_owner;
    int64_t number; /* of launches noted before it */
    uint32_t correlation;
    bool in_global_handle; /* the application may have stopped that */
} talp_launch;

typedef enum { TALP_LAUNCH_FOUND, TALP_LAUNCH_UNSEEN, TALP_LAUNCH_FORGOTTEN } talp_launch_lookup;

/* Gives it its number. Correlation ids rise, but may wrap, and those of different threads may come
 * out of order. */
void talp_launch_note(talp_launch launch);

/* A launch stays, since a graph has many records. One that is not found is given as if it had just
 * been made outside all regions. */
talp_launch_lookup talp_launch_find(uint32_t correlation, talp_launch *launch);

int64_t talp_launch_count(void);

#endif
