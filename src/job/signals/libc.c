#include "src/job/signals/libc.h"

#include <stdbool.h>

#include "src/base/atomics.h"
#include "src/base/exports.h"

static talp_libc_functions functions;
static _Atomic bool are_found;

/* Not dlsym, which allocates: an allocator may set a handler while it starts. */
static void *next(const char *name) {
    talp_exports found = talp_find_exports(name, NULL);
    return found.after_us ? found.after_us : found.before_us;
}

/* The constructors of other libraries may call the wrappers before this one has run. */
__attribute__((constructor)) static void find_functions(void) {
    if (TALP_ACQUIRE(are_found))
        return;
    functions = (talp_libc_functions){
        .sigaction = next("sigaction"),
        .signal = next("signal"),
        .sysv_signal = next("__sysv_signal"),
        .sigset = next("sigset"),
        .sigaltstack = next("sigaltstack"),
        .exit = next("_exit"),
        .quick_exit = next("quick_exit"),
        .execv = next("execv"),
        .execvp = next("execvp"),
        .execve = next("execve"),
        .execvpe = next("execvpe"),
        .fexecve = next("fexecve"),
        .execveat = next("execveat"),
        .sigaction_before_us = talp_find_exports("sigaction", NULL).before_us,
    };
    TALP_RELEASE(are_found, true);
}

const talp_libc_functions *talp_libc(void) {
    find_functions();
    return &functions;
}
