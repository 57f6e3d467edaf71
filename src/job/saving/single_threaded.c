/* Calls that a single-threaded program may make, and that a thread of ours would spoil. */
#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/base/background.h"
#include "src/base/guard.h"

/* Some namespaces are open only to a single-threaded process. */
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

/* Capabilities belong to a thread, and glibc aborts if a later setgid succeeds in only some. New
 * threads inherit the caller's. */
TALP_EXPORT int capset(void *header, const void *data);
int capset(void *header, const void *data) {
    int result = (int)syscall(SYS_capset, header, data);
    unsigned suspended = result == 0 ? TALP_GUARDED(talp_background_suspend) : 0;
    if (suspended)
        TALP_GUARDED(talp_background_resume, suspended);
    return result;
}
