/* Knows whether a thread is in one of the application's signal handlers. A handler may leave by
 * longjmp or an exception, so the record of its entry is checked against the thread's stack. */
#ifndef TALP_SIGNALS_IN_HANDLER_H
#define TALP_SIGNALS_IN_HANDLER_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int number;                 /* 0 for none */
    const ucontext_t *context;  /* valid only for a crash */
    const uintptr_t *frame;     /* the start of what the kernel put on the stack */
    const void *return_address; /* of the handler */
    bool sees_return;           /* talp_handler_leave follows if the handler returns */
    bool interrupts_guard;
    uintptr_t first_word; /* of the frame */
} talp_handler_entry;

void talp_handler_enter(talp_handler_entry entry);
void talp_handler_leave(const void *frame);

typedef struct {
    int number;
    const ucontext_t *context; /* NULL if there is no crash */
} talp_crash;

/* In guarded code: the crash whose handler the thread is in, or was in when it was `interrupted`,
 * if that is not NULL. */
talp_crash talp_handler_crash(const ucontext_t *interrupted);

#endif
