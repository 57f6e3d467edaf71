/* Calls that a single-threaded program may make, and that a thread of ours would spoil. */
#include <errno.h>
#include <sched.h>

#include "src/base/background.h"
#include "src/base/guard.h"
#include "src/job/signals/libc.h"

static int call_unshare(int flags, int unused) {
    (void)unused;
    return talp_libc()->unshare(flags);
}

/* Some namespaces are open only to a single-threaded process. */
static int call_alone(int (*call)(int, int), int first, int second) {
    int application_errno = errno;
    int result = call(first, second);
    if (result == 0 || (errno != EINVAL && errno != EUSERS))
        return result;
    unsigned suspended = TALP_GUARDED(talp_background_suspend);
    if (suspended) {
        errno = application_errno;
        result = call(first, second);
        TALP_GUARDED(talp_background_resume, suspended);
    }
    return result;
}

TALP_EXPORT int unshare(int flags) {
    return call_alone(call_unshare, flags, 0);
}

TALP_EXPORT int setns(int fd, int nstype) {
    return call_alone(talp_libc()->setns, fd, nstype);
}

/* Capabilities belong to a thread, and glibc aborts if a later setgid succeeds in only some. New
 * threads inherit the caller's. */
TALP_EXPORT int capset(void *header, const void *data);
int capset(void *header, const void *data) {
    int result = talp_libc()->capset(header, data);
    unsigned suspended = result == 0 ? TALP_GUARDED(talp_background_suspend) : 0;
    if (suspended)
        TALP_GUARDED(talp_background_resume, suspended);
    return result;
}
