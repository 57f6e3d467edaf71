/* talp under DLB's names. talp.h has the rules that all calls share. */
#ifndef TALP_DLB_TALP_H
#define TALP_DLB_TALP_H

#include "talp.h"

#define DLB_MPI_REGION DLB_GLOBAL_REGION
#define DLB_IMPLICIT_REGION DLB_GLOBAL_REGION

#ifdef __cplusplus
extern "C" {
#endif

/* The same as dlb_monitoring_region_register, _start, _stop, _reset and _report. */
dlb_monitor_t *DLB_MonitoringRegionRegister(const char *name);
int DLB_MonitoringRegionStart(dlb_monitor_t *handle);
int DLB_MonitoringRegionStop(dlb_monitor_t *handle);
int DLB_MonitoringRegionReset(dlb_monitor_t *handle);
int DLB_MonitoringRegionReport(const dlb_monitor_t *handle);

/* Global's handle, or NULL while monitoring is off. The other two are older names. */
dlb_monitor_t *DLB_MonitoringRegionGetGlobal(void);
dlb_monitor_t *DLB_MonitoringRegionGetImplicit(void);
const dlb_monitor_t *DLB_MonitoringRegionGetMPIRegion(void);

/* Brings the handles of Global, of this thread's open regions and of those that lag up to now. */
int DLB_MonitoringRegionsUpdate(void);

/* Collective over all ranks, each of which gets the region's figures so far; an open region stays
 * open. Without MPI, this process's. DLB_ERR_NOCOMP in a program linked to a DLB before 3.7, whose
 * struct is smaller; DLB_ERR_UNKNOWN if the ranks could not merge. */
int DLB_TALP_CollectPOPMetrics(dlb_monitor_t *monitor, dlb_pop_metrics_t *pop_metrics);

/* The same over the ranks of this node. The first Collect call of a run is collective over all
 * ranks, and later ones of this kind over the node's. The second is an older name. */
int DLB_TALP_CollectPOPNodeMetrics(dlb_monitor_t *monitor, dlb_node_metrics_t *node_metrics);
int DLB_TALP_CollectNodeMetrics(dlb_monitor_t *monitor, dlb_node_metrics_t *node_metrics);

/* For a monitor in another process of the same user on the same node. It sees the processes that
 * run with --talp-external-profiler and its own --shm-key, as they are at the time of each call.
 * Unless it has attached or has that flag itself, queries give DLB_ERR_NOSHMEM. */
int DLB_TALP_Attach(void);
int DLB_TALP_Detach(void);
int DLB_TALP_GetNumCPUs(int *ncpus);
int DLB_TALP_GetPidList(int *pidlist, int *nelems, int max_len);

/* Global's times, in seconds. A pid of 0 is the caller; DLB_ERR_NOPROC for an unknown one. */
int DLB_TALP_GetTimes(int pid, double *mpi_time, double *useful_time);

/* A region's times on each process, by pid, and its figures over them; NULL names Global. If no
 * process has it, the list is empty and the query gives DLB_ERR_NOENT. */
int DLB_TALP_GetNodeTimes(const char *name, dlb_node_times_t *node_times_list, int *nelems,
                          int max_len);
int DLB_TALP_QueryPOPNodeMetrics(const char *name, dlb_node_metrics_t *node_metrics);

#ifdef __cplusplus
}
#endif

#ifdef TALP_DISABLE
#define DLB_MonitoringRegionRegister(name) dlb_monitoring_region_register(name)
#define DLB_MonitoringRegionStart(handle) dlb_monitoring_region_start(handle)
#define DLB_MonitoringRegionStop(handle) dlb_monitoring_region_stop(handle)
#define DLB_MonitoringRegionReset(handle) dlb_monitoring_region_reset(handle)
#define DLB_MonitoringRegionReport(handle) dlb_monitoring_region_report(handle)
#endif

#endif
