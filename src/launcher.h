/* What the job's launcher says of this process in its environment. It needs no MPI call. */
#ifndef TALP_LAUNCHER_H
#define TALP_LAUNCHER_H

/* -1 if unknown. */
int talp_launcher_rank(void);

/* The job's ranks on this node; 1 if unknown. */
int talp_launcher_local_ranks(void);

#endif
