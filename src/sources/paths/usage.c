#include "src/sources/paths/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/log.h"
#include "src/core/component.h"
#include "src/core/listener.h"
#include "src/core/stack.h"
#include "src/core/state.h"
#include "src/core/tally_scope.h"

/* A file of /proc, and the two numbers that we take from it. */
typedef struct {
    const char *path;
    const char *labels[2];
    size_t label_length; /* of both */
    _Atomic int users;
    _Atomic bool was_read;
    _Atomic bool has_failed;
} proc_file;

/* Not getrusage, whose peak includes that of the process that started this one. */
static proc_file files[TALP_USAGE_KINDS] = {
    [TALP_USAGE_IO] = {"/proc/thread-self/io", {"rchar:", "wchar:"}, .label_length = 6},
    [TALP_USAGE_MEMORY] = {
        "/proc/thread-self/status", {"\nVmRSS:", "\nVmHWM:"}, .label_length = 7}};

enum { KIB = 1024, TEXT_SIZE = 8 * KIB };

/* The calling thread's last readings, in bytes. */
static TALP_THREAD_LOCAL struct {
    int64_t epoch;
    int64_t read;
    int64_t written;
    int64_t resident;
    int64_t peak;
    char *text; /* too large for the application's stack */
} last;

/* Rises after each gap in measuring, so that no difference is taken across the gap. */
static _Atomic int64_t epoch = 1;

static bool is_requested(talp_usage_kind kind) {
    return TALP_ACQUIRE(files[kind].users);
}

static bool is_any_requested(void) {
    return is_requested(TALP_USAGE_IO) || is_requested(TALP_USAGE_MEMORY);
}

static int64_t number_after(const char *text, const char *label, size_t length) {
    const char *at = strstr(text, label);
    if (!at)
        return -1;
    at += length;
    while (*at == ' ' || *at == '\t')
        at++;
    int64_t number = 0;
    for (; *at >= '0' && *at <= '9'; at++)
        number = number * 10 + (*at - '0');
    return number;
}

static void give_up(proc_file *file, int error) {
    TALP_STORE(file->has_failed, true);
    talp_warn_job("cannot read %s, so what it counts is not reported: %s", file->path,
                  error ? strerror(error) : "it lacks the figure");
}

/* Returns the file's size, which the kernel counts as read by this thread; 0 on failure. This runs
 * unguarded, hence the raw system calls: they are no cancellation points. */
static int64_t read_numbers(proc_file *file, int64_t numbers[2]) {
    if (TALP_LOAD(file->has_failed))
        return 0;
    if (!last.text && !(last.text = TALP_GUARDED(malloc, TEXT_SIZE))) {
        TALP_GUARDED(give_up, file, ENOMEM);
        return 0;
    }
    int saved_errno = errno;
    long fd = syscall(SYS_openat, AT_FDCWD, file->path, O_RDONLY | O_CLOEXEC);
    long size = fd < 0 ? -1 : syscall(SYS_read, fd, last.text, TEXT_SIZE - 1);
    int error = size < 0 ? errno : 0;
    if (fd >= 0)
        syscall(SYS_close, fd);
    errno = saved_errno;
    last.text[size > 0 ? size : 0] = '\0';
    numbers[0] = number_after(last.text, file->labels[0], file->label_length);
    numbers[1] = number_after(last.text, file->labels[1], file->label_length);
    if (numbers[0] < 0 || numbers[1] < 0) {
        TALP_GUARDED(give_up, file, error);
        return 0;
    }
    if (!TALP_LOAD(file->was_read))
        TALP_STORE(file->was_read, true);
    return size;
}

/* What the thread has read and written since its last reading. */
static talp_io_bytes read_io(void) {
    int64_t now[2];
    int64_t size = read_numbers(&files[TALP_USAGE_IO], now);
    if (!size)
        return (talp_io_bytes){0};
    talp_io_bytes moved = {now[0] - last.read, now[1] - last.written};
    last.read = now[0] + size;
    last.written = now[1];
    return moved;
}

/* The most that is known to have been resident since the thread's last reading. */
static int64_t read_memory(bool has_reading) {
    int64_t kib[2];
    int64_t size = read_numbers(&files[TALP_USAGE_MEMORY], kib);
    if (!size)
        return 0;
    int64_t most = kib[0] * KIB;
    if (has_reading && kib[1] * KIB > last.peak)
        most = kib[1] * KIB;
    else if (has_reading && last.resident > most)
        most = last.resident;
    last.read += size;
    last.resident = kib[0] * KIB;
    last.peak = kib[1] * KIB;
    return most;
}

