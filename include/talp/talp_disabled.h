/* What the calls of talp.h become under TALP_DISABLE. As with assert, their arguments are not
 * evaluated. Include talp.h, not this file. */
#ifndef TALP_DISABLED_H
#define TALP_DISABLED_H

/* Keeps an argument in use as far as warnings go. */
#define TALP_UNEVALUATED(argument) (0 && ((void)(argument), 1))

static inline int talp_disabled_code(int unevaluated) {
    (void)unevaluated;
    return DLB_ERR_NOTALP;
}

static inline double talp_disabled_seconds(int unevaluated) {
    (void)unevaluated;
    return __builtin_nan("");
}

static inline talp_timer *talp_disabled_timer(int unevaluated) {
    (void)unevaluated;
    return NULL;
}

static inline dlb_monitor_t *talp_disabled_entry(int unevaluated) {
    (void)unevaluated;
    return NULL;
}

static inline talp_scope *talp_disabled_scope(int unevaluated) {
    (void)unevaluated;
    return NULL;
}

static inline dlb_monitor_t *talp_disabled_handle(int unevaluated) {
    static dlb_monitor_t handle;
    (void)unevaluated;
    if (!handle.name)
        handle.name = "";
    return &handle;
}

#define TALP_DISABLED_1(a) talp_disabled_code(TALP_UNEVALUATED(a))
#define TALP_DISABLED_2(a, b) talp_disabled_code(TALP_UNEVALUATED(a) || TALP_UNEVALUATED(b))

#define dlb_monitoring_region_register(name) talp_disabled_handle(TALP_UNEVALUATED(name))
#define dlb_monitoring_region_start(handle) TALP_DISABLED_1(handle)
#define dlb_monitoring_region_stop(handle) TALP_DISABLED_1(handle)
#define dlb_monitoring_region_reset(handle) TALP_DISABLED_1(handle)
#define dlb_monitoring_region_report(handle) TALP_DISABLED_1(handle)
#define talp_region_begin(name) TALP_DISABLED_1(name)
#define talp_region_end(name) TALP_DISABLED_1(name)
#define talp_region_enter(name) talp_disabled_entry(TALP_UNEVALUATED(name))
#define talp_region_leave(entered) TALP_DISABLED_1(entered)
#define talp_scope_begin(name) talp_disabled_scope(TALP_UNEVALUATED(name))
#define talp_scope_end(scope) TALP_DISABLED_1(scope)
#define talp_region_set_colour(name, colour) TALP_DISABLED_2(name, colour)
#define talp_measurement_pause() talp_disabled_code(0)
#define talp_measurement_resume() talp_disabled_code(0)
#define talp_metadata_set(name, value) TALP_DISABLED_2(name, value)
#define talp_metadata_set_int(name, value) TALP_DISABLED_2(name, value)
#define talp_metadata_set_double(name, value) TALP_DISABLED_2(name, value)
#define talp_timer_get(name) talp_disabled_timer(TALP_UNEVALUATED(name))
#define talp_timer_start(timer) TALP_DISABLED_1(timer)
#define talp_timer_stop(timer) TALP_DISABLED_1(timer)
#define talp_timer_clear(timer) TALP_DISABLED_1(timer)
#define talp_timer_seconds(timer) talp_disabled_seconds(TALP_UNEVALUATED(timer))
#define talp_timers_set_aside() talp_disabled_code(0)
#define talp_timers_restore() talp_disabled_code(0)
#define talp_timers_print(path) TALP_DISABLED_1(path)

#endif
