/* Holding back signals in the calling thread. Safe in a signal handler. */
#ifndef TALP_SIGNAL_MASK_H
#define TALP_SIGNAL_MASK_H

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In the kernel's mask. */
#define TALP_SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* An instruction raises these. If one is blocked then, the kernel kills the process without running
 * any handler: nothing is saved, and nobody says where it happened. */
#define TALP_SYNCHRONOUS_SIGNALS                                                    \
    (TALP_SIGNAL_BIT(SIGSEGV) | TALP_SIGNAL_BIT(SIGBUS) | TALP_SIGNAL_BIT(SIGFPE) | \
     TALP_SIGNAL_BIT(SIGILL) | TALP_SIGNAL_BIT(SIGTRAP) | TALP_SIGNAL_BIT(SIGSYS))

/* Blocks all but those, the `further` ones and the C library's own. `before` may be NULL. */
static inline void talp_signals_block(uint64_t further, sigset_t *before) {
    sigset_t blocked;
    sigfillset(&blocked);
    for (uint64_t left = TALP_SYNCHRONOUS_SIGNALS | further; left; left &= left - 1)
        sigdelset(&blocked, __builtin_ctzll(left) + 1);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

/* pthread_sigmask would unblock the sampling signal in that signal's own handler. The next sample's
 * frame would then overwrite the present one's on a stack for signals. */
static inline void talp_signals_set_mask(const sigset_t *mask) {
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, mask, NULL, sizeof(uint64_t));
}

#endif
