/* What is to be counted: cycles, instructions and the events of --talp-papi-events. */
#ifndef TALP_COUNTERS_EVENTS_H
#define TALP_COUNTERS_EVENTS_H

#include "src/core/ledger.h"
#include "src/sources/counters/papi.h"

enum { TALP_CYCLES, TALP_INSTRUCTIONS, TALP_FIXED_EVENTS };

/* An event's index is its place among the ledger's counters. */
typedef struct {
    talp_papi_event event[TALP_MAX_COUNTERS];
    bool listed[TALP_MAX_COUNTERS]; /* the user named it */
    int count;
    const char *first_dropped; /* for lack of room, or NULL */
    char *names;               /* owns the user's */
} talp_events;

/* From names separated by commas, or NULL. False without memory. */
bool talp_events_parse(talp_events *events, const char *list);

static inline bool talp_events_have_ipc(const talp_events *events) {
    return !events->event[TALP_CYCLES].error && !events->event[TALP_INSTRUCTIONS].error;
}

#endif
