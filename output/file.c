#include "output/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "metrics/hash.h"
#include "output/descriptor.h"

enum { MAX_LINKS = 40, MAX_TEMPORARY_NAMES = 100 };

/* The umask takes from these. */
static const mode_t file_mode = 0666;
static const mode_t folder_mode = 0777;

/* Keeps the first error. Always false. */
static bool fail(talp_file *file, int error) {
    if (!file->error)
        file->error = error;
    return false;
}

/* Length up to and with the last slash. */
static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* Puts `name` in place of what follows the first `kept` bytes of a path of PATH_MAX bytes. */
static bool replace_tail(char *path, size_t kept, const char *name) {
    size_t size = strlen(name) + 1;
    if (kept + size > PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path + kept, name, size);
    return true;
}

bool talp_make_parents(const char *path) {
    char folder[PATH_MAX];
    if (!replace_tail(folder, 0, path))
        return false;
    for (char *slash = folder + strspn(folder, "/"); (slash = strchr(slash, '/')); slash++) {
        *slash = '\0';
        if (access(folder, F_OK) != 0 && mkdir(folder, folder_mode) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

/* Such a link, where /dev/stdout leads, stands for an open file and not for a name. */
static bool is_in_proc(const char *link) {
    char folder[PATH_MAX];
    struct statfs system;
    return replace_tail(folder, 0, link) && replace_tail(folder, folder_length(link), ".") &&
           statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static bool follow_links(talp_file *file, const char *path) {
    if (!replace_tail(file->target, 0, path))
        return fail(file, errno);
    for (int links = 0; links < MAX_LINKS; links++) {
        char next[PATH_MAX];
        ssize_t length = readlink(file->target, next, sizeof next - 1);
        if (length <= 0 || is_in_proc(file->target))
            return true;
        next[length] = '\0';
        if (!replace_tail(file->target, next[0] == '/' ? 0 : folder_length(file->target), next))
            return fail(file, errno);
    }
    return fail(file, ELOOP);
}

/* The descriptor of this process that the target names, or -1. */
static int named_descriptor(const talp_file *file, const struct stat *status) {
    char *end;
    long fd = strtol(file->target + folder_length(file->target), &end, 10);
    struct stat ours;
    bool same = !*end && fd <= INT_MAX && is_in_proc(file->target) && fstat((int)fd, &ours) == 0 &&
                ours.st_dev == status->st_dev && ours.st_ino == status->st_ino;
    return same ? (int)fd : -1;
}

static bool open_directly(talp_file *file, const struct stat *status) {
    int named = named_descriptor(file, status);
    if (named >= 0) {
        /* Opening it again would give us a position of our own, and one of us would overwrite
         * the other. */
        file->fd = fcntl(named, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        return file->fd >= 0 || fail(file, errno);
    }
    for (int naps = 0;;) {
        file->fd = open(file->target, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (file->fd >= 0)
            return true;
        if (errno != ENXIO || !S_ISFIFO(status->st_mode))
            return fail(file, errno);
        if (!talp_nap(&naps))
            return fail(file, ETIMEDOUT);
    }
}

/* O_EXCL refuses whatever was planted under the name. The name has the target's up to its first
 * dot, which in a spool tells whose it is if its writer is killed. */
static bool create_temporary(talp_file *file, mode_t mode) {
    enum { MAX_STEM = 64 };
    const char *stem = file->target + folder_length(file->target);
    size_t stem_size = strcspn(stem, ".");
    memcpy(file->temporary, file->target, sizeof file->temporary);
    for (int tries = 0; tries < MAX_TEMPORARY_NAMES; tries++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        uint64_t noise = talp_hash_word((uintptr_t)&now, (uint64_t)now.tv_nsec);
        char name[MAX_STEM + 32];
        snprintf(name, sizeof name, ".talp-%.*s.%016" PRIx64 ".tmp",
                 stem_size <= MAX_STEM ? (int)stem_size : 0, stem, talp_hash_word(noise, getpid()));
        if (replace_tail(file->temporary, folder_length(file->target), name))
            file->fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file->fd >= 0 || errno != EEXIST)
            break;
    }
    if (file->fd < 0) {
        file->temporary[0] = '\0';
        return fail(file, errno);
    }
    return true;
}

/* `old` is NULL for a new file. */
static bool open_temporary(talp_file *file, const struct stat *old) {
    if (old && faccessat(AT_FDCWD, file->target, W_OK, AT_EACCESS) != 0)
        return fail(file, errno);
    mode_t mode = old ? old->st_mode & ACCESSPERMS : file_mode;
    if (!create_temporary(file, mode))
        return false;
    /* Permissions meant for another group are kept only as far as the umask allows. */
    if (old && fchown(file->fd, (uid_t)-1, old->st_gid) == 0)
        fchmod(file->fd, mode);
    return true;
}

/* The kernel drops the lock when its holder dies. Where the file system has no locks, O_APPEND
 * and a write for each line keep rows apart. */
static bool open_locked(talp_file *file) {
    file->fd = open(file->target, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, file_mode);
    if (file->fd < 0)
        return fail(file, errno);
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    for (int naps = 0;;) {
        file->locked = fcntl(file->fd, F_OFD_SETLK, &whole) == 0;
        if (file->locked || (errno != EAGAIN && errno != EACCES && errno != EINTR))
            break;
        if (!talp_nap(&naps))
            return fail(file, EWOULDBLOCK);
    }
    file->kept_size = lseek(file->fd, 0, SEEK_END);
    return file->kept_size >= 0 || fail(file, errno);
}

static ssize_t write_stream(void *cookie, const char *bytes, size_t size) {
    talp_file *file = cookie;
    if (!file->error && !talp_write_all(file->fd, bytes, size))
        fail(file, errno);
    return file->error ? 0 : (ssize_t)size;
}

static bool open_descriptor(talp_file *file, const char *path, bool append) {
    /* The kernel goes first: it refuses links that strangers planted in shared folders. */
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT)
        return fail(file, errno);
    if (!follow_links(file, path))
        return false;
    if (!file->target[folder_length(file->target)])
        return fail(file, EISDIR);
    if (exists && (!S_ISREG(status.st_mode) || is_in_proc(file->target)))
        return open_directly(file, &status);
    if (!exists && !talp_make_parents(file->target))
        return fail(file, errno);
    return append ? open_locked(file) : open_temporary(file, exists ? &status : NULL);
}

static bool open_stream(talp_file *file, bool append) {
    /* Each write takes four system calls, and the stream's own buffer is an eighth of this. */
    enum { BUFFER_BYTES = 64 * 1024 };
    if (!file->error) {
        file->stream = fopencookie(file, "w", (cookie_io_functions_t){.write = write_stream});
        if (file->stream) {
            __fsetlocking(file->stream, FSETLOCKING_BYCALLER);
            if (append && !file->locked)
                setlinebuf(file->stream);
            else if ((file->buffer = malloc(BUFFER_BYTES)))
                setvbuf(file->stream, file->buffer, _IOFBF, BUFFER_BYTES);
            return true;
        }
        fail(file, ENOMEM);
    }
    return talp_file_commit(file);
}

bool talp_file_open(talp_file *file, const char *path) {
    *file = (talp_file){.fd = -1, .kept_size = -1};
    open_descriptor(file, path, false);
    return open_stream(file, false);
}

bool talp_file_open_shared(talp_file *file, const char *path, mode_t mode) {
    *file = (talp_file){.fd = -1, .kept_size = -1};
    if (!replace_tail(file->target, 0, path))
        fail(file, errno);
    else if (create_temporary(file, mode))
        fchmod(file->fd, mode);
    return open_stream(file, false);
}

bool talp_file_open_append(talp_file *file, const char *path) {
    *file = (talp_file){.fd = -1, .kept_size = -1};
    open_descriptor(file, path, true);
    return open_stream(file, true);
}

static void close_descriptor(talp_file *file) {
    /* Network file systems report a full disk only here. */
    bool regular = file->temporary[0] || file->kept_size >= 0;
    if (regular && !file->error && !file->skips_sync && fsync(file->fd) != 0 && errno != EINVAL)
        fail(file, errno);
    if (file->error && file->locked && file->kept_size >= 0 &&
        lseek(file->fd, 0, SEEK_END) > file->kept_size && ftruncate(file->fd, file->kept_size) != 0)
        fail(file, errno);
    if (close(file->fd) != 0 && errno != EINTR)
        fail(file, errno);
}

bool talp_file_commit(talp_file *file) {
    if (file->stream && fclose(file->stream) != 0)
        fail(file, EIO);
    if (file->fd >= 0)
        close_descriptor(file);
    if (file->temporary[0] && !file->error && rename(file->temporary, file->target) != 0)
        fail(file, errno);
    if (file->temporary[0] && file->error)
        unlink(file->temporary);
    free(file->buffer);
    file->buffer = NULL;
    file->stream = NULL;
    file->fd = -1;
    file->temporary[0] = '\0';
    return !file->error;
}

const char *talp_file_cause(int error) {
    if (error == ETIMEDOUT)
        return "Timed out waiting for a reader";
    return error == EWOULDBLOCK ? "Locked by another process" : strerror(error);
}
