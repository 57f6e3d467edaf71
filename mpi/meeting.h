/* Finds out whether every rank is there to merge, without a call that could block. For guarded
 * code, and for one thread at a time. */
#ifndef TALP_MPI_MEETING_H
#define TALP_MPI_MEETING_H

#include "mpi/plugin/plugin.h"
#include "src/core/world.h"

/* At the end of MPI_Init, from which the ranks count time alike. */
void talp_mpi_meetings_begin(void);

/* True if all ranks came, so that blocking calls are safe. Otherwise there is a warning. */
bool talp_mpi_meet_at_end(const talp_mpi_plugin *plugin);
bool talp_mpi_meet_for_query(const talp_mpi_plugin *plugin, talp_reach reach);

/* After a meeting at the end: whether all ranks say yes. The wait leaves the CPU free. */
bool talp_mpi_all_agree(const talp_mpi_plugin *plugin, bool yes);

/* False once this rank has left a meeting. It makes no collective call after that. */
bool talp_mpi_all_ranks_met(void);

#endif
