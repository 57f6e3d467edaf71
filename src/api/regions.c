/* The calls of talp.h, and DLB's spellings of them. */
#include <stdio.h>

#include "dlb_talp.h"
#include "src/api/entries.h"
#include "src/api/stand_in.h"
#include "src/base/guard.h"
#include "src/core/capture.h"
#include "src/core/component.h"
#include "src/core/handle.h"
#include "src/job/reporting/publish.h"

/* Handed out past a limit, since real codes abort on NULL. It is never selected. */
static talp_region unmeasured_region = {.handle = {.name = "(not measured)"}};

talp_region *talp_api_region(const dlb_monitor_t *handle) {
    if (handle == DLB_GLOBAL_REGION)
        return &talp_global_region;
    if (handle != DLB_LAST_OPEN_REGION)
        return talp_region_of((dlb_monitor_t *)handle);
    const talp_thread *thread = talp_this_thread;
    return thread && thread->depth ? thread->frames[thread->depth - 1].region : NULL;
}

static bool is_ordinary(const dlb_monitor_t *handle) {
    return (uintptr_t)handle > 1 && handle != &talp_global_region.handle;
}

static talp_region *register_anonymous(void) {
    static _Atomic int count;
    char name[sizeof "Anonymous Region -2147483648"];
    snprintf(name, sizeof name, "Anonymous Region %d", ++count);
    return talp_region_register(name, "region");
}

/* Not strcasecmp, which follows the application's locale. The word is in lower case. */
static bool spells(const char *name, const char *word) {
    for (; *word && (*name | ('a' - 'A')) == *word; word++)
        name++;
    return !*word && !*name;
}

TALP_EXPORT dlb_monitor_t *dlb_monitoring_region_register(const char *name) {
    talp_monitor_is_on();
    if (name && spells(name, "global"))
        return &talp_global_region.handle;
    if (name && spells(name, "all"))
        return NULL;
    talp_region *region =
        name && *name ? talp_region_register(name, "region") : TALP_GUARDED(register_anonymous);
    return region ? talp_handle_watch(region) : &unmeasured_region.handle;
}

static __attribute__((noinline)) int start_any(dlb_monitor_t *handle) {
    talp_thread *thread;
    int code = talp_api_thread(&thread);
    if (TALP_UNLIKELY(code))
        return code;
    if (TALP_LIKELY(is_ordinary(handle)))
        return talp_stack_start(thread, talp_region_of(handle));
    if (handle == DLB_LAST_OPEN_REGION)
        return thread->depth ? DLB_NOUPDT : DLB_ERR_NOENT;
    return talp_global_start();
}

TALP_EXPORT int dlb_monitoring_region_start(dlb_monitor_t *handle) {
    talp_thread *thread = talp_api_known_thread();
    return TALP_LIKELY(thread && is_ordinary(handle))
               ? talp_stack_start(thread, talp_region_of(handle))
               : start_any(handle);
}

static __attribute__((noinline)) int stop_any(dlb_monitor_t *handle) {
    talp_thread *thread;
    int code = talp_api_thread(&thread);
    if (TALP_UNLIKELY(code))
        return code;
    talp_region *region = talp_api_region(handle);
    if (TALP_UNLIKELY(region == &talp_global_region))
        return talp_global_stop();
    return region ? talp_stack_stop(thread, region) : DLB_ERR_NOENT;
}

TALP_EXPORT int dlb_monitoring_region_stop(dlb_monitor_t *handle) {
    talp_thread *thread = talp_api_known_thread();
    return TALP_LIKELY(thread && is_ordinary(handle))
               ? talp_stack_stop(thread, talp_region_of(handle))
               : stop_any(handle);
}

TALP_EXPORT int dlb_monitoring_region_reset(dlb_monitor_t *handle) {
    if (!talp_monitor_is_on())
        return DLB_ERR_NOTALP;
    talp_region *region = talp_api_region(handle);
    if (!region)
        return DLB_ERR_NOENT;
    dlb_monitoring_region_stop(&region->handle);
    TALP_GUARDED(talp_handle_reset, region);
    return DLB_SUCCESS;
}

static int report(talp_region *region) {
    TALP_CALL_COMPONENTS(update);
    talp_profile *profile;
    talp_reduction one = {
        .source = talp_capture_region, .context = region, .tables = TALP_ALL_TABLES};
    if (!talp_reduce_alone(&one, &profile))
        return DLB_ERR_NOMEM;
    talp_publish_region(profile, talp_region_name(region));
    talp_profile_free(profile);
    return DLB_SUCCESS;
}

