/* The bill: the CPU time that a job held, divided into lines that add up to it. Pure arithmetic on
 * the table JOB and on Global. doc/reference/metrics.md explains it. */
#ifndef TALP_METRICS_BILL_H
#define TALP_METRICS_BILL_H

#include "metrics/profile.h"

typedef enum {
    TALP_BILL_COMPUTING, /* on any thread, and in children */
    TALP_BILL_MPI_IMBALANCE,
    TALP_BILL_MPI_COMMUNICATION,
    TALP_BILL_OMP_SERIALIZATION,
    TALP_BILL_OMP_IMBALANCE, /* without the next */
    TALP_BILL_OMP_LOCK,
    TALP_BILL_OMP_SCHEDULING,
    TALP_BILL_GPU_RUNTIME,
    TALP_BILL_SPINNING, /* outside MPI and OpenMP */
    TALP_BILL_IO,
    TALP_BILL_SYSTEM,
    TALP_BILL_BLOCKED,
    TALP_BILL_RUN_QUEUE,
    TALP_BILL_STARTUP, /* and shutdown */
    TALP_BILL_UNUSED,
    TALP_BILL_PAUSED, /* no loss: the efficiencies leave it out */
    TALP_BILL_LINE_COUNT
} talp_bill_line;

typedef struct {
    const char *key; /* in JSON and XML */
    const char *words;
} talp_bill_line_info;

extern const talp_bill_line_info talp_bill_lines[TALP_BILL_LINE_COUNT];

/* What the run could not see. Such time is in another line, mostly in computing. */
enum {
    TALP_UNSEEN_OPENMP = 1,    /* waiting in OpenMP passes for computing */
    TALP_UNSEEN_SPLIT = 2,     /* so do kernel time and blocked time; there is no efficiency */
    TALP_UNSEEN_IO = 4,        /* file I/O passes for kernel time or blocked time */
    TALP_UNSEEN_RUN_QUEUE = 8, /* waiting for a CPU passes for blocked time */
    TALP_UNSEEN_SPINNING = 16, /* spinning passes for computing */
    TALP_UNSEEN_THREADS = 32,  /* other threads are left out; there is no efficiency */
    TALP_UNSEEN_RANKS = 64,    /* the report lacks some ranks, and the bill their CPUs */
};

/* Times are whole CPU-nanoseconds, and never negative. */
typedef struct {
    double cpus;
    double total; /* cpus × (wallTime − suspendedTime): the sum of the lines */
    double line[TALP_BILL_LINE_COUNT];
    /* The part of each line that is of children, and of threads that are neither a main thread nor
     * OpenMP's. For blocked time these are threads that also work, and wait for a lock or a task.
     */
    double of_other_threads[TALP_BILL_LINE_COUNT];
    /* Waiting for CPUs that the job's own threads were using: it oversubscribes itself. A CPU that
     * is busy is not lost, so this is in a line only as far as other allocated CPUs idled. */
    double self_queued;
    double background_io;      /* the part of the line IO that held up nothing */
    double efficiency;         /* computing over the total, less what was paused; or NaN */
    double verdict_efficiency; /* the same without the first second of start-up and shutdown */
    double forgiven_startup;   /* that part of the line STARTUP */
    unsigned unseen;
} talp_bill;

/* False if there is none: for DLB's files, CSVs, older reports, and when MPI was not measured. */
bool talp_bill_of(const talp_profile *profile, talp_bill *bill);

/* Whether the other threads of this row of JOB mainly make file calls, beside counted threads that
 * hardly wait. Those were `running` outside file calls, and `waiting` in them or asleep. */
bool talp_is_background_io(const double *job, double running, double waiting);

/* False for a line that is 0 only because it was not measured. */
bool talp_bill_measures(const talp_bill *bill, talp_bill_line line);

#endif
