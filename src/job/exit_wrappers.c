/* The ways to end a program that run no exit handlers. All may be called after vfork. */
#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/atomics.h"
#include "src/job/ending.h"
#include "src/job/signals/libc.h"

TALP_EXPORT void _exit(int status) {
    talp_ending_abrupt(status);
    talp_libc()->exit(status);
    __builtin_unreachable();
}

TALP_EXPORT void _Exit(int status) {
    talp_ending_abrupt(status);
    talp_libc()->exit(status);
    __builtin_unreachable();
}

TALP_EXPORT void quick_exit(int status) {
    talp_ending_abrupt(status);
    talp_libc()->quick_exit(status);
    __builtin_unreachable();
}

/* The C library ends the parent by its own _exit. */
TALP_EXPORT int daemon(int nochdir, int noclose) {
    talp_ending_abrupt(0);
    return talp_libc()->daemon(nochdir, noclose);
}

static int after_exec(int result) {
    talp_ending_exec_failed();
    return result;
}

static int run_execv(const char *path, char *const *argv) {
    talp_ending_exec(path, environ);
    return after_exec(talp_libc()->execv(path, argv));
}

static int run_execvp(const char *file, char *const *argv) {
    talp_ending_exec(file, environ);
    return after_exec(talp_libc()->execvp(file, argv));
}

static int run_execve(const char *path, char *const *argv, char *const *envp) {
    talp_ending_exec(path, envp);
    return after_exec(talp_libc()->execve(path, argv, envp));
}

TALP_EXPORT int execv(const char *path, char *const argv[]) {
    return run_execv(path, argv);
}

TALP_EXPORT int execvp(const char *file, char *const argv[]) {
    return run_execvp(file, argv);
}

TALP_EXPORT int execve(const char *path, char *const argv[], char *const envp[]) {
    return run_execve(path, argv, envp);
}

TALP_EXPORT int execvpe(const char *file, char *const argv[], char *const envp[]) {
    talp_ending_exec(file, envp);
    return after_exec(talp_libc()->execvpe(file, argv, envp));
}

TALP_EXPORT int fexecve(int fd, char *const argv[], char *const envp[]) {
    talp_ending_exec("", envp);
    return after_exec(talp_libc()->fexecve(fd, argv, envp));
}

/* Older headers lack it. */
TALP_EXPORT int talp_wrap_execveat(int folder, const char *path, char *const *argv,
                                   char *const *envp, int flags) __asm__("execveat");

int talp_wrap_execveat(int folder, const char *path, char *const *argv, char *const *envp,
                       int flags) {
    if (!talp_libc()->execveat) {
        errno = ENOSYS;
        return -1;
    }
    talp_ending_exec(path, envp);
    return after_exec(talp_libc()->execveat(folder, path, argv, envp, flags));
}

typedef enum { EXECL, EXECLP, EXECLE } list_function;

/* The array goes on the stack, as in the C library: a child of vfork may not allocate. */
static int run_list(list_function function, const char *program, const char *first, va_list rest) {
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    while (va_arg(counted, char *))
        count++;
    va_end(counted);

    char **argv = alloca((count + 1) * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t at = 1; at <= count; at++)
        argv[at] = va_arg(rest, char *);
    if (function == EXECLE)
        return run_execve(program, argv, va_arg(rest, char **));
    return (function == EXECLP ? run_execvp : run_execv)(program, argv);
}

#define LIST_WRAPPER(name, function, program)                           \
    TALP_EXPORT int name(const char *(program), const char *arg, ...) { \
        va_list rest;                                                   \
        va_start(rest, arg);                                            \
        int result = run_list(function, program, arg, rest);            \
        va_end(rest);                                                   \
        return result;                                                  \
    }

LIST_WRAPPER(execl, EXECL, path)
LIST_WRAPPER(execlp, EXECLP, file)
LIST_WRAPPER(execle, EXECLE, path)
