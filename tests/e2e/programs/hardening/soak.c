/* Makes argv[1] MPI calls and as many region pairs, in tenths, and prints after each tenth the
 * memory in use: resident pages, and bytes from malloc. */
#include <malloc.h>
#include <mpi.h>

#include "caliper/cali.h"
#include "talp.h"
#include "work.h"

static long resident_pages(void) {
    char line[128];
    char *rest;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    CHECK(strtol(line, &rest, 10) > 0);
    return strtol(rest, NULL, 10);
}

/* Four calls and four pairs, in each way of marking a region. */
static void four_steps(dlb_monitor_t *handle, talp_timer *timer) {
    int value;
    dlb_monitoring_region_start(handle);
    MPI_Comm_rank(MPI_COMM_WORLD, &value);
    talp_region_begin("by name");
    MPI_Barrier(MPI_COMM_SELF);
    talp_region_end("by name");
    dlb_monitoring_region_stop(handle);

    cali_begin_region("annotation");
    MPI_Comm_size(MPI_COMM_WORLD, &value);
    talp_timer_start(timer);
    MPI_Barrier(MPI_COMM_SELF);
    talp_timer_stop(timer);
    cali_end_region("annotation");
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    long calls = strtol(argv[1], NULL, 10);
    dlb_monitor_t *handle = dlb_monitoring_region_register("handle");
    talp_timer *timer = talp_timer_get("timer");
    for (int tenth = 0; tenth < 10; tenth++) {
        for (long done = 0; done < calls / 10; done += 4)
            four_steps(handle, timer);
        struct mallinfo2 heap = mallinfo2();
        printf("%ld %zu\n", resident_pages(), heap.uordblks + heap.hblkhd);
    }
    MPI_Finalize();
    return 0;
}
