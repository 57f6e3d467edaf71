/* libgomp starts new threads for every inner team. Prints the growth of memory, in KiB, over
 * 2,000 regions. */
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

static long resident_after(int regions) {
    for (int region = 0; region < regions; region++) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
    char line[128];
    FILE *pages = fopen("/proc/self/statm", "r");
    CHECK(pages && fgets(line, sizeof line, pages));
    fclose(pages);
    return strtol(strchr(line, ' '), NULL, 10) * getpagesize() / 1024;
}

int main(void) {
    omp_set_max_active_levels(2);
    long before = resident_after(500);
    printf("%ld\n", resident_after(2000) - before);
    return 0;
}
