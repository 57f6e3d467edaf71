/* Finds out at MPI_Finalize whether every rank is there to merge, without blocking. */
#ifndef TALP_MPI_MEETING_H
#define TALP_MPI_MEETING_H

#include "mpi/plugin/plugin.h"

/* True if all ranks came, so that blocking calls are safe. Waits for two time-outs at most. */
bool talp_mpi_meet(const talp_mpi_plugin *plugin, double timeout_s);

#endif
