/* Saves before a signal ends the process. All is safe in a signal handler, and may change errno. */
#ifndef TALP_SIGNALS_DEATH_H
#define TALP_SIGNALS_DEATH_H

#include <signal.h>
#include <stdbool.h>

#include "src/job/signals/signals.h"

void talp_death_set_saver(talp_signal_saver *save);

/* Whether the default action would end this process, and a saved file can name the signal. */
bool talp_death_is_watched(int number);

/* Saves, and carries out the default action. That may wait until the caller's handler returns. */
void talp_death_by_signal(int number, siginfo_t *info, ucontext_t *context);

/* Saves where the application decides whether the process ends. `context` may be NULL. */
void talp_death_may_follow(int number, const ucontext_t *context);

/* Sends the same signal to the calling thread again. It arrives when the handler returns. */
void talp_signal_repeat(int number, const siginfo_t *info);

#endif
