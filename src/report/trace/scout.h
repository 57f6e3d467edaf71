/* A wildcard request's sender, and whether a request was cancelled, show only when it completes,
 * but decide what it matches when it is posted. The scout reads ahead in a file to find out, once
 * through and no further than it is asked to. */
#ifndef TALP_REPORT_TRACE_SCOUT_H
#define TALP_REPORT_TRACE_SCOUT_H

#include "src/report/trace/queues.h"
#include "src/report/trace/reader.h"

/* Set the cursor, and leave the rest zero. */
typedef struct {
    talp_trace_cursor cursor;
    talp_pool pool;
    talp_queues requests; /* by handle */
    talp_queues fates;    /* by the offset of the record that posted them */
} talp_scout;

typedef struct {
    bool is_cancelled;
    uint64_t source; /* both plus 1, as in records; 0 if it is no wildcard, or never completed */
    uint64_t tag;
} talp_fate;

/* For the record that posts or starts a request. Ask in the order of the file. */
talp_fate talp_scout_fate(talp_scout *scout, const talp_trace_record *posting);

void talp_scout_free(talp_scout *scout);

#endif
