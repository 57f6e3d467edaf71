/* A handler cleans up and passes the signal to the previous one, or raises it again. */
#include "habit.h"

static struct sigaction previous;

static void clean_up(int number, siginfo_t *info, void *context) {
    CHECK(write(1, "cleaned up\n", 11) == 11);
    if (previous.sa_handler == SIG_DFL) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (previous.sa_flags & SA_SIGINFO) {
        previous.sa_sigaction(number, info, context);
    } else {
        previous.sa_handler(number);
    }
}

int main(void) {
    work();
    struct sigaction action = {.sa_sigaction = clean_up, .sa_flags = SA_SIGINFO};
    sigaction(SIGTERM, &action, &previous);
    raise(SIGTERM);
    puts("survived");
    return 0;
}
