/* Plays a libdlb.so 3.7 that balances load, and prints what reaches it. */
#include <dlb.h>
#include <dlb_talp.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_up;

int DLB_Init(int ncpus, const_dlb_cpu_set_t mask, const char *dlb_args) {
    const char *variable = getenv("DLB_ARGS");
    printf("init %d %s [%s] [%s]\n", ncpus, (const char *)mask, dlb_args, variable ? variable : "");
    is_up = true;
    return DLB_SUCCESS;
}

int DLB_Finalize(void) {
    puts("finalize");
    return DLB_SUCCESS;
}

int DLB_Lend(void) {
    return is_up ? DLB_SUCCESS : DLB_ERR_NOINIT;
}

int DLB_GetVersion(int *major, int *minor, int *patch) {
    *major = 3;
    *minor = 7;
    *patch = 0;
    return DLB_SUCCESS;
}

dlb_monitor_t *DLB_MonitoringRegionRegister(const char *name) {
    puts("register");
    return NULL;
}

int DLB_MonitoringRegionStart(dlb_monitor_t *handle) {
    puts("start");
    return DLB_ERR_NOTALP;
}

int DLB_MonitoringRegionStop(dlb_monitor_t *handle) {
    puts("stop");
    return DLB_ERR_NOTALP;
}
