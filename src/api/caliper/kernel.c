#include "src/api/caliper/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/base/guard.h"
#include "src/base/log.h"

enum { KIB = 1024 };

static int64_t number_after(const char *text, const char *label) {
    const char *at = strstr(text, label);
    if (!at)
        return -1;
    at += strlen(label);
    while (*at == ' ' || *at == '\t')
        at++;
    int64_t number = 0;
    for (; *at >= '0' && *at <= '9'; at++)
        number = number * 10 + (*at - '0');
    return number;
}

static void warn_of(const char *path, int error) {
    talp_warn_job("cannot read %s, so what it counts is not reported: %s", path,
                  error ? strerror(error) : "it lacks the figure");
}

/* Reads two numbers of a file in /proc. Returns its size, or 0. */
static int64_t read_pair(talp_cali_proc_text **room, const char *path, const char *const labels[2],
                         int64_t numbers[2]) {
    numbers[0] = numbers[1] = -1;
    if (!*room && !(*room = TALP_GUARDED(malloc, sizeof **room))) {
        TALP_GUARDED(warn_of, path, ENOMEM);
        return 0;
    }
    char *text = (*room)->bytes;
    int saved_errno = errno;
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long size = file < 0 ? -1 : syscall(SYS_read, file, text, sizeof **room - 1);
    int error = size < 0 ? errno : 0;
    if (file >= 0)
        syscall(SYS_close, file);
    errno = saved_errno;
    text[size > 0 ? size : 0] = '\0';
    numbers[0] = number_after(text, labels[0]);
    numbers[1] = number_after(text, labels[1]);
    if (numbers[0] >= 0 && numbers[1] >= 0)
        return size;
    TALP_GUARDED(warn_of, path, error);
    return 0;
}

int64_t talp_cali_thread_io(talp_cali_proc_text **room, talp_cali_io *io) {
    int64_t bytes[2];
    int64_t size =
        read_pair(room, "/proc/thread-self/io", (const char *[]){"rchar:", "wchar:"}, bytes);
    *io = (talp_cali_io){bytes[0], bytes[1]};
    return size;
}

int64_t talp_cali_process_memory(talp_cali_proc_text **room, talp_cali_memory *memory) {
    int64_t kib[2];
    /* Not getrusage, whose peak includes that of the process that started this one. */
    int64_t size =
        read_pair(room, "/proc/thread-self/status", (const char *[]){"\nVmRSS:", "\nVmHWM:"}, kib);
    *memory = (talp_cali_memory){kib[0] * KIB, kib[1] * KIB};
    return size;
}
