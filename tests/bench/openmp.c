/* Nanoseconds per OpenMP event on two threads. Run it bare and under the monitor.
 * With an argument, it is for instructions.py. */
#include "batches.h"
#include "instructions.h"

enum { EVENTS = 200 };

/* Keeps the compiler from dropping an empty construct. */
#define NOTHING() __asm__ volatile("")

static void parallel(int events) {
    for (int event = 0; event < events; event++) {
#pragma omp parallel num_threads(2)
        NOTHING();
    }
}

static void barrier(int events) {
#pragma omp parallel num_threads(2)
    for (int event = 0; event < events; event++) {
#pragma omp barrier
    }
}

static void task(int events) {
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int event = 0; event < events; event++) {
#pragma omp task
        NOTHING();
    }
}

static void chunk(int events) {
#pragma omp parallel for num_threads(2) schedule(monotonic : dynamic)
    for (int event = 0; event < events; event++)
        NOTHING();
}

/* The middle batch, not the best: in the best, one thread often did all the work uncontended. */
static void print_median(const char *name, void (*batch)(int), int events) {
    double each[BATCHES];
    for (int round = 0; round < BATCHES; round++) {
        double start = now_ns();
        batch(events);
        double ns = (now_ns() - start) / events;
        int at = round;
        for (; at > 0 && each[at - 1] > ns; at--)
            each[at] = each[at - 1];
        each[at] = ns;
    }
    printf("%s %.2f\n", name, each[BATCHES / 2]);
}

int main(int argc, char **argv) {
    (void)argv;
    void (*print)(const char *, void (*)(int), int) = argc > 1 ? print_count : print_median;
    if (argc == 1)
        print_best("floor", read_twice, 10 * EVENTS);
    print("parallel", parallel, EVENTS);
    print("barrier", barrier, EVENTS);
    print("task", task, EVENTS);
    print("chunk", chunk, 10 * EVENTS);
    return 0;
}
