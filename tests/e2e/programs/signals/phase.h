/* The programs run with and without talp. With it, they finish the region "phase" first. */
#ifndef TALP_TESTS_PHASE_H
#define TALP_TESTS_PHASE_H

#include "dlb_talp.h"
#include "work.h"

#pragma weak DLB_MonitoringRegionRegister
#pragma weak DLB_MonitoringRegionStart
#pragma weak DLB_MonitoringRegionStop

static inline void finish_phase(void) {
    if (!DLB_MonitoringRegionRegister)
        return;
    dlb_monitor_t *phase = DLB_MonitoringRegionRegister("phase");
    DLB_MonitoringRegionStart(phase);
    work_ms(1);
    DLB_MonitoringRegionStop(phase);
}

#endif
