/* The report at the end of a process, or of all ranks together. For guarded code. */
#ifndef TALP_REPORTING_FINAL_REPORT_H
#define TALP_REPORTING_FINAL_REPORT_H

#include "metrics/profile.h"

/* Whether it is merged with the other ranks', which takes their presence. */
bool talp_final_report_is_merged(void);

/* The tables that this process's outputs need. Safe in a signal handler. */
talp_table_set talp_final_report_tables(void);

typedef enum {
    TALP_REPORT_UNMERGED, /* on every rank alike */
    TALP_REPORT_UNWRITTEN,
    TALP_REPORT_WRITTEN, /* or another rank's to write */
} talp_report_outcome;

/* Once the monitor is closed: merges through talp_reduce if asked to, and publishes. */
talp_report_outcome talp_final_report(bool merges);

/* Hands a merged profile, or on ranks without one NULL, to every output. False if the output file
 * could not be written. */
bool talp_final_report_publish(const talp_profile *profile);

/* The same with this process's figures alone. */
bool talp_final_report_publish_alone(void);

#endif
