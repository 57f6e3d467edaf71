#include "ompt/arrival.h"

#include <errno.h>
#include <stddef.h>

#include "src/base/objects.h"

const char talp_came_too_late[] =
    "libtalp was loaded too late to see the runtime; preload it, or use talp-run";

static bool came_by_dlopen;

/* Not under the guard, which would map a stack in every process that loads us. */
static bool is_global(void) {
    int saved_errno = errno;
    bool found = talp_library_is_global();
    errno = saved_errno;
    return found;
}

/* dlopen makes an object global only after its constructors have run. */
__attribute__((constructor)) static void note_arrival(void) {
    came_by_dlopen = !is_global();
}

bool talp_we_came_too_late(const talp_omp_object *runtime) {
    talp_omp_object self;
    return came_by_dlopen && talp_omp_object_at((const void *)note_arrival, &self) &&
           (runtime->position < self.position || !is_global());
}
