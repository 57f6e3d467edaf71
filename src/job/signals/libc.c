#include "src/job/signals/libc.h"

#include <stdbool.h>

#include "src/base/atomics.h"
#include "src/base/exports.h"

static talp_libc_functions functions;
static _Atomic bool are_found;

/* The constructors of other libraries may call the wrappers before this one has run. It avoids
 * dlsym, which allocates: an allocator may set a handler while it starts. */
__attribute__((constructor)) static void find_functions(void) {
    if (TALP_ACQUIRE(are_found))
        return;
    functions = (talp_libc_functions){
        .sigaction = talp_next_export("sigaction"),
        .signal = talp_next_export("signal"),
        .sysv_signal = talp_next_export("__sysv_signal"),
        .sigset = talp_next_export("sigset"),
        .sigaltstack = talp_next_export("sigaltstack"),
        .exit = talp_next_export("_exit"),
        .quick_exit = talp_next_export("quick_exit"),
        .execv = talp_next_export("execv"),
        .execvp = talp_next_export("execvp"),
        .execve = talp_next_export("execve"),
        .execvpe = talp_next_export("execvpe"),
        .fexecve = talp_next_export("fexecve"),
        .execveat = talp_next_export("execveat"),
        .daemon = talp_next_export("daemon"),
        .dlclose = talp_next_export("dlclose"),
        .unshare = talp_next_export("unshare"),
        .setns = talp_next_export("setns"),
        .capset = talp_next_export("capset"),
        .sigaction_before_us = talp_export_before_us("sigaction"),
    };
    TALP_RELEASE(are_found, true);
}

const talp_libc_functions *talp_libc(void) {
    find_functions();
    return &functions;
}
