/* Stands in for libpapi.so. MOCK_VERSION is its version; MOCK_MULTIPLEXED and MOCK_NO_PRESETS
 * make it misbehave. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "injection.h"

enum { INVALID = -1, NO_EVENT = -7, CONFLICT = -8, KINDS = 3 };

static injected_counts *(*counts_of_thread)(void);
static _Thread_local int kinds[KINDS];
static _Thread_local int added;

int PAPI_library_init(int version) {
    const char *own = getenv("MOCK_VERSION");
    counts_of_thread = dlsym(RTLD_DEFAULT, "injected");
    return version == (own ? strtol(own, NULL, 16) : 0x06000000) ? version : INVALID;
}

int PAPI_create_eventset(int *set) {
    *set = added = 0;
    return 0;
}

int PAPI_add_named_event(int set, const char *name) {
    static const char *const presets[KINDS] = {"PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_L1_DCM"};
    static const char *const natives[KINDS] = {"perf::CYCLES", "perf::INSTRUCTIONS", ""};
    const char *const *names = getenv("MOCK_NO_PRESETS") ? natives : presets;
    int kind = 0;
    while (kind < KINDS && strcmp(name, names[kind]) != 0)
        kind++;
    for (int at = 0; at < added; at++)
        if (kinds[at] == kind)
            return CONFLICT;
    if (kind == KINDS)
        return NO_EVENT;
    kinds[added++] = kind;
    return set;
}

int PAPI_get_multiplex(int set) {
    return set || getenv("MOCK_MULTIPLEXED");
}

int PAPI_read(int set, long long *totals) {
    const injected_counts *counts = counts_of_thread();
    const long long by_kind[KINDS] = {counts->cycles, counts->instructions, counts->misses};
    for (int at = 0; at < added; at++)
        totals[at] = by_kind[kinds[at]];
    return set + counts->error;
}

const char *PAPI_strerror(int error) {
    return error == NO_EVENT ? "Event does not exist" : "Mock error";
}

#define SUCCEEDS(name) \
    int name(void) {   \
        return 0;      \
    }
SUCCEEDS(PAPI_thread_init)
SUCCEEDS(PAPI_unregister_thread)
SUCCEEDS(PAPI_assign_eventset_component)
SUCCEEDS(PAPI_start)
SUCCEEDS(PAPI_stop)
SUCCEEDS(PAPI_cleanup_eventset)
SUCCEEDS(PAPI_destroy_eventset)
