/* This process's file in the folder of saved measurements. The caller keeps other threads out. */
#ifndef TALP_SALVAGE_STORE_H
#define TALP_SALVAGE_STORE_H

#include "output/saved_file.h"

/* Names the folder and the file from the settings and the rank. A file under an earlier name
 * goes. All other calls are safe in a signal handler. */
void talp_store_plan(void);

const char *talp_store_folder(void);
const talp_saver *talp_store_saver(void);

/* Of that, what never changes once it is set, and so may be read while a snapshot is written. */
talp_saver talp_store_identity(void);

/* At the start of MPI_Finalize, from any thread. */
void talp_store_note_finalize(void);

/* Replaces the file, whole or not at all. Returns 0 or an errno value. */
int talp_store_write(talp_saved_state state);

/* True for the first of a launch's processes to ask. */
bool talp_store_claim_notice(void);

/* Removes the file and the claim, and the folder if that empties it. */
void talp_store_remove(void);

#endif
