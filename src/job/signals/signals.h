/* Saves before a signal ends the process. The application sees only its own actions. */
#ifndef TALP_SIGNALS_SIGNALS_H
#define TALP_SIGNALS_SIGNALS_H

#include <stdbool.h>

#include "saved/file.h"

/* Runs in a signal handler, under the guard. Unless `is_fatal`, the process may go on. */
typedef void talp_signal_saver(talp_saved_state reason, bool is_fatal);

/* From now on, watches default actions and the application's handlers. For guarded code; it may be
 * called again. */
void talp_signals_install(talp_signal_saver *save);

/* Leaves the kernel with the application's own actions. For guarded code; safe in the child of a
 * fork. */
void talp_signals_restore(void);

/* If another thread is saving because of a signal, waits to die of it: the process would not have
 * lived to exit with a status of its own. */
void talp_signals_await_death(void);

/* Whether the calling thread is in one of the application's signal handlers. Safe in one. */
bool talp_signals_in_handler(void);

#endif
