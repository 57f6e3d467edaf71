/* CPU nanoseconds per start and stop of one region that many threads enter at once. CPU time, since
 * the threads may outnumber the cores. */
#include <pthread.h>
#include <stdatomic.h>

#include "batches.h"
#include "talp.h"

enum { EVENTS = 500000, MAX_THREADS = 16 };

static dlb_monitor_t *region; /* NULL to go by name */
static _Atomic long spent_ns;

static long cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void *visit(void *unused) {
    long start = cpu_ns();
    for (int event = 0; !region && event < EVENTS; event++) {
        talp_region_begin("named");
        talp_region_end("named");
    }
    for (int event = 0; region && event < EVENTS; event++) {
        dlb_monitoring_region_start(region);
        dlb_monitoring_region_stop(region);
    }
    spent_ns += cpu_ns() - start;
    return unused;
}

static void in_team(int count) {
#pragma omp parallel num_threads(count)
    visit(NULL);
}

static void in_pthreads(int count) {
    pthread_t threads[MAX_THREADS];
    for (int at = 0; at < count; at++)
        pthread_create(&threads[at], NULL, visit, NULL);
    for (int at = 0; at < count; at++)
        pthread_join(threads[at], NULL);
}

static void measure(const char *name, void (*start_threads)(int)) {
    for (int count = 1; count <= MAX_THREADS; count *= 2) {
        spent_ns = 0;
        start_threads(count);
        printf("%s_%d %.2f\n", name, count, (double)spent_ns / count / EVENTS);
    }
}

int main(void) {
    print_best("floor", read_twice, 2000);
    measure("named", in_pthreads);
    region = dlb_monitoring_region_register("shared");
    measure("shared", in_pthreads);
    region = dlb_monitoring_region_register("team");
    measure("team", in_team);
    return 0;
}
