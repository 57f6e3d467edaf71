/* Which signals end a process by default, and how. */
#ifndef TALP_SIGNALS_KINDS_H
#define TALP_SIGNALS_KINDS_H

#include <signal.h>
#include <stdbool.h>

/* The processor raises these at a faulty instruction. */
static inline bool talp_signal_is_fault(int number) {
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
}

static inline bool talp_signal_is_crash(int number) {
    return talp_signal_is_fault(number) || number == SIGABRT || number == SIGTRAP ||
           number == SIGSYS;
}

static inline bool talp_signal_dumps_core(int number) {
    return talp_signal_is_crash(number) || number == SIGQUIT || number == SIGXCPU ||
           number == SIGXFSZ;
}

#endif
