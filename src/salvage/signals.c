#include "src/salvage/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "src/atomics.h"
#include "src/salvage/salvage.h"

/* A process that cannot save within this time is killed. */
enum { DEADLINE_S = 30, SIGNAL_COUNT = 2 };

static const int signals[SIGNAL_COUNT] = {SIGTERM, SIGINT};

static _Atomic pid_t owner;
static _Atomic int fatal_signal; /* the first that came */

static void on_signal(int number);

static bool action_is(int number, void (*handler)(int)) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == handler;
}

static void restore_default(int number) {
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

static void die_of(int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    restore_default(number);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

/* Only SIGKILL gets a process out of a file system that hangs. The library's timer calls are not
 * safe in a signal handler; the kernel's are. */
static void set_deadline(void) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec deadline = {.it_value = {.tv_sec = DEADLINE_S}};
    int timer;
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0)
        syscall(SYS_timer_settime, timer, 0, &deadline, NULL);
}

void talp_signals_await_death(void) {
    while (fatal_signal && owner == getpid())
        pause();
}

/* An application that puts our handler back with System V's signal() makes it a one-shot, and the
 * action is then the default again when the kernel calls it. */
static bool is_called_by_kernel(int number, const void *return_address) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    return action.sa_handler == on_signal ||
           (action.sa_handler == SIG_DFL &&
            (!action.sa_restorer || (uintptr_t)action.sa_restorer == (uintptr_t)return_address));
}

static void on_signal(int number) {
    int application_errno = errno;
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    talp_saved_state reason = number == SIGINT ? TALP_SAVED_SIGINT : TALP_SAVED_SIGTERM;
    /* The child of a vfork or a clone runs no fork handlers. */
    bool is_owner = owner == getpid();
    if (!is_called_by_kernel(number, __builtin_return_address(0))) {
        /* Called by a handler that replaced ours. Whether the process ends is for that to say. */
        if (is_owner)
            talp_salvage_save_for_now(reason);
    } else if (!is_owner) {
        die_of(number);
    } else if (atomic_compare_exchange_strong(&fatal_signal, &(int){0}, number)) {
        set_deadline();
        talp_salvage_save(reason);
        die_of(number);
        /* A debugger withheld the signal. */
        _exit(128 + number);
    } else {
        talp_signals_await_death();
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = application_errno;
}

void talp_signals_take(void) {
    /* For a container's first process the default is to ignore them. */
    if (owner || getpid() == 1)
        return;
    owner = getpid();
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    for (int at = 0; at < SIGNAL_COUNT; at++)
        if (action_is(signals[at], SIG_DFL))
            sigaction(signals[at], &action, NULL);
}

void talp_signals_give_back(void) {
    for (int at = 0; at < SIGNAL_COUNT; at++)
        if (action_is(signals[at], on_signal))
            restore_default(signals[at]);
}

bool talp_signals_in_handler(void) {
    return false;
}
