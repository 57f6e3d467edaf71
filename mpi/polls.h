/* A thread that sleeps between a poll that failed and the next poll is waiting for MPI. */
#ifndef TALP_MPI_POLLS_H
#define TALP_MPI_POLLS_H

#include <stdbool.h>

#include "src/job/blocking.h"

/* Whether the calling thread has slept since its latest poll. */
extern TALP_THREAD_LOCAL bool talp_mpi_has_slept TALP_HIDDEN;

/* That poll is followed by another. */
void talp_mpi_poll_again(void);

#endif
