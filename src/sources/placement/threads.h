/* Where each of this process's threads may run. */
#ifndef TALP_PLACEMENT_THREADS_H
#define TALP_PLACEMENT_THREADS_H

enum { TALP_THREAD_LIST_SIZE = 4096 };

/* The masks of `threads` threads, the main one first, as in "0;1;2-3*2". A thread that has ended
 * has the mask that it had then. Safe in a signal handler. */
void talp_placement_list_threads(int threads, char list[TALP_THREAD_LIST_SIZE]);

#endif
