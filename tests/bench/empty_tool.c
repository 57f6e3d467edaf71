/* What any OpenMP tool costs. Built with clang, it has empty callbacks for talp's OMPT events.
 * Built with GCC, it forwards the calls that openmp.c makes to libgomp. */
#ifdef __clang__
#include <omp-tools.h>

static void nothing(void) {}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool) {
    static const ompt_callbacks_t events[] = {
        ompt_callback_parallel_begin,   ompt_callback_parallel_end,  ompt_callback_implicit_task,
        ompt_callback_sync_region_wait, ompt_callback_task_create,   ompt_callback_task_schedule,
        ompt_callback_mutex_acquire,    ompt_callback_mutex_acquired};
    (void)device, (void)tool;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    for (unsigned at = 0; at < sizeof events / sizeof *events; at++)
        set(events[at], nothing);
    return 1;
}

static void finalize(ompt_data_t *tool) {
    (void)tool;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
    (void)version, (void)runtime;
    return &tool;
}

#else
#define _GNU_SOURCE
#include <dlfcn.h>

#include "src/base/forwarding.h"

#define FORWARD(name, count)                                     \
    static void *next_##name;                                    \
    __attribute__((constructor)) static void find_##name(void) { \
        next_##name = dlsym(RTLD_NEXT, #name);                   \
    }                                                            \
    talp_word name(TALP_PARAMETERS_##count) {                    \
        return TALP_FORWARD(next_##name, count);                 \
    }

FORWARD(GOMP_parallel, 4)
FORWARD(GOMP_parallel_loop_dynamic, 8)
FORWARD(GOMP_barrier, 0)
FORWARD(GOMP_task, 10)
FORWARD(GOMP_loop_dynamic_start, 6)
FORWARD(GOMP_loop_dynamic_next, 2)
#endif
