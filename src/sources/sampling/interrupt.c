#include "src/sources/sampling/interrupt.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/base/at_load.h"
#include "src/base/atomics.h"
#include "src/base/machine.h"
#include "src/base/signal_mask.h"

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* The kernel's, since sigaction refuses this signal. */
typedef struct {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} kernel_action;

/* Since version 2.34, glibc has no handler until it starts a thread. These are its flags. */
#ifdef __x86_64__
enum { HAS_RESTORER = 0x04000000 };

/* Unwinders and debuggers know a signal frame by these two instructions, and this name. */
TALP_HIDDEN void return_from_signal(void) __asm__("__restore_rt");
__asm__(
    ".pushsection .text\nnop\n.type __restore_rt, @function\n"
    "__restore_rt:\nmovq $15, %rax\nsyscall\n.size __restore_rt, .-__restore_rt\n.popsection\n");

static const kernel_action first_action = {
    .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER, .restorer = return_from_signal};
#else
static const kernel_action first_action = {.flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
#endif

static _Atomic(signal_handler *) glibc_handler;
static TALP_SET_AT_LOAD _Atomic(talp_timer_handler *) timer_handler;

static TALP_SET_AT_LOAD _Atomic bool avoids_signal_stacks;

static void on_signal(int number, siginfo_t *info, void *context) {
    if (info->si_code != SI_TIMER) {
        signal_handler *theirs = TALP_LOAD(glibc_handler);
        if (theirs)
            theirs(number, info, context);
        return;
    }
    int application_errno = errno;
    TALP_LOAD(timer_handler)(info, context);
    errno = application_errno;
}

static TALP_AT_LOAD bool exchange(const kernel_action *action, kernel_action *old) {
#ifdef TALP_UNKNOWN_MACHINE
    return false;
#endif
#ifdef __SANITIZE_THREAD__
    /* Its tests wrap this call, to keep samples out of the sanitizer's own locks. */
    return syscall(SYS_rt_sigaction, TALP_SAMPLE_SIGNAL, action, old, sizeof action->mask) == 0;
#else
    return talp_system_call(SYS_rt_sigaction, TALP_SAMPLE_SIGNAL, (long)action, (long)old,
                            sizeof action->mask) == 0;
#endif
}

TALP_AT_LOAD bool talp_interrupt_take(talp_timer_handler *handler) {
    kernel_action action = {0};
    if (!exchange(NULL, &action))
        return false;
    timer_handler = handler;
    if (action.handler == on_signal && !(avoids_signal_stacks && (action.flags & SA_ONSTACK)))
        return true;
    if (!(action.flags & SA_SIGINFO))
        action = first_action;
    else if (action.handler != on_signal)
        glibc_handler = action.handler;
    if (avoids_signal_stacks)
        action.flags &= ~(unsigned long)SA_ONSTACK;
    action.handler = on_signal;
    /* A handler of the application's could leave ours by longjmp. */
    action.mask = ~TALP_SYNCHRONOUS_SIGNALS;
    return exchange(&action, NULL);
}

void talp_interrupt_avoid_signal_stacks(void) {
    avoids_signal_stacks = true;
    if (timer_handler)
        talp_interrupt_take(timer_handler);
}
