/* Every call of talp.h under TALP_DISABLE, with variables that nothing else uses. */
#include <dlb_talp.h>
#include <math.h>

#include "work.h"

static void annotate(const char *name, long number) {
    dlb_monitor_t *handle = DLB_MonitoringRegionRegister(name);
    DLB_MonitoringRegionStart(handle);
    DLB_MonitoringRegionStop(DLB_LAST_OPEN_REGION);
    DLB_MonitoringRegionReset(DLB_GLOBAL_REGION);
    DLB_MonitoringRegionReport(handle);
    CHECK(handle->name[0] == '\0' && handle->elapsed_time == 0);
    CHECK(talp_region_begin(name) == DLB_ERR_NOTALP);
    talp_region_end(name);
    dlb_monitor_t *entered = talp_region_enter(name);
    talp_region_leave(entered);
    talp_scope *scope = talp_scope_begin(name);
    talp_scope_end(scope);
    talp_region_set_colour(name, 0xFF0000);
    talp_measurement_pause();
    talp_measurement_resume();
    talp_metadata_set(name, name);
    talp_metadata_set_int(name, number);
    talp_metadata_set_double(name, 0.5);
    talp_timer *timer = talp_timer_get(name);
    talp_timer_start(timer);
    talp_timer_stop(timer);
    talp_timer_clear(timer);
    CHECK(isnan(talp_timer_seconds(timer)));
    talp_timers_set_aside();
    talp_timers_restore();
    talp_timers_print(NULL);
}

int main(void) {
    annotate("solver", 1);
    return 0;
}
