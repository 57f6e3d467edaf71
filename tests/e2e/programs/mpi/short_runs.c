/* Short runs of failed polls, each in a visit of a region and followed by work. The tool of
 * quick_polls.c makes the second poll of each a little slower. Prints the share of runs whose
 * polls were booked with over a third of that work. */
#include <mpi.h>

#include "talp.h"
#include "work.h"

enum { RUNS = 20000, POLLS = 40, WORK_NS = 4000 };

extern double next_poll_ms;

static void spin_ms(double ms) {
    for (double until = now_ms() + ms; now_ms() < until;) {
    }
}

/* One call site, however the loop is compiled. */
static __attribute__((noinline)) int has_come(MPI_Request *request) {
    int flag;
    MPI_Test(request, &flag, MPI_STATUS_IGNORE);
    return flag;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    /* Polls go untimed only after the thread's first sample. */
    for (clock_t until = clock() + CLOCKS_PER_SEC / 30; clock() < until;)
        spin_ms(1);
    dlb_monitor_t *step = dlb_monitoring_region_register("step");
    dlb_monitor_t *polls = dlb_monitoring_region_register("polls");
    int robbed = 0;
    for (int run = 0; run < RUNS; run++) {
        int64_t before = step->useful_time;
        dlb_monitoring_region_start(step);
        dlb_monitoring_region_start(polls);
        for (int poll = 0; poll < POLLS; poll++) {
            next_poll_ms = poll == 1 ? 0.00015 : 0;
            CHECK(!has_come(&request));
        }
        dlb_monitoring_region_stop(polls);
        CHECK(polls->useful_time >= 0 && polls->mpi_time <= polls->elapsed_time);
        spin_ms(WORK_NS / 1e6);
        dlb_monitoring_region_stop(step);
        robbed += step->useful_time - before < WORK_NS * 2 / 3;
    }
    printf("%f\n", (double)robbed / RUNS);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
