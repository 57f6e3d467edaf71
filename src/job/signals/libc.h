/* The C library's functions that libtalp stands in for. */
#ifndef TALP_SIGNALS_LIBC_H
#define TALP_SIGNALS_LIBC_H

#include <signal.h>
#include <stddef.h>

typedef int talp_sigaction_function(int number, const struct sigaction *action,
                                    struct sigaction *old);

/* The definitions after ours: the C library's, or another tool's wrappers. */
typedef struct {
    talp_sigaction_function *sigaction;
    sighandler_t (*signal)(int number, sighandler_t handler);
    sighandler_t (*sysv_signal)(int number, sighandler_t handler);
    sighandler_t (*sigset)(int number, sighandler_t handler);
    int (*sigaltstack)(const stack_t *stack, stack_t *old);
    void (*exit)(int status);
    void (*quick_exit)(int status);
    int (*execv)(const char *path, char *const *arguments);
    int (*execvp)(const char *file, char *const *arguments);
    int (*execve)(const char *path, char *const *arguments, char *const *environment);
    int (*execvpe)(const char *file, char *const *arguments, char *const *environment);
    int (*fexecve)(int file, char *const *arguments, char *const *environment);
    /* NULL before glibc 2.34. */
    int (*execveat)(int folder, const char *path, char *const *arguments, char *const *environment,
                    int flags);
    int (*daemon)(int keeps_directory, int keeps_streams);
    int (*dlclose)(void *handle);
    int (*unshare)(int flags);
    int (*setns)(int file, int kind);
    int (*capset)(void *header, const void *data);

    /* The definition that the application calls, or NULL if that is ours. */
    talp_sigaction_function *sigaction_before_us;
} talp_libc_functions;

/* Safe in a signal handler and after vfork, once our constructors have run. */
const talp_libc_functions *talp_libc(void);

#endif
