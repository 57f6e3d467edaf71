/* Preloaded, it starts Caliper in a program that has no annotations. */
#include <caliper/cali.h>

__attribute__((constructor)) static void start(void) {
    cali_init();
}