TALP_EXPORT int dlb_monitoring_region_report(const dlb_monitor_t *handle) {
    if (!talp_monitor_is_on())
        return DLB_ERR_NOTALP;
    talp_region *region = talp_api_region(handle);
    return region ? TALP_GUARDED(report, region) : DLB_ERR_NOENT;
}

TALP_EXPORT int talp_region_begin(const char *name) {
    talp_thread *thread;
    int code = name ? talp_api_thread(&thread) : DLB_ERR_NOENT;
    return TALP_UNLIKELY(code) ? code : talp_stack_begin(thread, name, "region");
}

TALP_EXPORT int talp_region_end(const char *name) {
    talp_thread *thread;
    int code = name ? talp_api_thread(&thread) : DLB_ERR_NOENT;
    if (TALP_UNLIKELY(code))
        return code;
    return talp_stack_end(thread, name) == TALP_DONE ? DLB_SUCCESS : DLB_ERR_NOENT;
}

TALP_EXPORT dlb_monitor_t *talp_region_enter(const char *name) {
    talp_region *region = talp_api_enter(name, "region");
    return region ? talp_handle_watch(region) : NULL;
}

TALP_EXPORT talp_scope *talp_scope_begin(const char *name) {
    return (talp_scope *)talp_api_enter(name, "region");
}

TALP_EXPORT int talp_scope_end(talp_scope *scope) {
    return talp_api_leave((talp_region *)scope);
}

TALP_EXPORT int talp_region_leave(dlb_monitor_t *entered) {
    return talp_api_leave(talp_region_of(entered));
}

TALP_EXPORT int talp_region_set_colour(const char *name, uint32_t colour) {
    const uint32_t opaque = 0xFF000000;
    if (!name)
        return DLB_ERR_NOENT;
    if (!talp_monitor_is_on())
        return DLB_ERR_NOTALP;
    talp_region *region = talp_region_register(name, "region");
    if (!region)
        return DLB_ERR_NOMEM;
    talp_api_colour(region, colour & opaque ? colour : colour | opaque);
    return DLB_SUCCESS;
}

TALP_EXPORT int talp_measurement_pause(void) {
    if (!talp_monitor_is_on())
        return DLB_ERR_NOTALP;
    return talp_clock_pause(TALP_HOLD_PAUSED) ? DLB_SUCCESS : DLB_NOUPDT;
}

TALP_EXPORT int talp_measurement_resume(void) {
    if (!talp_monitor_is_on())
        return DLB_ERR_NOTALP;
    return talp_clock_resume(TALP_HOLD_PAUSED) ? DLB_SUCCESS : DLB_NOUPDT;
}

TALP_DLB_CALL(dlb_monitor_t *, DLB_MonitoringRegionRegister, (const char *name), (name)) {
    if (talp_monitor_is_on())
        talp_api_structs_differ();
    return dlb_monitoring_region_register(name);
}

static dlb_monitor_t *global_handle(void) {
    if (!talp_monitor_is_on())
        return NULL;
    talp_api_structs_differ();
    return &talp_global_region.handle;
}

TALP_DLB_CALL(const dlb_monitor_t *, DLB_MonitoringRegionGetMPIRegion, (void), ()) {
    return global_handle();
}

static void refresh_open_regions(const talp_thread *thread) {
    TALP_CALL_COMPONENTS(update);
    talp_handle_refresh(&talp_global_region);
    talp_handles_refresh_lagging();
    for (int at = 0; at < thread->depth; at++)
        talp_handle_refresh(thread->frames[at].region);
}

TALP_DLB_CALL(int, DLB_MonitoringRegionsUpdate, (void), ()) {
    talp_thread *thread;
    int code = talp_api_thread(&thread);
    if (!code)
        TALP_GUARDED(refresh_open_regions, thread);
    return code;
}

TALP_ROUTE(talp_dlb, global_handle, dlb_monitor_t *, DLB_MonitoringRegionGetGlobal, (void), ())
TALP_ROUTE(talp_dlb, global_handle, dlb_monitor_t *, DLB_MonitoringRegionGetImplicit, (void), ())
TALP_ROUTE(talp_dlb, dlb_monitoring_region_start, int, DLB_MonitoringRegionStart,
           (dlb_monitor_t * handle), (handle))
TALP_ROUTE(talp_dlb, dlb_monitoring_region_stop, int, DLB_MonitoringRegionStop,
           (dlb_monitor_t * handle), (handle))
TALP_ROUTE(talp_dlb, dlb_monitoring_region_reset, int, DLB_MonitoringRegionReset,
           (dlb_monitor_t * handle), (handle))
TALP_ROUTE(talp_dlb, dlb_monitoring_region_report, int, DLB_MonitoringRegionReport,
           (const dlb_monitor_t *handle), (handle))
