/* A stack for signals, without which a process that has filled its stack dies at once. Only the
 * main thread gets one, and the application cannot see it. All is safe in a signal handler. */
#ifndef TALP_SIGNALS_OVERFLOW_H
#define TALP_SIGNALS_OVERFLOW_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether this processor's contexts can be read. */
bool talp_overflow_is_catchable(void);

/* To the calling thread, if it is the main one and has no such stack. */
void talp_overflow_lend_stack(void);
void talp_overflow_withdraw_stack(void);

/* The application's sigaltstack. */
int talp_overflow_sigaltstack(const stack_t *stack, stack_t *old);

/* Whether the kernel has moved to a stack for signals to deliver this one. */
bool talp_overflow_has_switched_stacks(const ucontext_t *context);

/* After such a move: whether the stack that it left has no room for the signal's frame. */
bool talp_overflow_has_happened(const siginfo_t *info, const ucontext_t *context);

static inline bool talp_stack_holds(const stack_t *stack, uintptr_t address) {
    return address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

#endif
