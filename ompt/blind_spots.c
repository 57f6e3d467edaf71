/* Finds the runtimes that neither back end can see, so that their threads are reported as
 * unmeasured and never as perfectly efficient. */
#include <dlfcn.h>

#include "ompt/objects.h"
#include "ompt/tool.h"
#include "src/capture.h"
#include "src/component.h"

/* Not by dlopen, which at exit would run the runtime's constructors a second time. */
static bool offers_ompt(const talp_object *runtime) {
    return talp_object_contains(runtime->position, "ompt_start_tool");
}

static bool we_come_first(void) {
    talp_object first;
    talp_object self;
    return talp_object_at(dlvsym(RTLD_DEFAULT, "GOMP_parallel", "GOMP_4.0"), &first) &&
           talp_object_at((const void *)we_come_first, &self) &&
           (first.kind == TALP_LLVM_RUNTIME ||
            (first.kind == TALP_NO_RUNTIME && first.position <= self.position));
}

static const char *obstacle(const talp_object *runtime) {
    if (runtime->kind == TALP_OTHER_RUNTIME)
        return talp_ompt_is_attached() ? NULL
                                       : "the program's OpenMP runtime is neither libgomp nor one "
                                         "that reports through OMPT";
    if (offers_ompt(runtime))
        return talp_ompt_obstacle();
    if (runtime->kind == TALP_LLVM_RUNTIME)
        return "the program's libomp was built without OMPT; preload one that has it";
    return we_come_first() ? NULL
                           : "libgomp was loaded ahead of libtalp; preload libtalp or use talp-run";
}

static void check_runtimes(void) {
    talp_object runtime = {.position = -1};
    while (talp_next_runtime_object(runtime.position, &runtime)) {
        const char *reason = obstacle(&runtime);
        if (reason)
            talp_set_unmeasured(TALP_SOURCE_OPENMP, reason);
    }
}

static void check_program(void) {
    talp_object runtime;
    /* How libgomp begins its messages. */
    if (!talp_next_runtime_object(-1, &runtime) && talp_object_contains(0, "\nlibgomp: "))
        talp_set_unmeasured(TALP_SOURCE_OPENMP,
                            "libgomp is linked into the program; link it as a shared library");
}

TALP_COMPONENT(blind_spots) = {
    .start = check_program, .mpi_begin = check_runtimes, .close = check_runtimes};
