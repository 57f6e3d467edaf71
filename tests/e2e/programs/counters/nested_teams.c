/* libgomp starts new threads for every inner team. Prints the growth of memory, in KiB, over a
 * thousand regions. */
#include <omp.h>
#include <stdio.h>
#include <sys/resource.h>

static long peak_after(int regions) {
    for (int region = 0; region < regions; region++) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

int main(void) {
    omp_set_max_active_levels(2);
    long before = peak_after(300);
    printf("%ld\n", peak_after(1000) - before);
    return 0;
}
