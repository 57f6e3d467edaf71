/* Blocks all signals once it runs, and fetches them with sigwait and signalfd. */
#include <sys/signalfd.h>

#include "habit.h"

int main(void) {
    work();
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    int file = signalfd(-1, &all, 0);
    const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGALRM, SIGPROF, SIGRTMIN, SIGRTMAX};
    for (size_t at = 0; at < sizeof numbers / sizeof *numbers; at++) {
        int number = 0;
        kill(getpid(), numbers[at]);
        burn_ms(2);
        CHECK(sigwait(&all, &number) == 0);
        struct signalfd_siginfo info;
        kill(getpid(), numbers[at]);
        CHECK(read(file, &info, sizeof info) == sizeof info);
        printf("%d %u\n", number, info.ssi_signo);
    }
    work();
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) == -1 && errno == EAGAIN);
    return 0;
}
