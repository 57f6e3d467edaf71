#include "src/sources/counters/perf_files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/base/bindings.h"
#include "src/base/own_descriptor.h"

static TALP_THREAD_LOCAL talp_perf_files *own;

void talp_perf_files_track(talp_perf_files *files) {
    if (files)
        *files = (talp_perf_files){0};
    own = files;
}

bool talp_perf_files_have_room(void) {
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    int found = 0;
    for (rlim_t next = 0; found < TALP_MAX_PERF_FILES && next < limit.rlim_cur / 4 * 3; next++)
        found += fcntl((int)next, F_GETFD) < 0;
    return found == TALP_MAX_PERF_FILES;
}

/* Negative for PAPI's other files, which it closes at once. */
static int index_of(int file) {
    int at = own ? own->count - 1 : -1;
    while (at >= 0 && own->open[at].number != file)
        at--;
    return at;
}

/* Any other kind of file refuses this request, and is not changed by it. */
static uint64_t event_id_of(int file) {
    uint64_t id = 0;
    return ioctl(file, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

static bool is_lost(int file) {
    int at = index_of(file);
    if (at < 0 || event_id_of(file) == own->open[at].event_id)
        return false;
    own->was_closed = true;
    return true;
}

static int adopt(int file) {
    if (own->count == TALP_MAX_PERF_FILES) {
        close(file);
        errno = EMFILE;
        return -1;
    }
    file = talp_descriptor_move_up(file);
    /* It would outlive an exec, and go on taking up one of the CPU's few counters. */
    fcntl(file, F_SETFD, FD_CLOEXEC);
    own->open[own->count].number = file;
    own->open[own->count++].event_id = event_id_of(file);
    return file;
}

static long papi_syscall(long number, ...) {
    long words[5];
    va_list arguments;
    va_start(arguments, number);
    /* No call of PAPI's has a sixth, which would be read from the stack. */
    for (int at = 0; at < 5; at++)
        words[at] = va_arg(arguments, long);
    va_end(arguments);
    long result = syscall(number, words[0], words[1], words[2], words[3], words[4]);
    return number == SYS_perf_event_open && result >= 0 && own ? adopt((int)result) : result;
}

static ssize_t papi_read(int file, void *bytes, size_t size) {
    if (!is_lost(file))
        return read(file, bytes, size);
    errno = EBADF;
    return -1;
}

/* These two succeed for a lost descriptor, so that PAPI goes on to free the rest of the set. */
static int papi_ioctl(int file, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    return is_lost(file) ? 0 : ioctl(file, request, argument);
}

static int papi_close(int file) {
    int result = is_lost(file) ? 0 : close(file);
    int at = index_of(file);
    if (at >= 0)
        own->open[at] = own->open[--own->count];
    return result;
}

bool talp_perf_files_intercept(const void *in_papi) {
    return talp_object_rebind(in_papi, "syscall", (void *)papi_syscall) &&
           talp_object_rebind(in_papi, "read", (void *)papi_read) &&
           talp_object_rebind(in_papi, "__read_chk", (void *)papi_read) &&
           talp_object_rebind(in_papi, "ioctl", (void *)papi_ioctl) &&
           talp_object_rebind(in_papi, "close", (void *)papi_close);
}
