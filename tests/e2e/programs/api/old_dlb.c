/* Stands in for a libdlb.so of release 3.MINOR. Its calls do nothing. */
#include <dlb.h>
#include <dlb_talp.h>

int DLB_Init(int ncpus, const_dlb_cpu_set_t mask, const char *dlb_args) {
    return DLB_ERR_UNKNOWN;
}

int DLB_Lend(void) {
    return DLB_ERR_UNKNOWN;
}

#ifdef MNGO
void *DLB_MNGO_RegionRegister(const char *name) {
    return NULL;
}
#endif

#ifdef MINOR
int DLB_GetVersion(int *major, int *minor, int *patch) {
    *major = 3;
    *minor = MINOR;
    *patch = 1;
    return DLB_SUCCESS;
}
#endif

dlb_monitor_t *DLB_MonitoringRegionRegister(const char *name) {
    return NULL;
}

int DLB_MonitoringRegionStart(dlb_monitor_t *handle) {
    return DLB_ERR_UNKNOWN;
}

int DLB_MonitoringRegionStop(dlb_monitor_t *handle) {
    return DLB_ERR_UNKNOWN;
}

int DLB_TALP_CollectPOPMetrics(dlb_monitor_t *monitor, dlb_pop_metrics_t *pop_metrics) {
    return DLB_ERR_UNKNOWN;
}

int DLB_TALP_CollectPOPNodeMetrics(dlb_monitor_t *monitor, dlb_node_metrics_t *node_metrics) {
    return DLB_ERR_UNKNOWN;
}
