/* The ways to end a program that run no exit handlers. All may be called after vfork. */
#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/atomics.h"
#include "src/ending.h"
#include "src/salvage/signals.h"
#include "src/signals/libc.h"

/* Without us, a signal that another thread is saving for would have ended the process by now. */
static void before_exit(int status) {
    talp_signals_await_death();
    talp_ending_abrupt(status);
    talp_signals_await_death();
}

TALP_EXPORT void _exit(int status) {
    before_exit(status);
    talp_libc()->exit(status);
    __builtin_unreachable();
}

TALP_EXPORT void _Exit(int status) {
    before_exit(status);
    talp_libc()->exit(status);
    __builtin_unreachable();
}

TALP_EXPORT void quick_exit(int status) {
    before_exit(status);
    talp_libc()->quick_exit(status);
    __builtin_unreachable();
}

static void before_exec(const char *program, char *const *environment) {
    talp_signals_await_death();
    talp_ending_exec(program, environment);
    talp_signals_await_death();
}

static int after_exec(int result) {
    int error = errno;
    talp_ending_exec_failed();
    errno = error;
    return result;
}

static int run_execv(const char *path, char *const *arguments) {
    before_exec(path, environ);
    return after_exec(talp_libc()->execv(path, arguments));
}

static int run_execvp(const char *file, char *const *arguments) {
    before_exec(file, environ);
    return after_exec(talp_libc()->execvp(file, arguments));
}

static int run_execve(const char *path, char *const *arguments, char *const *environment) {
    before_exec(path, environment);
    return after_exec(talp_libc()->execve(path, arguments, environment));
}

TALP_EXPORT int execv(const char *path, char *const arguments[]) {
    return run_execv(path, arguments);
}

TALP_EXPORT int execvp(const char *file, char *const arguments[]) {
    return run_execvp(file, arguments);
}

TALP_EXPORT int execve(const char *path, char *const arguments[], char *const environment[]) {
    return run_execve(path, arguments, environment);
}

TALP_EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[]) {
    before_exec(file, environment);
    return after_exec(talp_libc()->execvpe(file, arguments, environment));
}

TALP_EXPORT int fexecve(int file, char *const arguments[], char *const environment[]) {
    before_exec("", environment);
    return after_exec(talp_libc()->fexecve(file, arguments, environment));
}

/* Older headers lack it. */
TALP_EXPORT int talp_wrap_execveat(int folder, const char *path, char *const *arguments,
                                   char *const *environment, int flags) __asm__("execveat");

int talp_wrap_execveat(int folder, const char *path, char *const *arguments,
                       char *const *environment, int flags) {
    if (!talp_libc()->execveat) {
        errno = ENOSYS;
        return -1;
    }
    before_exec(path, environment);
    return after_exec(talp_libc()->execveat(folder, path, arguments, environment, flags));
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

    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t at = 1; at <= count; at++)
        arguments[at] = va_arg(rest, char *);
    if (function == EXECLE)
        return run_execve(program, arguments, va_arg(rest, char **));
    return (function == EXECLP ? run_execvp : run_execv)(program, arguments);
}

#define LIST_WRAPPER(name, function)                                    \
    TALP_EXPORT int name(const char *program, const char *first, ...) { \
        va_list rest;                                                   \
        va_start(rest, first);                                          \
        int result = run_list(function, program, first, rest);          \
        va_end(rest);                                                   \
        return result;                                                  \
    }

LIST_WRAPPER(execl, EXECL)
LIST_WRAPPER(execlp, EXECLP)
LIST_WRAPPER(execle, EXECLE)
