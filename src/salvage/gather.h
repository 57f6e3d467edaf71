/* The report of a job whose ranks ran to their end but could merge only through their files. */
#ifndef TALP_SALVAGE_GATHER_H
#define TALP_SALVAGE_GATHER_H

#include "output/saved_file.h"

typedef enum {
    TALP_NOT_GATHERED, /* the first rank does it, or there are no files */
    TALP_GATHERED_AND_KEPT,
    TALP_GATHERED_AND_REMOVED, /* all ranks are in a report that was written */
} talp_gathered;

/* Gives the other ranks a few seconds to save. */
void talp_gather_wait(const char *folder, const talp_saver *own);

/* For the first rank, whose options decide what is written, and for one other rank, which steps in
 * if the first has no file. Nothing is owed afterwards. */
talp_gathered talp_gather_and_publish(const char *folder, const talp_saver *own, bool has_saved);

#endif
