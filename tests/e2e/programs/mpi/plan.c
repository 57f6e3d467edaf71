/* Runs the steps on its command line. A step's values go to the ranks in turn; `-` skips a rank.
 *
 *   work=MS,…  barrier  iallreduce  begin=NAME,…  end=NAME,…  pcontrol=LEVEL  init=FLAGS
 *   collect=NAME  node=NAME  abort=CODE,…  exhaust  exec=PROGRAM,…
 *
 * Each rank prints the time that it really spent, as a line of JSON. The steps that use talp's API
 * need -DWITH_API. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

#ifdef WITH_API
#include <dlb.h>
#include <dlb_talp.h>
#endif

static int rank;
static int size;
static double queried_ms; /* when the last collect began */

/* This rank's value, in a buffer that the next call reuses. */
static const char *own_value(const char *values) {
    static char value[256];
    for (int skip = 0; skip < rank && strchr(values, ','); skip++)
        values = strchr(values, ',') + 1;
    snprintf(value, sizeof value, "%.*s", (int)strcspn(values, ","), values);
    return value;
}

static void nonblocking_sum(void) {
    int one = 1;
    int sum = 0;
    MPI_Request request;
    MPI_Iallreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(sum == size);
}

/* Leaves MPI without room for another communicator, and its errors fatal. */
static void exhaust(void) {
    MPI_Comm copy;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    while (MPI_Comm_dup(MPI_COMM_SELF, &copy) == MPI_SUCCESS) {
    }
}

#ifdef WITH_API
static void collect(const char *name) {
    dlb_pop_metrics_t pop = {0};
    queried_ms = now_ms();
    int code = DLB_TALP_CollectPOPMetrics(DLB_MonitoringRegionRegister(name), &pop);
    printf("{\"collect\": %d, \"code\": %d, \"ranks\": %d, \"nodes\": %d, \"calls\": %ld, "
           "\"useful\": %f, \"balance\": %f}\n",
           rank, code, pop.num_mpi_ranks, pop.num_nodes, (long)pop.num_mpi_calls,
           (double)pop.useful_time / 1e6, code ? 0 : pop.mpi_load_balance);
}

static void collect_node(const char *name) {
    dlb_node_metrics_t node = {0};
    int code = DLB_TALP_CollectPOPNodeMetrics(DLB_MonitoringRegionRegister(name), &node);
    printf("{\"node\": %d, \"code\": %d, \"id\": %d, \"ranks\": %d, \"useful\": %f, "
           "\"max_useful\": %f}\n",
           rank, code, node.node_id, node.processes_per_node, (double)node.total_useful_time / 1e6,
           (double)node.max_useful_time / 1e6);
}
#endif

static int is(const char *step, const char *name) {
    return strncmp(step, name, strlen(name)) == 0;
}

static void run(const char *step) {
    const char *value = strchr(step, '=') ? own_value(strchr(step, '=') + 1) : "";
    if (strcmp(value, "-") == 0)
        return;
    if (is(step, "work="))
        printf("{\"worked\": %d, \"ms\": %f}\n", rank, work_ms(atol(value)));
    else if (is(step, "barrier"))
        MPI_Barrier(MPI_COMM_WORLD);
    else if (is(step, "iallreduce"))
        nonblocking_sum();
    else if (is(step, "pcontrol="))
        MPI_Pcontrol(atoi(value));
    else if (is(step, "exhaust"))
        exhaust();
    else if (is(step, "exec="))
        execl(value, value, (char *)NULL);
    else if (is(step, "abort="))
        MPI_Abort(MPI_COMM_WORLD, atoi(value));
#ifdef WITH_API
    else if (is(step, "begin="))
        talp_region_begin(value);
    else if (is(step, "end="))
        talp_region_end(value);
    else if (is(step, "init="))
        CHECK(DLB_Init(0, NULL, value) == DLB_SUCCESS);
    else if (is(step, "collect="))
        collect(value);
    else if (is(step, "node="))
        collect_node(value);
#endif
    else
        CHECK(!"a known step");
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    /* MPICH's MPI_Init turns buffering off. With one write a rank, no lines are mixed. */
    static char output[1 << 16];
    setvbuf(stdout, output, _IOFBF, sizeof output);
    double start = now_ms();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int step = 1; step < argc; step++)
        run(argv[step]);
    printf("{\"rank\": %d, \"elapsed\": %f, \"queried\": %f}\n", rank, now_ms() - start,
           queried_ms);
    return MPI_Finalize();
}
