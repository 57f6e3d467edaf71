/* The ranks of a job on one node find each other without a folder. Each rank holds a lock on one
 * byte of /dev/zero, at a place that follows from its launch and its rank. That leaves no file, and
 * goes with the process. Safe in a signal handler; the questions are false before the join. */
#ifndef TALP_SAVING_NODE_PEERS_H
#define TALP_SAVING_NODE_PEERS_H

#include <stdbool.h>

void talp_node_peers_join(const char *launch, int rank, int size);
void talp_node_peers_mark_left(void);

bool talp_node_peers_are_all_monitored(void);
bool talp_node_peers_one_has_left(void);

/* In the child of a fork, which would keep its parent's locks alive. */
void talp_node_peers_after_fork(void);

#endif
