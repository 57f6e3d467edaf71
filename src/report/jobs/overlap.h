/* The records of one job may claim the same CPUs: a script and its steps, or a parent and its
 * child. This decides whose they were. doc/reference/jobs.md has the rules. */
#ifndef TALP_REPORT_JOBS_OVERLAP_H
#define TALP_REPORT_JOBS_OVERLAP_H

#include "src/report/jobs/row.h"

enum {
    TALP_SLACK_S = 2,            /* times are whole seconds, of several nodes' clocks */
    TALP_MOST_NEIGHBOURS = 1000, /* that a search passes over before it gives up */
};

typedef struct {
    talp_job_row *steps; /* by their begin */
    size_t count;
    double cpus; /* of the allocation, or infinite */
    /* Set by talp_steps_settle. */
    unsigned char *layers; /* of each step; to free */
    talp_job_row *script;  /* the batch script, if it mostly waited */
} talp_steps;

/* Leaves each step only the usage that counts for the job. `held` is the allocation's CPU time, or
 * NULL. With `is_doubtful`, steps may have run without a record. Returns how much of the
 * allocation's CPU time such steps may have used. */
double talp_steps_settle(talp_steps *job, const double *held, bool is_doubtful);

/* The CPU time of all steps. */
double talp_steps_total(const talp_steps *job);

/* One step's CPU time, without that in which a script or parent idled. */
double talp_steps_own_time(const talp_steps *job, size_t index);

/* The nanoseconds since `begin` in which a step without a record may have run. */
double talp_steps_missing_time(const talp_steps *job, double begin);

#endif
