/* System calls are raw, so that they are no cancellation points and no other tool sees them. */
#include "src/sources/io/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/types.h> /* for FIOQSIZE on POWER */
#include <unistd.h>

static bool is_in(const char *name, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(name, folder, length) == 0 && (name[length] == '/' || !name[length]);
}

talp_io_nature talp_io_nature_of(const char *name) {
    bool is_special = name[0] != '/' || is_in(name, "/dev") || is_in(name, "/proc") ||
                      is_in(name, "/sys") || strncmp(name, "/memfd:", strlen("/memfd:")) == 0;
    return is_special ? TALP_IO_NOT_FILE : TALP_IO_FILE;
}

static long read_link(const char *folder, unsigned descriptor, char *name) {
    char path[sizeof "/proc/thread-self/fd/4294967295"];
    char *start = path + sizeof path - 1;
    *start = '\0';
    do
        *--start = (char)('0' + descriptor % 10);
    while (descriptor /= 10);
    for (size_t left = strlen(folder); left;)
        *--start = folder[--left];
    return syscall(SYS_readlinkat, AT_FDCWD, start, name, TALP_IO_NAME_SIZE - 1);
}

const char *talp_io_naming_obstacle(void) {
    int saved_errno = errno;
    bool can = syscall(SYS_faccessat, AT_FDCWD, "/proc/self/fd", F_OK) == 0;
    errno = saved_errno;
    return can ? NULL : "/proc is not there to tell files from pipes";
}

static talp_io_nature name_descriptor(int descriptor, char *name) {
    static const char deleted[] = " (deleted)";
    long length = read_link("/proc/self/fd/", (unsigned)descriptor, name);
    /* The first folder is empty once the process's first thread has ended. */
    if (length < 0 && errno != ENAMETOOLONG)
        length = read_link("/proc/thread-self/fd/", (unsigned)descriptor, name);
    name[length > 0 ? length : 0] = '\0';
    if (length < 0)
        return errno == ENAMETOOLONG ? TALP_IO_FILE : TALP_IO_UNKNOWN;
    long kept = length - (long)strlen(deleted);
    if (kept > 0 && strcmp(name + kept, deleted) == 0)
        name[kept] = '\0';
    return talp_io_nature_of(name);
}

/* The kernel answers this from its own memory, and passes it to no driver or file system. */
bool talp_io_is_surely_file(int descriptor) {
    int saved_errno = errno;
    int64_t size;
    bool has_size = syscall(SYS_ioctl, descriptor, FIOQSIZE, &size) == 0;
    errno = saved_errno;
    return has_size;
}

talp_io_nature talp_io_name_descriptor(int descriptor, char name[TALP_IO_NAME_SIZE]) {
    int saved_errno = errno;
    name[0] = '\0';
    talp_io_nature nature = descriptor < 0 ? TALP_IO_UNKNOWN : name_descriptor(descriptor, name);
    errno = saved_errno;
    /* A pipe or a device may have a name like a file's. */
    return nature == TALP_IO_FILE && !talp_io_is_surely_file(descriptor) &&
                   talp_io_is_still_no_file(descriptor)
               ? TALP_IO_NOT_FILE
               : nature;
}

talp_io_nature talp_io_name_base(int base, char name[TALP_IO_NAME_SIZE]) {
    int saved_errno = errno;
    talp_io_nature nature = TALP_IO_FILE;
    if (base != AT_FDCWD)
        nature = name_descriptor(base, name);
    else if (syscall(SYS_getcwd, name, TALP_IO_NAME_SIZE) < 0)
        name[0] = '\0';
    errno = saved_errno;
    return nature;
}

bool talp_io_is_still_no_file(int descriptor) {
    int saved_errno = errno;
    struct stat status;
    bool is_known = syscall(SYS_fstat, descriptor, &status) == 0;
    errno = saved_errno;
    return is_known &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || S_ISCHR(status.st_mode));
}

void talp_io_append_steps(char name[TALP_IO_NAME_SIZE], const char *path) {
    size_t length = strlen(name);
    if (length && name[length - 1] == '/')
        length--;
    while (*path) {
        size_t step = strcspn(path, "/");
        if (step == 2 && path[0] == '.' && path[1] == '.') {
            while (length && name[--length] != '/')
                continue;
        } else if (step && (step != 1 || path[0] != '.') && length < TALP_IO_NAME_SIZE - 1) {
            name[length++] = '/';
            for (size_t at = 0; at < step && length < TALP_IO_NAME_SIZE - 1; at++)
                name[length++] = path[at];
        }
        path += step + (path[step] == '/');
    }
    if (!length)
        name[length++] = '/';
    name[length] = '\0';
}
