/* The roll call of a job on one node, which works without a folder. Each rank holds a lock on one
 * byte of /dev/zero, at a place that follows from its launch and its rank. That leaves no file, and
 * goes with the process. Safe in a signal handler; the questions are false before the join. */
#ifndef TALP_SALVAGE_NODE_ROLL_H
#define TALP_SALVAGE_NODE_ROLL_H

#include <stdbool.h>

void talp_node_roll_join(const char *launch, int rank, int size);
void talp_node_roll_leave(void);

bool talp_node_roll_is_complete(void);
bool talp_node_roll_has_leaver(void);

/* In the child of a fork, which would keep its parent's locks alive. */
void talp_node_roll_disown(void);

#endif
