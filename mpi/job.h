/* This process's part in the MPI job: joining it, merging over it, and the meeting at its end. */
#ifndef TALP_MPI_JOB_H
#define TALP_MPI_JOB_H

#include <stdbool.h>

/* Before MPI_Init or MPI_Session_init. Returns whether it is the first of them. */
bool talp_mpi_job_joining(void);

/* After either; the arguments name that call. */
void talp_mpi_job_join(const void *caller, unsigned function, bool is_session);

/* Joins if a tool before us has initialised MPI without passing the call on to us. */
void talp_mpi_job_catch_up(void);

/* Before and after the real MPI_Finalize. */
void talp_mpi_job_ending(void);
void talp_mpi_job_ended(void);

/* Whether the call that initialises MPI has reached us. */
bool talp_mpi_job_saw_init(void);

/* For a process whose MPI calls do not reach us: takes its rank from the launcher, so that the
 * ranks do not write over each other's report. */
void talp_mpi_job_bypassed(void);

/* Marks MPI as unmeasured and warns, unless it is so already. The reason must last. */
void talp_mpi_give_up(const char *reason);

#endif
