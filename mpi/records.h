/* Brings the table PROCESS_REGIONS to rank 0 in the order of the files: by name, then by rank. Each
 * rank merges its own rows with the sorted batches of its children, and sends a batch only when it
 * is asked for one, so none holds more than a batch for each child. */
#ifndef TALP_MPI_RECORDS_H
#define TALP_MPI_RECORDS_H

#include "mpi/channel.h"

/* A batch ends with the row that takes it past this size. */
enum { TALP_BATCH_BYTES = 32 * 1024 };

/* Collective; all ranks get the same result, and must pass the same `every_region`. Without it,
 * only Global's rows travel. On rank 0, those join the profile, and all rows go to the spool if
 * there is one. That the spool fails is no failure here. */
bool talp_gather_records(const talp_channel *job, const talp_bytes *own, bool every_region,
                         talp_profile *profile, talp_spool *spool);

#endif
