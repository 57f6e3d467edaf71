#include "output/descriptor.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { NAPS_PER_SECOND = 100 };

bool talp_nap(int *naps) {
    struct timespec left = {.tv_nsec = 1000000000 / NAPS_PER_SECOND};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
    return ++*naps <= TALP_PATIENCE_S * NAPS_PER_SECOND;
}

/* Returns 0 or an errno value. */
static int write_patiently(int fd, const char *bytes, size_t size) {
    int naps = 0;
    while (size > 0) {
        ssize_t written = write(fd, bytes, size);
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
            naps = 0;
        } else if (written == 0 || errno == EAGAIN) {
            struct pollfd drained = {.fd = fd, .events = POLLOUT};
            if ((written == 0 || poll(&drained, 1, 1) <= 0) && !talp_nap(&naps))
                return ETIMEDOUT;
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

bool talp_write_all(int fd, const void *bytes, size_t size) {
    /* Both signals go to the thread that wrote, so holding them back here and taking ours off the
     * queue leaves the application's handlers and its other threads alone. */
    sigset_t held;
    sigset_t before;
    sigset_t pending;
    sigemptyset(&held);
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    sigpending(&pending);

    int error = write_patiently(fd, bytes, size);

    int raised = error == EPIPE ? SIGPIPE : SIGXFSZ;
    if ((error == EPIPE || error == EFBIG) && !sigismember(&pending, raised)) {
        sigemptyset(&held);
        sigaddset(&held, raised);
        sigtimedwait(&held, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        errno = error;
    return !error;
}
