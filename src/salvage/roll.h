/* What a rank can learn of the others without a message. The first snapshots are a roll call: once
 * the first rank has seen every rank's, it marks the roll complete, and waiting for a late rank is
 * then safe. A rank that will not come marks that it has left. The ranks of a job on one node need
 * no folder for either: see node_roll.h.
 *
 * For guarded code. Where nothing is known, each question is answered with false. */
#ifndef TALP_SALVAGE_ROLL_H
#define TALP_SALVAGE_ROLL_H

#include <stdbool.h>
#include <stdint.h>

/* With talp_store_plan. At `due_ns` on CLOCK_MONOTONIC every rank should have a snapshot; 0 if this
 * process takes none. */
void talp_roll_plan(bool will_meet, int64_t due_ns);

/* For the first rank. The first lists the folder; the second needs the store's lock. */
bool talp_roll_has_everyone(void);
void talp_roll_mark_complete(void);

bool talp_roll_is_complete(void);
bool talp_roll_has_leaver(void);

/* Whether some rank is known not to be monitored. */
bool talp_roll_lacks_a_rank(void);

/* The rest is safe in a signal handler. */

/* For a process that has saved for good. True for the first of a launch's processes to do so. */
bool talp_roll_leave(void);

/* Whether the folder still has the mark of that first one. */
bool talp_roll_is_marked(void);

/* Removes the marks: those that this process made, or `all`. */
void talp_roll_remove(bool all);

/* In the child of a fork. */
void talp_roll_disown(void);

#endif
