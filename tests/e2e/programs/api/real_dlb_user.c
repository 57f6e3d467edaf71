/* Lends its CPUs inside a region. Its argument is for DLB_Init. */
#include <dlb.h>
#include <dlb_talp.h>

#include "work.h"

int DLB_Lend(void);

int main(int argc, char **argv) {
    int number;
    DLB_GetVersion(&number, &number, &number);
    CHECK(DLB_Init(2, "mask", argv[1]) == DLB_SUCCESS);
    dlb_monitor_t *handle = DLB_MonitoringRegionRegister("solver");
    DLB_MonitoringRegionStart(handle);
    CHECK(DLB_Lend() == DLB_SUCCESS);
    DLB_MonitoringRegionStop(handle);
    CHECK(DLB_Finalize() == DLB_SUCCESS);
    printf("DLB_ARGS=%s\n", getenv("DLB_ARGS"));
    return 0;
}
