#include "src/standard_error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/atomics.h"

/* Far from the numbers that programs and shells pick, and below the usual limit of 1024. */
enum { LOWEST_DESCRIPTOR = 500 };

/* Written once: by our constructor, or by a call from an earlier one. */
static struct {
    bool noted;
    bool is_open;
    dev_t device;
    ino_t inode;
} original;

static _Atomic int kept = -1;

__attribute__((constructor(101))) static void note_original(void) {
    if (original.noted)
        return;
    int application_errno = errno;
    struct stat status = {0};
    original.is_open = fstat(STDERR_FILENO, &status) == 0;
    original.device = status.st_dev;
    original.inode = status.st_ino;
    original.noted = true;
    errno = application_errno;
}

static bool is_original(int descriptor) {
    struct stat status;
    note_original();
    return original.is_open && descriptor >= 0 && fstat(descriptor, &status) == 0 &&
           status.st_dev == original.device && status.st_ino == original.inode;
}

int talp_standard_error(void) {
    int own = TALP_LOAD(kept);
    return is_original(STDERR_FILENO) ? STDERR_FILENO : is_original(own) ? own : -1;
}

void talp_standard_error_keep(void) {
    if (TALP_LOAD(kept) < 0 && is_original(STDERR_FILENO))
        TALP_STORE(kept, fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR));
}

void talp_standard_error_release(void) {
    int own = atomic_exchange(&kept, -1);
    if (is_original(own))
        close(own);
}
