/* Keeps trampolines in the kernel while the application sees only its own actions. Everything here
 * is safe in a signal handler and in the child of a vfork. */
#ifndef TALP_SIGNALS_ACTIONS_H
#define TALP_SIGNALS_ACTIONS_H

#include <signal.h>
#include <stdbool.h>

/* Whether this process, and not its parent, has installed the trampolines. */
bool talp_actions_are_installed(void);

/* The application's sigaction. */
int talp_actions_sigaction(int number, const struct sigaction *action, struct sigaction *old);

/* After the C library has set a handler by itself: wraps it, and unwraps the `old` one. */
sighandler_t talp_actions_adopt(int number, sighandler_t old);

/* The kernel's actions, as they are. */
int talp_actions_exchange(int number, const struct sigaction *action, struct sigaction *old);

/* Gives the action a trampoline, if trampolines are installed. Returns whether it changed. */
bool talp_actions_wrap(int number, struct sigaction *action);

/* Changes the kernel's action, without losing what another thread sets meanwhile. `change` returns
 * whether there is anything to write. */
typedef bool talp_action_change(int number, struct sigaction *action, const void *context);
void talp_actions_update(int number, talp_action_change *change, const void *context);

#endif
