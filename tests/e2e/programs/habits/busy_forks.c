/* Forks while another thread makes regions. The children annotate and exit. */
#include "habit.h"

static _Atomic int stop;

static void *make_regions(void *unused) {
    for (int count = 0; !stop; count++) {
        char name[32];
        snprintf(name, sizeof name, "region %d", count % 200);
        visit(name);
        if (count % 10 == 0)
            usleep(100);
    }
    return unused;
}

int main(void) {
    work();
    pthread_t thread = start_thread(make_regions, NULL);
    for (int round = 0; round < 20; round++) {
        pid_t child = fork();
        if (child == 0) {
            visit("child");
            exit(0);
        }
        CHECK(status_of(child) == 0);
    }
    stop = 1;
    pthread_join(thread, NULL);
    return 0;
}
