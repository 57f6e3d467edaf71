/* Says which signals the sampler's handler blocks, and then makes talp's own thread fault as it
 * saves a snapshot. The program's handler lets the fault happen again. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SAMPLE_SIGNAL = __SIGRTMIN + 1 };

static volatile int *volatile nowhere;
static volatile sig_atomic_t is_ready;

int renameat(int oldfd, const char *old, int newfd, const char *new) {
    if (is_ready)
        *nowhere = 1;
    return (int)syscall(SYS_renameat2, oldfd, old, newfd, new, 0);
}

static void on_fault(int number) {
    (void)number;
    if (write(STDERR_FILENO, "handled\n", 8) != 8)
        _exit(1);
}

static void print_faults_blocked_in_samples(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    struct {
        uintptr_t handler, flags, restorer;
        uint64_t mask;
    } action = {0};
    syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, NULL, &action, sizeof action.mask);
    int blocked = 0;
    for (size_t at = 0; at < sizeof faults / sizeof *faults; at++)
        blocked += (int)(action.mask >> (faults[at] - 1) & 1);
    printf("SIGTERM %d, faults %d\n", (int)(action.mask >> (SIGTERM - 1) & 1), blocked);
    fflush(stdout);
}

int main(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = (int)SA_RESETHAND},
              NULL);
    print_faults_blocked_in_samples();
    is_ready = 1;
    for (;;)
        pause();
}
