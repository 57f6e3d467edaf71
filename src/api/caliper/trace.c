#include "src/api/caliper/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/descriptor.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/base/log.h"
#include "src/base/own_descriptor.h"

static talp_cali_spool *running_spools;

bool talp_cali_spool_is_ours(const talp_cali_spool *spool) {
    struct stat status;
    /* A new file may get the same inode, but it has a name. */
    bool same = fstat(spool->fd, &status) == 0 && status.st_dev == spool->device &&
                status.st_ino == spool->inode && status.st_nlink <= spool->links;
    if (!same)
        errno = EBADF;
    return same;
}

static void append(talp_cali_spool *spool, const talp_cali_thread *thread, size_t end) {
    talp_cali_block block = {thread, thread->tid, (uint32_t)(end - thread->drained),
                             spool->stretch};
    if (!talp_cali_spool_is_ours(spool) || !talp_write_all(spool->fd, &block, sizeof block) ||
        !talp_write_all(spool->fd, thread->events + thread->drained, block.size)) {
        spool->error = errno;
        talp_warn("the event trace ends here, since it cannot be written: %s", strerror(errno));
        return;
    }
    spool->size += (off_t)(sizeof block + block.size);
    /* These bytes are not the application's. */
    if (talp_cali_this_thread)
        talp_cali_this_thread->written += (int64_t)(sizeof block + block.size);
}

void talp_cali_trace_drain(talp_cali_thread *thread) {
    size_t end = TALP_ACQUIRE(thread->used);
    for (talp_cali_spool *spool = running_spools; spool; spool = spool->next_running)
        if (end > thread->drained && !spool->error)
            append(spool, thread, end);
    thread->drained = end;
}

void talp_cali_trace_drain_all(void) {
    for (talp_cali_thread *thread = talp_cali_threads; thread; thread = thread->next)
        talp_cali_trace_drain(thread);
}

static TALP_COLD bool make_room(talp_cali_thread *own) {
    talp_lock();
    talp_cali_trace_drain(own);
    own->drained = 0;
    TALP_STORE(own->used, 0);
    if (!own->events && !(own->events = malloc(TALP_CALI_BUFFER_SIZE)))
        talp_drop(TALP_DROP_MEMORY);
    talp_unlock();
    return own->events != NULL;
}

void talp_cali_trace_add(talp_cali_thread *own, talp_cali_event *event, const char *text) {
    size_t length = text ? strnlen(text, TALP_MAX_NAME_BYTES) : 0;
    if (text && text[length])
        talp_warn_job("in an event trace, a value is cut after 4,096 bytes");
    event->text_size = text ? (uint32_t)(length / 8 + 1) * 8 : 0;
    size_t size = sizeof *event + event->text_size;
    if (TALP_UNLIKELY(!own->events || TALP_LOAD(own->used) + size > TALP_CALI_BUFFER_SIZE) &&
        !TALP_GUARDED(make_room, own))
        return;
    event->ticks = talp_clock_now();
    unsigned char *end = mempcpy(own->events + TALP_LOAD(own->used), event, sizeof *event);
    if (text)
        memset(mempcpy(end, text, length), 0, event->text_size - length);
    TALP_RELEASE(own->used, TALP_LOAD(own->used) + size);
}

bool talp_cali_spool_open(talp_cali_spool *spool, const char *path) {
    int length = (int)strlen(path);
    do {
        do
            length--;
        while (length > 0 && path[length - 1] != '/');
        char name[PATH_MAX + sizeof ".talp-XXXXXX"];
        snprintf(name, sizeof name, "%.*s.talp-XXXXXX", length, path);
        spool->fd = talp_descriptor_move_up(mkostemp(name, O_CLOEXEC));
        if (spool->fd >= 0)
            unlink(name);
    } while (spool->fd < 0 && errno == ENOENT && length > 0);
    struct stat status;
    if (spool->fd < 0 || fstat(spool->fd, &status) != 0)
        return false;
    spool->device = status.st_dev;
    spool->inode = status.st_ino;
    spool->links = status.st_nlink;
    return true;
}

void talp_cali_spool_start(talp_cali_spool *spool) {
    talp_cali_trace_drain_all();
    spool->stretch++;
    spool->next_running = running_spools;
    running_spools = spool;
}

void talp_cali_spool_stop(talp_cali_spool *spool) {
    talp_cali_trace_drain_all();
    for (talp_cali_spool **link = &running_spools; *link; link = &(*link)->next_running) {
        if (*link == spool) {
            *link = spool->next_running;
            return;
        }
    }
}
