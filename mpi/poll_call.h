/* The paths of the calls that poll. A poll that fails has nothing to count, and few such need a
 * record or the clock (poll_runs.h). */
#ifndef TALP_MPI_POLL_CALL_H
#define TALP_MPI_POLL_CALL_H

#include "mpi/table.h"

/* For a symbol that has a flag, once its entry has a plain path. */
talp_mpi_code talp_mpi_poll_path(const talp_mpi_symbol *symbol);

/* At any time. It only adds to the plain path what polls.h needs. */
talp_mpi_code talp_mpi_plain_poll_path(const talp_mpi_symbol *symbol);

#endif
