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
    char *bytes = malloc(2 * sizeof(int));
    if (strcmp(argv[1], "overflow") == 0) {
        count_cpus(bytes + 2 * sizeof(int));
    } else if (strcmp(argv[1], "misalignment") == 0) {
        count_cpus(bytes + 1);
    } else {
        pthread_t threads[2];
        for (int at = 0; at < 2; at++)
            CHECK(pthread_create(&threads[at], NULL, count_cpus, bytes) == 0);
        for (int at = 0; at < 2; at++)
            CHECK(pthread_join(threads[at], NULL) == 0);
    }
    free(bytes);
    return 0;
}
