/* An external profiler: prints what it sees of the region argv[1], and of the pid argv[2]. */
#include <stdio.h>
#include <stdlib.h>

#include "dlb_talp.h"

enum { MAX = 16 };

int main(int argc, char **argv) {
    int pids[MAX];
    int count = 0;
    int cpus = 0;
    printf("{\"unattached\": %d,", DLB_TALP_GetPidList(pids, &count, MAX));
    printf("\"attach\": %d,", DLB_TALP_Attach());
    DLB_TALP_GetNumCPUs(&cpus);
    DLB_TALP_GetPidList(pids, &count, 1);
    printf("\"cpus\": %d, \"lowest\": %d, \"global\": [", cpus, count == 1 ? pids[0] : 0);
    DLB_TALP_GetPidList(pids, &count, MAX);
    double mpi = 0;
    double useful = 0;
    for (int at = 0; at < count; at++) {
        int code = DLB_TALP_GetTimes(pids[at], &mpi, &useful);
        printf("%s{\"pid\": %d, \"code\": %d, \"mpi\": %f, \"useful\": %f}", at ? "," : "",
               pids[at], code, mpi, useful);
    }
    int other = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;
    printf("], \"other\": %d, \"region\": [", DLB_TALP_GetTimes(other, &mpi, &useful));

    dlb_node_times_t times[MAX];
    DLB_TALP_GetNodeTimes(argv[1], times, &count, MAX);
    for (int at = 0; at < count; at++)
        printf("%s{\"pid\": %d, \"mpi\": %lld, \"useful\": %lld}", at ? "," : "", times[at].pid,
               (long long)times[at].mpi_time, (long long)times[at].useful_time);
    dlb_node_metrics_t node = {0};
    printf("], \"query\": %d,", DLB_TALP_QueryPOPNodeMetrics(argv[1], &node));
    printf("\"processes\": %d, \"useful\": %lld, \"balance\": %f,", node.processes_per_node,
           (long long)node.total_useful_time, node.load_balance);
    printf("\"detach\": %d,", DLB_TALP_Detach());
    printf("\"detach_again\": %d}\n", DLB_TALP_Detach());
    return 0;
}
