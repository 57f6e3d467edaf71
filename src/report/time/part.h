/* A run's intervals, and a part of the run as a run of its own: --from and --to. */
#ifndef TALP_REPORT_TIME_PART_H
#define TALP_REPORT_TIME_PART_H

#include "metrics/bill.h"
#include "src/report/run.h"
#include "src/report/support.h"

typedef struct {
    const talp_run *run;
    talp_row *rows; /* in order, and without gaps; to free */
    size_t count;   /* 0 if the file has none, or they do not fit together */
    /* Threads outside OpenMP and children are measured for the whole run. If they matter, the
     * processes' CPU time shows when threads worked; nothing shows that of children. */
    enum { TALP_OTHERS_NEGLIGIBLE, TALP_OTHERS_BY_CPU_TIME, TALP_OTHERS_UNKNOWN } others;
    double others_cpu; /* as the intervals show it */
    double team_cpus;  /* without those that --talp-cpus adds; NaN if unknown */
} talp_series;

talp_series talp_series_of(const talp_run *run);

/* The intervals from `first` to before `end`. The run has only Global, the job and those intervals,
 * and what holds at all times. Free its profile. */
talp_run talp_series_part(const talp_series *series, size_t first, size_t end);

/* How far an interval's busiest rank was ahead of the mean, in nanoseconds. */
double talp_interval_lead(const talp_row *interval);

/* The rank or node (`who`) with the most of those intervals' lead, or NaN; and its share of it. */
double talp_series_leader(const talp_series *series, size_t first, size_t end, talp_field_id who,
                          double *share);

typedef struct {
    const char *text; /* NULL if it was not given */
    double value;     /* nanoseconds, or a share of the run */
    bool is_share;
} talp_moment;

typedef struct {
    talp_moment from;
    talp_moment to;
} talp_time_range;

/* "90", "1.5m", "1h30m" or "25%". */
bool talp_moment_parse(const char *option, const char *text, talp_moment *moment,
                       talp_problem *problem);

/* Cuts the run down to the range, with its ends moved to the nearest boundaries. */
bool talp_run_cut(talp_run *run, const talp_time_range *range, talp_problem *problem);

#endif