/* NULL, counted as a drop, without memory. */
static talp_usage *usage_of(talp_thread *thread, const talp_path *path) {
    talp_path_tally *node = talp_scope_path_tally(thread->scope, path->region, path->parent);
    if (node && !TALP_LOAD(node->usage)) {
        TALP_RELEASE(node->usage, TALP_GUARDED(calloc, 1, sizeof(talp_usage)));
        if (!TALP_LOAD(node->usage))
            talp_drop(TALP_DROP_MEMORY);
    }
    return node ? TALP_LOAD(node->usage) : NULL;
}

static void raise_peaks(talp_thread *thread, const talp_path *path, int64_t bytes) {
    for (; path; path = path->parent) {
        talp_usage *usage = usage_of(thread, path);
        if (!usage || TALP_LOAD(usage->recent_peak) >= bytes)
            return;
        TALP_STORE(usage->recent_peak, bytes);
        if (bytes > TALP_LOAD(usage->peak))
            TALP_STORE(usage->peak, bytes);
    }
}

static __attribute__((noinline)) void read_and_charge(talp_thread *thread, const talp_path *path) {
    bool has_reading = last.epoch == TALP_LOAD(epoch);
    last.epoch = TALP_LOAD(epoch);
    talp_io_bytes moved = is_requested(TALP_USAGE_IO) ? read_io() : (talp_io_bytes){0};
    int64_t most = is_requested(TALP_USAGE_MEMORY) ? read_memory(has_reading) : 0;
    if (!TALP_LOAD(talp_clock.running))
        return;
    if (most)
        raise_peaks(thread, path, most);
    if (!has_reading || !(moved.read || moved.written))
        return;
    talp_usage *usage = usage_of(thread, path);
    if (usage) {
        TALP_ADD(usage->read, moved.read);
        TALP_ADD(usage->written, moved.written);
    }
    TALP_NOTIFY(io, thread, path, moved);
}

static void charge(talp_thread *thread, const talp_path *path) {
    if (is_any_requested())
        read_and_charge(thread, path);
}

static void charge_parent(talp_thread *thread, const talp_path *path, bool resumed) {
    (void)resumed;
    charge(thread, path->parent);
}

/* OpenMP's workers may do I/O without ever entering a region of their own. */
static void end_work(talp_thread *thread) {
    if (TALP_LOAD(thread->root) && is_requested(TALP_USAGE_IO))
        read_and_charge(thread, talp_stack_path(thread));
}

static void begin_work(talp_thread *thread) {
    if (last.epoch != TALP_LOAD(epoch))
        end_work(thread);
}

static void end_thread(talp_thread *thread) {
    charge(thread, talp_stack_path(thread));
    free(last.text);
    last.text = NULL;
}

void talp_usage_request(talp_usage_kind kind, int change) {
    static talp_listener listener = {.region_begin = charge_parent,
                                     .region_end = charge,
                                     .runtime_enter = end_work,
                                     .runtime_leave = begin_work};
    if (!is_requested(kind))
        atomic_fetch_add(&epoch, 1);
    atomic_fetch_add(&files[kind].users, change);
    talp_listen(&listener);
}

bool talp_usage_is_measured(talp_usage_kind kind) {
    return TALP_LOAD(files[kind].was_read) && !TALP_LOAD(files[kind].has_failed);
}

void talp_usage_update(void) {
    talp_thread *thread =
        TALP_LOAD(talp_state) == TALP_ON && is_any_requested() ? talp_thread_get() : NULL;
    if (thread)
        read_and_charge(thread, talp_stack_path(thread));
}

void talp_usage_discard_io(void) {
    if (last.text && talp_usage_is_measured(TALP_USAGE_IO))
        read_io();
}

void talp_usage_exclude(int64_t read, int64_t written) {
    last.read += read;
    last.written += written;
}

/* What a thread does while measuring is paused counts nowhere. */
static void clock_toggles(bool running) {
    if (running)
        atomic_fetch_add(&epoch, 1);
    talp_usage_update();
}

TALP_COMPONENT(usage_component) = {.clock_toggles = clock_toggles, .thread_end = end_thread};
