/* Takes on the environment's locale, and only then passes its argument to DLB_Init. */
#include <dlb.h>
#include <dlb_talp.h>
#include <locale.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2 || !setlocale(LC_ALL, ""))
        return 1;
    DLB_Init(0, NULL, argv[1]);
    const char *names[] = {"a", "my b"};
    for (int i = 0; i < 2; i++) {
        dlb_monitor_t *region = DLB_MonitoringRegionRegister(names[i]);
        DLB_MonitoringRegionStart(region);
        DLB_MonitoringRegionStop(region);
    }
    printf("%.1f\n", 0.5);
    DLB_Finalize();
    return 0;
}
