/* What the kernel calls in place of the application's handlers and of fatal default actions.
 *
 * Each trampoline stands for one action for good, and no table says which action is current. So a
 * trampoline stays right wherever it is copied: in system(), in the child of a vfork, and in a
 * library that bypasses our sigaction and chains to what it found. */
#ifndef TALP_SIGNALS_TRAMPOLINES_H
#define TALP_SIGNALS_TRAMPOLINES_H

#include <signal.h>
#include <stdbool.h>

/* All are safe in a signal handler. These two return whether they changed the action. */

/* Turns the application's action into the one for the kernel. With `catches_overflow`, the kernel
 * can deliver the signal when the thread's stack is full. */
bool talp_trampoline_wrap(int number, struct sigaction *action, bool catches_overflow);

/* Turns it back. */
bool talp_trampoline_unwrap(struct sigaction *action);

/* The kernel's sign that the C library has set an action. */
enum { TALP_SA_RESTORER = 0x04000000 };

#endif
