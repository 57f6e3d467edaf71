#include "src/sampling/tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The folder stays open, and out of the way: opening it many times a second would now and then take
 * the low number that the application expects from its next open or dup. */
enum { LOWEST_DESCRIPTOR = 500 };

static int folder = -1;
static struct stat identity;
static pid_t opened_by;

/* The application may close descriptors that it does not know. */
static bool is_open(void) {
    struct stat status;
    return opened_by == getpid() && fstat(folder, &status) == 0 &&
           status.st_dev == identity.st_dev && status.st_ino == identity.st_ino;
}

static bool open_folder(void) {
    folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    int moved = fcntl(folder, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    if (moved >= 0) {
        close(folder);
        folder = moved;
    }
    opened_by = getpid();
    return fstat(folder, &identity) == 0;
}

bool talp_tasks_each(void (*visit)(int tid, void *context), void *context) {
    if ((!is_open() && !open_folder()) || lseek(folder, 0, SEEK_SET) < 0)
        return false;
    _Alignas(struct dirent64) char entries[4096];
    long size;
    while ((size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            at += entry->d_reclen;
            if (entry->d_name[0] != '.')
                visit((int)strtol(entry->d_name, NULL, 10), context);
        }
    }
    return size == 0;
}
