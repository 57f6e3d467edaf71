/* Stands for a kernel without schedstat: no file of that name opens in this program. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "talp.h"

int open64(const char *path, int flags, unsigned mode) {
    errno = ENOENT;
    return strstr(path, "/schedstat") ? -1 : (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int main(void) {
    return talp_region_begin("region") || talp_region_end("region");
}
