/* Why something cannot be counted. Each function warns the job once, with cause and remedy, and
 * marks cycles and instructions as unmeasured if they are among what failed. */
#ifndef TALP_COUNTERS_FAILURE_H
#define TALP_COUNTERS_FAILURE_H

#include "src/sources/counters/events.h"

/* Failures that follow those of papi.h. */
enum {
    TALP_COUNTERS_FORKED = TALP_PAPI_MULTIPLEXED + 1,
    TALP_COUNTERS_NO_MEMORY,
    TALP_COUNTERS_IMPLAUSIBLE,
    TALP_COUNTERS_STUCK,
    TALP_COUNTERS_CLOSED,
    TALP_COUNTERS_FAILURE_END
};

/* Nothing is counted, for one of the above or an error of PAPI's. */
void talp_counters_warn_of_failure(int failure);

/* Of the events that PAPI refused, if any. */
void talp_counters_warn_of_refusals(const talp_events *events);

#endif
