/* Saves before SIGTERM or SIGINT ends the process, where the application has left them alone. */
#ifndef TALP_SALVAGE_SIGNALS_H
#define TALP_SALVAGE_SIGNALS_H

#include <stdbool.h>

/* Takes those whose action is the default. Later calls do nothing. */
void talp_signals_take(void);

/* Gives back those that are still ours. Safe in the child of a fork. */
void talp_signals_give_back(void);

/* If another thread is saving because of a signal, waits to die of it: the process would not have
 * lived to exit with a status of its own. */
void talp_signals_await_death(void);

/* Whether the calling thread is in one of the application's signal handlers. */
bool talp_signals_in_handler(void);

#endif
