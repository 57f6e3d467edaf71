/* A region's elapsed time, divided by kind of loss; see doc/reference/talp-report.md.
 */
#ifndef TALP_REPORT_FINDINGS_LOSSES_H
#define TALP_REPORT_FINDINGS_LOSSES_H

#include "metrics/placement.h"
#include "src/report/spread.h"

typedef enum {
    TALP_LOSS_PLACEMENT,
    TALP_LOSS_WITHIN_NODES,
    TALP_LOSS_BETWEEN_NODES,
    TALP_LOSS_COMMUNICATION,
    TALP_LOSS_SERIALIZATION, /* these two take their time from the one above, given a trace */
    TALP_LOSS_TRANSFER,
    TALP_LOSS_POLLING,
    TALP_LOSS_IO,
    TALP_LOSS_SERIAL,
    TALP_LOSS_UNEVEN_THREADS,
    TALP_LOSS_FINE_GRAIN,
    TALP_LOSS_LOCKS,
    TALP_LOSS_IDLE_GPU,
    TALP_LOSS_GPU_COPIES,
    TALP_LOSS_UNEVEN_GPUS,
    TALP_LOSS_COUNT
} talp_loss;

#define TALP_CATEGORY_POLLING "polling"
#define TALP_CATEGORY_IO "I/O"

/* What is being judged. */
typedef struct {
    const talp_run *run;
    talp_row region;
    bool is_global; /* only then do the tables of calls, constructs and disturbances describe it */
    talp_spread spread;
    talp_placement_problem oversubscription; /* the gravest; TALP_PLACEMENT_PROBLEM_COUNT if none */
    talp_row placement;                      /* its row */
    /* In ns, and 0 where unmeasured. The gains are the losses less what sharing CPUs explains of
     * them, and add up to no more than the elapsed time. */
    double loss[TALP_LOSS_COUNT];
    double gain[TALP_LOSS_COUNT];
} talp_case;

void talp_case_open(talp_case *subject, const talp_run *run, const talp_row *region);

/* A step of that. */
void talp_divide_by_replay(talp_case *subject);

/* A later one, given the time per CPU inside CUDA. */
void talp_divide_by_gpu(talp_case *subject, double in_cuda);

/* For a row of MPI calls: the least wall time that the busiest rank can have spent in them. */
double talp_time_of_busiest(const talp_case *subject, const talp_row *calls);

/* The same, or what another rank spent there beyond any wait for the busiest, if that is more. */
double talp_unexplained_time(const talp_case *subject, const talp_row *calls);

/* For a region, a process or a construct: the CPU time that locks cost. NaN if it is not known. */
double talp_lock_cost(const talp_row *row);

/* The share of the run that a cause of the table DISTURBANCES took on the worst rank, or NaN. */
double talp_disturbed_share(const talp_run *run, const char *cause, talp_row *row);

#endif
