#include "ompt/arrival.h"

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

const char talp_came_too_late[] =
    "libtalp was loaded too late to see the runtime; preload it, or use talp-run";

static bool came_by_dlopen;

/* Not RTLD_DEFAULT, which also searches the caller's own scope. */
static bool is_global(void) {
    int saved_errno = errno;
    bool found = dlsym(dlopen(NULL, RTLD_LAZY), "talp_region_begin") != NULL;
    if (!found)
        dlerror();
    errno = saved_errno;
    return found;
}

/* dlopen makes an object global only after its constructors have run. */
__attribute__((constructor)) static void note_arrival(void) {
    came_by_dlopen = !is_global();
}

bool talp_we_came_too_late(const talp_object *runtime) {
    talp_object self;
    return came_by_dlopen && talp_object_at((const void *)note_arrival, &self) &&
           (runtime->position < self.position || !is_global());
}
