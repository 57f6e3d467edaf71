#include "src/role.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

bool talp_role_was_launched_alone(void) {
    const char *pid = getenv("TALP_RUN_PID");
    struct rusage children;
    return pid && strtol(pid, NULL, 10) == getpid() && getrusage(RUSAGE_CHILDREN, &children) == 0 &&
           children.ru_maxrss == 0;
}
