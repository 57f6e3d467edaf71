/* Prints what a handle holds, then the code of each Collect call, and how many bytes it changed. */
#include <dlb_talp.h>

#include "api/scenario.h"

enum { UNTOUCHED = 0xA5 };

static union {
    dlb_pop_metrics_t pop;
    dlb_node_metrics_t node;
    unsigned char bytes[1024];
} room;

static void print_outcome(int code) {
    size_t written = sizeof room;
    while (written && room.bytes[written - 1] == UNTOUCHED)
        written--;
    printf("%d %zu\n", code, written);
    memset(&room, UNTOUCHED, sizeof room);
}

int main(void) {
    dlb_monitor_t *handle = DLB_MonitoringRegionRegister("solver");
    CHECK(DLB_MonitoringRegionStart(handle) == 0 && DLB_MonitoringRegionStop(handle) == 0);
    printf("%d %d\n", handle->num_measurements, handle->stop_time != 0);
    memset(&room, UNTOUCHED, sizeof room);
    print_outcome(DLB_TALP_CollectPOPMetrics(handle, &room.pop));
    print_outcome(DLB_TALP_CollectPOPNodeMetrics(handle, &room.node));
    return 0;
}
