/* A line on stderr that shows how far a long step has come. It appears only on a terminal, and
 * only once the step has taken half a second. */
#ifndef TALP_REPORT_PROGRESS_H
#define TALP_REPORT_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* All zero shows nothing. */
typedef struct {
    const char *step;
    const char *unit;
    uint64_t total;
    double due_s; /* of the next drawing */
    bool wanted;
    bool shown;
} talp_progress;

/* `step` is like "Reading" and `unit` like "bytes". A `total` of 0 is unknown. */
talp_progress talp_progress_start(const char *step, const char *unit, uint64_t total);

/* Reads the clock, so call it once in a thousand items or so. */
void talp_progress_update(talp_progress *progress, uint64_t done);

/* Wipes the line. Call it before printing anything; a later update draws it again. */
void talp_progress_clear(talp_progress *progress);

#endif
