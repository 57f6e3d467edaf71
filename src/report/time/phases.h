/* Phases: stretches of a run that spend their time differently. They are found from the bill of
 * each interval; doc/reference/talp-report.md gives the rules. */
#ifndef TALP_REPORT_TIME_PHASES_H
#define TALP_REPORT_TIME_PHASES_H

#include "src/report/time/part.h"

enum { TALP_MAX_PHASES = 8 };

/* Times are nanoseconds since the start of Global. */
typedef struct {
    double begin;
    double end;
    double efficiency; /* the job's; NaN if unmeasured */
    double parallel_efficiency;
    double share[TALP_BILL_LINE_COUNT];
    unsigned unseen;
    talp_bill_line main_loss; /* COMPUTING if no loss is notable */
    double lead;              /* of the busiest rank over the mean, summed over the intervals */
    double rank;              /* the one that has most of a notable lead, or NaN */
    double memory;            /* of the largest process */
} talp_phase;

/* A loss that comes back at regular times. */
typedef struct {
    int count; /* 0 if there is none */
    double begin;
    double end;
    double period;
    double duration; /* of one burst */
    double share;    /* of the whole loss that the bursts hold */
} talp_bursts;

typedef struct {
    talp_series series;
    double (*shares)[TALP_BILL_LINE_COUNT]; /* each interval's bill; NULL if the run has none */
    unsigned unseen;                        /* as those bills have it */
    talp_phase items[TALP_MAX_PHASES];
    size_t count; /* 0 without intervals or a bill */
    talp_bursts bursts;
    talp_bill_line bursts_of;
} talp_phases;

talp_phases talp_phases_of(const talp_run *run);
void talp_phases_free(talp_phases *phases);

/* A line's share of an interval. That of PAUSED has all that was not measured. */
double talp_phases_share(const talp_phases *phases, size_t interval, talp_bill_line line);

/* When the losses of these lines, a bit for each, happen: "in the first 12.0 s", "every 4.00 s".
 * To free; NULL if they are spread over the run, or too little of it is divided into intervals. */
char *talp_phases_when(const talp_phases *phases, unsigned lines);

#endif
