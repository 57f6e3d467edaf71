/* The job that this process belongs to, and how to merge measurements over it. */
#ifndef TALP_WORLD_H
#define TALP_WORLD_H

#include "metrics/wire.h"
#include "src/base/atomics.h"

/* Writes this process's rows. */
typedef void talp_row_source(talp_encoder *encoder, void *context);

typedef enum {
    TALP_TO_ROOT,    /* over all ranks; rank 0 gets the profile */
    TALP_TO_ALL,     /* over all ranks; each gets it */
    TALP_WITHIN_NODE /* over the ranks of this node; each gets it */
} talp_reach;

typedef struct {
    talp_row_source *source;
    void *context;
    talp_table_set tables; /* rank 0's value applies */
    talp_reach reach;
    bool is_final; /* the report's, and not a query */
} talp_reduction;

/* Collective. On success `*profile` is the merged profile, to free, or NULL on a rank that does
 * not get it. */
typedef bool talp_reducer(const talp_reduction *reduction, talp_profile **profile);

/* How far this process is with MPI, whether the monitor is on or not. It only rises. */
typedef enum {
    TALP_MPI_UNUSED,
    TALP_MPI_BYPASSED, /* the launcher says that it is a rank, but its calls do not reach us */
    TALP_MPI_STARTING, /* in its first MPI_Init or MPI_Session_init */
    TALP_MPI_SESSIONS, /* without MPI_Init, so its exit is its proper end */
    TALP_MPI_WORLD,    /* after MPI_Init */
    TALP_MPI_ENDING,   /* in MPI_Finalize */
    TALP_MPI_ENDED,
} talp_mpi_stage;

/* Written at the end of MPI_Init, and `reduce` again when MPI ends. */
typedef struct {
    _Atomic talp_mpi_stage stage;
    _Atomic int rank;               /* -1 without MPI */
    _Atomic int size;               /* 0 without MPI */
    _Atomic(talp_reducer *) reduce; /* NULL unless MPI is up */
    _Atomic bool can_meet;          /* it has a plugin for this MPI */
} talp_job;

extern talp_job talp_world TALP_HIDDEN;

/* Raises the stage to this one, unless it is higher. Returns the stage before. */
talp_mpi_stage talp_world_reach(talp_mpi_stage stage);

void talp_world_set(int rank, int size, talp_reducer *reduce);

/* Over the job while MPI is up; otherwise like talp_reduce_alone. */
talp_reducer talp_reduce;

/* This process as a run of its own. */
talp_reducer talp_reduce_alone;

/* Encodes this process's rows into memory, which the caller frees even on failure. */
bool talp_encode_rows(const talp_reduction *reduction, talp_table_set tables, talp_bytes *bytes);

#endif
