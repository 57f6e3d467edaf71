/* Enters a user namespace between two phases, which needs a process with one thread. */
#define _GNU_SOURCE
#include <sched.h>

#include "habit.h"

int main(void) {
    work();
    printf("unshare: %s\n", unshare(CLONE_NEWUSER) == 0 ? "done" : strerror(errno));
    work();
    return 0;
}
