/* The calls of dlb.h. */
#include "dlb.h"

#include <dlfcn.h>

#include "src/api/common.h"

bool talp_api_caller_is_older(void) {
    int (*their_version)(int *, int *, int *) = dlsym(RTLD_NEXT, "DLB_GetVersion");
    int major = 0;
    int minor = 0;
    int patch = 0;
    if (their_version)
        their_version(&major, &minor, &patch);
    else if (!dlsym(RTLD_NEXT, "DLB_Init"))
        return false;
    return (major << 16 | minor << 8) < DLB_VERSION;
}

TALP_EXPORT int DLB_Init(int ncpus, const_dlb_cpu_set_t mask, const char *dlb_args) {
    (void)ncpus;
    (void)mask;
    return talp_monitor_init(dlb_args);
}

TALP_EXPORT int DLB_Finalize(void) {
    return talp_monitor_finalize() ? DLB_SUCCESS : DLB_NOUPDT;
}

TALP_EXPORT int DLB_GetVersion(int *major, int *minor, int *patch) {
    if (major)
        *major = DLB_VERSION >> 16;
    if (minor)
        *minor = DLB_VERSION >> 8 & 0xFF;
    if (patch)
        *patch = DLB_VERSION & 0xFF;
    return DLB_SUCCESS;
}

TALP_EXPORT int DLB_SetObserverRole(bool thread_is_observer) {
    talp_thread_set_observer(thread_is_observer);
    return DLB_SUCCESS;
}

TALP_EXPORT const char *DLB_Strerror(int errnum) {
#define CODE(name, number, text) \
    case name:                   \
        return #name " (" #number "): " text
    switch (errnum) {
        CODE(DLB_NOUPDT, 2, "there was nothing to do");
        CODE(DLB_NOTED, 1, "the request was noted for later");
        CODE(DLB_SUCCESS, 0, "done");
        CODE(DLB_ERR_UNKNOWN, -1, "the call failed");
        CODE(DLB_ERR_NOINIT, -2, "not initialised");
        CODE(DLB_ERR_INIT, -3, "initialised already");
        CODE(DLB_ERR_DISBLD, -4, "disabled");
        CODE(DLB_ERR_NOSHMEM, -5, "no process runs with --talp-external-profiler");
        CODE(DLB_ERR_NOPROC, -6, "no such monitored process");
        CODE(DLB_ERR_PDIRTY, -7, "the process has a change pending");
        CODE(DLB_ERR_PERM, -8, "not allowed, as for an observer thread");
        CODE(DLB_ERR_TIMEOUT, -9, "timed out");
        CODE(DLB_ERR_NOCBK, -10, "no such callback");
        CODE(DLB_ERR_NOENT, -11, "no such region");
        CODE(DLB_ERR_NOCOMP, -12, "not possible in this configuration");
        CODE(DLB_ERR_REQST, -13, "too many requests");
        CODE(DLB_ERR_NOMEM, -14, "out of memory, or past a limit");
        CODE(DLB_ERR_NOPOL, -15, "no such policy");
        CODE(DLB_ERR_NOTALP, -16, "monitoring is off; set DLB_ARGS=--talp");
        CODE(DLB_ERR_NOLEWI, -17, "talp does no load balancing");
    default:
        return "not a code of DLB's";
    }
#undef CODE
}
