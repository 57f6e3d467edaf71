/* Some namespaces are open only to a single-threaded process, so our threads make way. */
#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/guard.h"
#include "src/salvage/background.h"

static int call_alone(long number, long first, long second) {
    int application_errno = errno;
    long result = syscall(number, first, second);
    if (result == 0 || (errno != EINVAL && errno != EUSERS))
        return (int)result;
    unsigned suspended = TALP_GUARDED(talp_background_suspend);
    if (suspended) {
        errno = application_errno;
        result = syscall(number, first, second);
        TALP_GUARDED(talp_background_resume, suspended);
    }
    return (int)result;
}

TALP_EXPORT int unshare(int flags) {
    return call_alone(SYS_unshare, flags, 0);
}

TALP_EXPORT int setns(int fd, int nstype) {
    return call_alone(SYS_setns, fd, nstype);
}
