/* Enters an empty region as often as its argument says, and prints the CPU time that took. */
#include "busy.h"
#include "talp.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    dlb_monitor_t *region = dlb_monitoring_region_register("empty");
    double start = cpu_ms();
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        dlb_monitoring_region_start(region);
        dlb_monitoring_region_stop(region);
    }
    printf("%f\n", cpu_ms() - start);
    return 0;
}
