/* Computes a job's figures from those of its processes, by the library's own formulas. */
#ifndef TALP_REPORT_READ_MERGE_H
#define TALP_REPORT_READ_MERGE_H

#include "src/report/run.h"

/* A profile to free, whose table REGIONS is merged from the run's process records. */
talp_profile *talp_merge_process_records(const talp_run *run);

/* Replaces the one-process runs that belong to one job by the job's run. */
void talp_merge_partial_runs(talp_runs *runs);

#endif
