/* Leads libtalp's own code into the fault that argv[1] names, for a sanitizer to find there. */
#include <pthread.h>
#include <string.h>

#include "dlb_talp.h"
#include "work.h"

static void *count_cpus(void *count) {
    CHECK(DLB_TALP_GetNumCPUs(count) == DLB_SUCCESS);
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    int *counts = malloc(2 * sizeof *counts);
    if (strcmp(argv[1], "overflow") == 0) {
        count_cpus(counts + 2);
    } else if (strcmp(argv[1], "misalignment") == 0) {
        count_cpus((char *)counts + 1);
    } else {
        pthread_t threads[2];
        for (int at = 0; at < 2; at++)
            CHECK(pthread_create(&threads[at], NULL, count_cpus, counts) == 0);
        for (int at = 0; at < 2; at++)
            CHECK(pthread_join(threads[at], NULL) == 0);
    }
    free(counts);
    return 0;
}
