/* What the job's launcher says of this process in its environment. It needs no MPI call. */
#ifndef TALP_LAUNCHER_H
#define TALP_LAUNCHER_H

#include <stdint.h>

/* -1 if unknown. */
int talp_launcher_rank(void);

/* 0 if unknown. */
int talp_launcher_size(void);

/* A number that the processes of one launch share, on all nodes; 0 if unknown. */
uint64_t talp_launcher_job(void);

/* The job's ranks on this node; 1 if unknown. */
int talp_launcher_local_ranks(void);

/* The batch system's id of the job, or NULL; and of the step within it, or "". */
const char *talp_launcher_batch_job(void);
const char *talp_launcher_batch_step(void);

#endif
