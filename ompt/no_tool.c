/* In place of tool.c, for a build that found no omp-tools.h. */
#include "ompt/tool.h"

bool talp_ompt_is_attached(void) {
    return false;
}

const char *talp_ompt_obstacle(const talp_omp_object *runtime) {
    (void)runtime;
    return "this talp was built without omp-tools.h; install libomp-dev and clang, and rebuild it";
}
