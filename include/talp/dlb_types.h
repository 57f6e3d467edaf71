/* The structs that talp fills, with the layout of DLB 3.7. Times are nanoseconds. A figure that
 * was not measured is 0, and an efficiency that was not measured is NaN. */
#ifndef TALP_DLB_TYPES_H
#define TALP_DLB_TYPES_H

#include <stdint.h>
#include <sys/types.h>

#define DLB_MONITOR_NAME_MAX 128

typedef void *dlb_cpu_set_t;
typedef const void *const_dlb_cpu_set_t;

/* One region on this process. Read it, but do not write to it. It is current after the region is
 * stopped; for one stopped inside a parallel region, once that has ended. While other threads keep
 * stopping it at the same moments it may lag, until they end or wait, or until
 * DLB_MonitoringRegionsUpdate. */
typedef struct dlb_monitor_t {
    const char *name;
    int num_cpus;
    float avg_cpus;
    int64_t cycles;
    int64_t instructions;
    int num_measurements;
    int num_resets;
    int64_t num_mpi_calls;
    int64_t num_omp_parallels;
    int64_t num_omp_tasks;
    int64_t num_gpu_runtime_calls;
    int64_t start_time; /* of the last finished visit, on CLOCK_MONOTONIC less any pauses */
    int64_t stop_time;
    int64_t elapsed_time;
    int64_t useful_time;
    int64_t mpi_time;
    int64_t omp_load_imbalance_time;
    int64_t omp_scheduling_time;
    int64_t omp_serialization_time;
    int64_t gpu_runtime_time;
    int64_t gpu_useful_time;
    int64_t gpu_communication_time;
    int64_t gpu_inactive_time;
    void *_data;
} dlb_monitor_t;

/* One region over the ranks that entered it. */
typedef struct dlb_pop_metrics_t {
    char name[DLB_MONITOR_NAME_MAX]; /* cut to fit */
    int num_cpus;
    int num_mpi_ranks;
    int num_nodes;
    float avg_cpus;
    int num_gpus;
    double cycles;
    double instructions;
    int64_t num_measurements;
    int64_t num_mpi_calls;
    int64_t num_omp_parallels;
    int64_t num_omp_tasks;
    int64_t num_gpu_runtime_calls;
    int64_t elapsed_time;
    int64_t useful_time;
    int64_t mpi_time;
    int64_t omp_load_imbalance_time;
    int64_t omp_scheduling_time;
    int64_t omp_serialization_time;
    int64_t gpu_runtime_time;
    double min_mpi_normd_proc; /* elapsed time less the greatest time outside MPI of a process */
    double min_mpi_normd_node; /* the same of a node */
    int64_t gpu_useful_time;
    int64_t gpu_communication_time;
    int64_t gpu_inactive_time;
    int64_t max_gpu_useful_time;
    int64_t max_gpu_active_time;
    float parallel_efficiency;
    float mpi_parallel_efficiency;
    float mpi_communication_efficiency;
    float mpi_load_balance;
    float mpi_load_balance_in;
    float mpi_load_balance_out;
    float omp_parallel_efficiency;
    float omp_load_balance;
    float omp_scheduling_efficiency;
    float omp_serialization_efficiency;
    float device_offload_efficiency;
    float gpu_parallel_efficiency;
    float gpu_load_balance;
    float gpu_communication_efficiency;
    float gpu_orchestration_efficiency;
} dlb_pop_metrics_t;

/* One region over the processes of one node. The efficiencies are the MPI ones. */
typedef struct dlb_node_metrics_t {
    char name[DLB_MONITOR_NAME_MAX]; /* cut to fit */
    int node_id;
    int processes_per_node;
    int64_t total_useful_time;
    int64_t total_mpi_time;
    int64_t max_useful_time;
    int64_t max_mpi_time;
    float parallel_efficiency;
    float communication_efficiency;
    float load_balance;
} dlb_node_metrics_t;

typedef struct dlb_node_times_t {
    pid_t pid;
    int64_t mpi_time;
    int64_t useful_time;
} dlb_node_times_t;

#endif
