/* Enters a user namespace, which needs a process with one thread, and then starts the application,
 * as container runtimes do. The application is this program again. */
#define _GNU_SOURCE
#include <sched.h>

#include "habit.h"

int main(int argc, char **argv) {
    if (argc > 1) {
        work();
        return 0;
    }
    burn_ms(60);
    dprintf(1, "unshare: %s\n", unshare(CLONE_NEWUSER) == 0 ? "done" : strerror(errno));
    execl(argv[0], argv[0], "inside", NULL);
    return 1;
}
