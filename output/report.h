/* A finished report: what every writer is fed. */
#ifndef TALP_OUTPUT_REPORT_H
#define TALP_OUTPUT_REPORT_H

#include "metrics/profile.h"

/* The record types of --talp-summary. Node records are made from the tables PROCESSES and
 * PROCESS_REGIONS (Global's rows). */
enum {
    TALP_RECORDS_POP = 1,
    TALP_RECORDS_NODE = 2,
    TALP_RECORDS_PROCESS = 4,
    TALP_RECORDS_ALL = TALP_RECORDS_POP | TALP_RECORDS_NODE | TALP_RECORDS_PROCESS,
};

typedef struct {
    const talp_profile *profile;
    unsigned records;
    bool hide_global;      /* deselected: the profile has it, but it is not listed as a region */
    const char *timestamp; /* local time, YYYY-MM-DDThh:mm:ss */
} talp_report;

#endif
