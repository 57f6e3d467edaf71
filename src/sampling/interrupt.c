#include "src/sampling/interrupt.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/atomics.h"
#include "src/sampling/machine.h"

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* The kernel's, since sigaction refuses this signal. */
typedef struct {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} kernel_action;

static _Atomic(signal_handler *) glibc_handler;
static _Atomic(talp_timer_handler *) timer_handler;

static void on_signal(int number, siginfo_t *info, void *context) {
    if (info->si_code != SI_TIMER) {
        TALP_LOAD(glibc_handler)(number, info, context);
        return;
    }
    int application_errno = errno;
    TALP_LOAD(timer_handler)(info, context);
    errno = application_errno;
}

static bool exchange(const kernel_action *action, kernel_action *old) {
#ifdef TALP_UNKNOWN_MACHINE
    return false;
#endif
    return syscall(SYS_rt_sigaction, TALP_SAMPLE_SIGNAL, action, old, sizeof action->mask) == 0;
}

bool talp_interrupt_take(talp_timer_handler *handler) {
    kernel_action action;
    if (!exchange(NULL, &action) || !(action.flags & SA_SIGINFO))
        return false;
    if (action.handler == on_signal)
        return true;
    glibc_handler = action.handler;
    timer_handler = handler;
    action.handler = on_signal;
    /* A handler of the application's could leave ours by longjmp. */
    action.mask = UINT64_MAX;
    return exchange(&action, NULL);
}
