/* A spool that moves its batches to a file without a name, once there are more than a few. */
#ifndef TALP_OUTPUT_SPOOL_FILE_H
#define TALP_OUTPUT_SPOOL_FILE_H

#include "metrics/spool.h"

enum {
    TALP_SPOOL_MEMORY = 256 * 1024,
    /* Where the file cannot be made or filled, memory takes up to this much. */
    TALP_SPOOL_LAST_RESORT = 64 * 1024 * 1024
};

/* The file is made beside the given one, or failing that in $TMPDIR or /tmp; `beside` may be NULL.
 * NULL without memory. */
talp_spool *talp_spool_file_new(const char *beside);

#endif
