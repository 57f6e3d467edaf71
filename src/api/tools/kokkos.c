/* Kokkos's tools interface: it looks these functions up in the library that KOKKOS_TOOLS_LIBS
 * names. */
#include <dlfcn.h>
#include <stdlib.h>

#include "src/api/entries.h"
#include "src/api/tools/nesting.h"
#include "src/api/tools/token.h"
#include "src/core/component.h"

/* No header of ours declares them. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static const char owner;

/* Before 3.7, which brought InitializationSettings, Kokkos reads another variable; later releases
 * warn of that one on every rank. */
static void load(void) {
    const char *tool = getenv("KOKKOS_TOOLS_LIBS");
    if (!tool)
        return;
    if (dlsym(RTLD_DEFAULT, "_ZN6Kokkos10initializeERiPPc") &&
        !dlsym(RTLD_DEFAULT, "_ZN6Kokkos10initializeERKNS_22InitializationSettingsE"))
        setenv("KOKKOS_PROFILE_LIBRARY", tool, 0);
    dlerror();
}

TALP_COMPONENT(kokkos) = {.load = load};

/* By default a tool makes Kokkos wait for the device around every kernel, which would change the
 * overlap that we are there to measure. This is the first member of the settings. */
TALP_EXPORT void kokkosp_request_tool_settings(uint32_t count, bool *requires_global_fencing) {
    if (count > 0)
        *requires_global_fencing = false;
}

TALP_EXPORT void kokkosp_push_profile_region(const char *name) {
    talp_region *entered;
    if (talp_monitor_is_on())
        talp_nesting_push(&owner, name, &entered);
}

TALP_EXPORT void kokkosp_pop_profile_region(void) {
    talp_nesting_pop(&owner);
}

TALP_EXPORT void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *kernel) {
    (void)device;
    *kernel = (uintptr_t)talp_api_enter(name, "kernel");
}

TALP_EXPORT void kokkosp_end_parallel_for(uint64_t kernel) {
    talp_api_leave((talp_region *)(uintptr_t)kernel);
}

TALP_EXPORT void kokkosp_begin_parallel_reduce(const char *name, uint32_t device, uint64_t *kernel)
    TALP_ALIAS_OF(kokkosp_begin_parallel_for);
TALP_EXPORT void kokkosp_begin_parallel_scan(const char *name, uint32_t device, uint64_t *kernel)
    TALP_ALIAS_OF(kokkosp_begin_parallel_for);
TALP_EXPORT void kokkosp_end_parallel_reduce(uint64_t kernel)
    TALP_ALIAS_OF(kokkosp_end_parallel_for);
TALP_EXPORT void kokkosp_end_parallel_scan(uint64_t kernel) TALP_ALIAS_OF(kokkosp_end_parallel_for);

TALP_EXPORT void kokkosp_create_profile_section(const char *name, uint32_t *section) {
    *section = talp_token_of(talp_monitor_is_on() ? talp_region_register(name, "region") : NULL);
}

TALP_EXPORT void kokkosp_start_profile_section(uint32_t section) {
    talp_region *region = talp_token_region(section);
    if (region)
        dlb_monitoring_region_start(&region->handle);
}

TALP_EXPORT void kokkosp_stop_profile_section(uint32_t section) {
    talp_api_leave(talp_token_region(section));
}
