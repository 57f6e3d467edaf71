/* A preloaded tool that counts the program's writes, as Darshan does. With CHANGES_STREAMS it takes
 * the entry for reading in the table of glibc's streams. With COUNTS_QUESTIONS it counts the
 * system calls by which talp learns what a descriptor or a path stands for. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static long written;

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    ssize_t (*next)(int, const void *, size_t, off_t) = dlsym(RTLD_NEXT, "pwrite");
    struct stat status;
    ssize_t result = fstat(fd, &status) == 0 ? next(fd, buf, n, offset) : -1;
    written += result;
    return result;
}

__attribute__((destructor)) static void report(void) {
    if (written)
        fprintf(stderr, "the other tool saw %ld bytes\n", written);
}

#ifdef COUNTS_QUESTIONS
_Atomic long questions;

long count(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");

long count(long number, long a, long b, long c, long d, long e, long f) {
    static long (*_Atomic next)(long, ...);
    if (!next)
        next = dlsym(RTLD_NEXT, "syscall");
    questions += number == SYS_readlinkat || number == SYS_ioctl || number == SYS_fcntl ||
                 number == SYS_fstat || number == SYS_getcwd;
    return next(number, a, b, c, d, e, f);
}

__attribute__((destructor)) static void report_questions(void) {
    fprintf(stderr, "questions: %ld\n", questions);
}
#endif

#ifdef CHANGES_STREAMS
static ssize_t read_stream(FILE *stream, void *buffer, ssize_t size) {
    return read(fileno(stream), buffer, (size_t)size);
}

__attribute__((constructor)) static void change_streams(void) {
    void **entry = (void **)dlsym(RTLD_DEFAULT, "_IO_file_jumps") + 14;
    uintptr_t size = (uintptr_t)getpagesize();
    mprotect((void *)((uintptr_t)entry / size * size), size, PROT_READ | PROT_WRITE);
    *entry = (void *)read_stream;
}
#endif
