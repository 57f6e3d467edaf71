/* Does what argv[1] names on a thread with the smallest stack: 16 KiB on x86-64. */
#include <limits.h>

#include "habit.h"

static void *act(void *what) {
    if (strcmp(what, "exit") == 0)
        exit(3);
    if (strcmp(what, "signal") == 0)
        raise(SIGTERM);
    if (strcmp(what, "finalize") == 0)
        end_mpi();
    if (strcmp(what, "annotation") == 0)
        work();
    if (strcmp(what, "team") == 0) {
#pragma omp parallel num_threads(2)
        burn_ms(1);
        work();
    }
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    start_mpi();
    if (strcmp(argv[1], "annotation") != 0 && strcmp(argv[1], "team") != 0)
        work();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, act, argv[1]) == 0);
    pthread_join(thread, NULL);
    puts("done");
    return 0;
}
