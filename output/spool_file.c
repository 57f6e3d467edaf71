#include "output/spool_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "metrics/wire.h"
#include "output/descriptor.h"
#include "output/file.h"

/* Each batch follows its size. The first `filed` bytes are in the file, and the rest in `held`. */
typedef struct {
    talp_spool spool;
    char beside[PATH_MAX];
    int fd;
    int file_error;
    uint64_t filed;
    talp_bytes held;
    talp_bytes read_back;
} spool_file;

/* Network file systems lack O_TMPFILE. */
static int create_in(const char *folder, size_t length) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s/.talp-XXXXXX", (int)length, folder) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static bool create(spool_file *file) {
    const char *slash = strrchr(file->beside, '/');
    if (slash && talp_make_parents(file->beside))
        file->fd = create_in(file->beside, (size_t)(slash - file->beside));
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : P_tmpdir;
    if (file->fd < 0)
        file->fd = create_in(folder, strlen(folder));
    return file->fd >= 0;
}

static void move_to_file(spool_file *file) {
    if ((file->fd >= 0 || create(file)) &&
        talp_write_all(file->fd, file->held.data, file->held.size)) {
        file->filed += file->held.size;
        file->held.size = 0;
    } else {
        file->file_error = errno;
    }
}

static void append(talp_spool *spool, const void *batch, size_t size) {
    spool_file *file = (spool_file *)spool;
    if (spool->error)
        return;
    if (file->held.size > TALP_SPOOL_LAST_RESORT)
        spool->error = file->file_error;
    else if (!talp_bytes_append(&file->held, &size, sizeof size) ||
             !talp_bytes_append(&file->held, batch, size))
        spool->error = ENOMEM;
    else if (file->held.size > TALP_SPOOL_MEMORY && !file->file_error)
        move_to_file(file);
}

/* A batch is either in the file or in memory, never in both. */
static const void *take(spool_file *file, uint64_t *position, size_t size) {
    uint64_t start = *position;
    *position += size;
    if (start >= file->filed)
        return file->held.data + (start - file->filed);
    if (!talp_bytes_reserve(&file->read_back, size)) {
        file->spool.error = ENOMEM;
        return NULL;
    }
    ssize_t got = TEMP_FAILURE_RETRY(pread(file->fd, file->read_back.data, size, (off_t)start));
    if (got == (ssize_t)size)
        return file->read_back.data;
    file->spool.error = got < 0 ? errno : EIO;
    return NULL;
}

static const void *read_batch(talp_spool *spool, uint64_t *position, size_t *size) {
    spool_file *file = (spool_file *)spool;
    if (spool->error || *position == file->filed + file->held.size)
        return NULL;
    const void *header = take(file, position, sizeof *size);
    if (!header)
        return NULL;
    memcpy(size, header, sizeof *size);
    return take(file, position, *size);
}

static void free_spool(talp_spool *spool) {
    spool_file *file = (spool_file *)spool;
    if (file->fd >= 0)
        close(file->fd);
    free(file->held.data);
    free(file->read_back.data);
    free(file);
}

talp_spool *talp_spool_file_new(const char *beside) {
    spool_file *file = calloc(1, sizeof *file);
    if (!file)
        return NULL;
    file->spool = (talp_spool){.append = append, .read = read_batch, .free = free_spool};
    file->fd = -1;
    snprintf(file->beside, sizeof file->beside, "%s", beside ? beside : "");
    return &file->spool;
}
