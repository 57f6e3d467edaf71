/* Memory from the heap in whole cache lines. */
#ifndef TALP_LINES_H
#define TALP_LINES_H

#include <stdlib.h>
#include <string.h>

#include "src/base/atomics.h"

/* Zeroed, and sharing no cache line with anything else. */
static inline void *talp_allocate_lines(size_t size) {
    size = (size + TALP_CACHE_LINE - 1) / TALP_CACHE_LINE * TALP_CACHE_LINE;
    void *lines = aligned_alloc(TALP_CACHE_LINE, size);
    return lines ? memset(lines, 0, size) : NULL;
}

#endif
