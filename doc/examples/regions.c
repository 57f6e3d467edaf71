/* Regions in C.
 *
 *     cc regions.c $(pkg-config --cflags --libs talp) -o regions
 *     talp-run ./regions */
#include <talp.h>
#include <time.h>

static void work(long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

static void solve(void) {
    talp_region_begin("solve");
    work(2);
    talp_region_end("solve");
}

int main(void) {
    talp_metadata_set_int("cells", 4096);
    talp_measurement_pause();
    work(50); /* set-up */
    talp_measurement_resume();

    dlb_monitor_t *output = dlb_monitoring_region_register("output");
    talp_region_begin("steps");
    for (int step = 1; step <= 10; step++) {
        solve();
        if (step % 5 == 0) {
            dlb_monitoring_region_start(output);
            work(5);
            dlb_monitoring_region_stop(output);
        }
    }
    talp_region_end("steps");
    return 0;
}
