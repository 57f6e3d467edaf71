/* Rows that are kept outside memory, as a series of batches. Each batch is a whole stream in the
 * wire format. output/spool_file.h makes one. */
#ifndef TALP_METRICS_SPOOL_H
#define TALP_METRICS_SPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct talp_spool {
    /* Does nothing after an error. */
    void (*append)(struct talp_spool *spool, const void *batch, size_t size);
    /* The batch at `*position`, which starts at 0 and moves on to the next; it lasts until the next
     * call. NULL after the last, or on an error. */
    const void *(*read)(struct talp_spool *spool, uint64_t *position, size_t *size);
    void (*free)(struct talp_spool *spool);
    int error; /* the first errno value */
} talp_spool;

#endif
