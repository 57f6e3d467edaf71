/* The report of a job whose ranks ran to their end but could merge only through their files. */
#ifndef TALP_SAVING_GATHER_H
#define TALP_SAVING_GATHER_H

#include "saved/file.h"

/* These are also the exit statuses of talp-publish. */
typedef enum {
    TALP_GATHERED_AND_REMOVED, /* all that was saved is in a report that was written */
    TALP_GATHERED_AND_KEPT,
    TALP_NOT_GATHERED, /* the first rank does it, or there are no files */
} talp_gathered;

/* How long ranks wait for each other's files, where no barrier tells them. */
enum { TALP_GATHER_TIMEOUT_S = 4 };

/* It holds no pointer, so that it can be sent to a child. */
typedef struct {
    char folder[PATH_MAX];
    talp_saver own;
    bool has_saved;
    bool waits;       /* for the other ranks' files */
    bool is_one_node; /* so that no rank can have saved in a folder that this one cannot see */
    talp_table_set tables;
} talp_gathering;

/* For the first rank, whose options decide what is written, and for one other rank, which steps in
 * if the first has no file. `publish` gets the merged run, or NULL if there is none, and returns
 * whether it was written. */
talp_gathered talp_gather(const talp_gathering *run, bool publish(const talp_profile *));

#endif
