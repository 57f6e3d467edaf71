/* The row that says where a thread crashed. A capture in that thread adds it, whether the process
 * dies of the signal or the application's handler ends it. */
#ifndef TALP_SIGNALS_CRASH_H
#define TALP_SIGNALS_CRASH_H

#include <signal.h>

/* For the calling thread's captures, until it is called with NULL. Safe in a signal handler. */
void talp_crash_note(int number, const ucontext_t *context);

#endif
