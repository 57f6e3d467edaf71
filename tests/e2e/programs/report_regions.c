/* Two nested regions, one with a name that every format must escape. */
#include "talp.h"
#include "work.h"

int main(void) {
    dlb_monitor_t *outer = dlb_monitoring_region_register("=outer, \"x\"");
    dlb_monitor_t *inner = dlb_monitoring_region_register("inner");
    CHECK(dlb_monitoring_region_start(outer) == 0);
    CHECK(dlb_monitoring_region_start(inner) == 0);
    work_ms(2);
    CHECK(dlb_monitoring_region_stop(inner) == 0);
    CHECK(dlb_monitoring_region_stop(outer) == 0);
    return 0;
}
