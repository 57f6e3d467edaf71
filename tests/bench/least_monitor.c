/* The least that a monitor can do in a real program: a preload that reads the clock around the
 * outermost of the calls that may wait, and counts the others. cases.py lists them in calls.def. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "../../src/base/forwarding.h"
#include "batches.h"

__thread __attribute__((tls_model("initial-exec"))) volatile struct {
    unsigned long long calls, ticks, is_within;
} least_monitor;

#define WRAP(name, words, is_timed)                                \
    talp_word wrap_##name(TALP_PARAMETERS_##words) __asm__(#name); \
    talp_word wrap_##name(TALP_PARAMETERS_##words) {               \
        static void *next;                                         \
        if (!next)                                                 \
            next = dlsym(RTLD_NEXT, #name);                        \
        least_monitor.calls++;                                     \
        if (!(is_timed) || least_monitor.is_within)                \
            return TALP_FORWARD(next, words);                      \
        least_monitor.is_within = 1;                               \
        least_monitor.ticks -= cycles();                           \
        talp_word result = TALP_FORWARD(next, words);              \
        least_monitor.ticks += cycles();                           \
        least_monitor.is_within = 0;                               \
        return result;                                             \
    }

#if __has_include("calls.def")
#include "calls.def"
#endif
