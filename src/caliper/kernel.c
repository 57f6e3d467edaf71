#include "src/caliper/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/log.h"

enum { KIB = 1024 };

static int64_t number_after(const char *text, const char *label) {
    const char *found = strstr(text, label);
    return found ? strtoll(found + strlen(label), NULL, 10) : -1;
}

/* Reads two numbers of a file in /proc. Returns its size, or 0. */
static int64_t read_pair(const char *path, const char *const labels[2], int64_t numbers[2]) {
    int saved_errno = errno;
    char text[8192];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? -1 : read(file, text, sizeof text - 1);
    const char *cause = size < 0 ? strerror(errno) : "it lacks the figure";
    text[size > 0 ? size : 0] = '\0';
    numbers[0] = number_after(text, labels[0]);
    numbers[1] = number_after(text, labels[1]);
    if (file >= 0)
        close(file);
    if (numbers[0] < 0 || numbers[1] < 0) {
        talp_warn_job("cannot read %s, so what it counts is not reported: %s", path, cause);
        size = 0;
    }
    errno = saved_errno;
    return size;
}

int64_t talp_cali_thread_io(talp_cali_io *io) {
    int64_t bytes[2];
    int64_t size = read_pair("/proc/thread-self/io", (const char *[]){"rchar:", "wchar:"}, bytes);
    *io = (talp_cali_io){bytes[0], bytes[1]};
    return size;
}

int64_t talp_cali_process_memory(talp_cali_memory *memory) {
    int64_t kib[2];
    /* Not getrusage, whose peak includes that of the process that started this one. */
    int64_t size =
        read_pair("/proc/thread-self/status", (const char *[]){"\nVmRSS:", "\nVmHWM:"}, kib);
    *memory = (talp_cali_memory){kib[0] * KIB, kib[1] * KIB};
    return size;
}
