/* Stands in for dlclose, so that no event has to ask the loader whether an object is gone. */
#include <dlfcn.h>
#include <link.h>

#include "src/base/exports.h"
#include "src/base/guard.h"
#include "src/base/objects.h"
#include "src/core/component.h"
#include "src/core/state.h"

/* In glibc a handle is the object's link map. */
static void announce(const struct link_map *object) {
    TALP_CALL_COMPONENTS(before_unload, object->l_ld);
}

TALP_EXPORT int dlclose(void *handle) {
    int (*next)(void *) = talp_next_export("dlclose");
    if (!talp_is_guarded() && (talp_monitor_is_asleep() || TALP_LOAD(talp_state) == TALP_ON))
        TALP_GUARDED(announce, handle);
    int result = next(handle);
    talp_notice_unloads();
    return result;
}
