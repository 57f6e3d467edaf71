/* Has nothing but events of one kind for a while. Prints their number, the nanoseconds of each, and
 * those of all. Build it with -DWITH_MPI, with -fopenmp, or
 * against talp. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "batches.h"

enum { EVENTS = 1000, MOST_BATCHES = 20000, RUN_NS = 100000000 };

#define NOTHING() __asm__ volatile("")
#define EACH_EVENT for (int event = 0; event < EVENTS; event++)

typedef struct {
    const char *name;
    void (*batch)(void);
    void (*past_talp)(void); /* if set, it runs by turns and its time is deducted */
} kind;

#if defined WITH_MPI
#include <mpi.h>

static void untimed(void) {
    int rank;
    EACH_EVENT MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

static void reduce(void) {
    double one = 1;
    double sum;
    EACH_EVENT MPI_Allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
}

static void probe(void) {
    int found;
    EACH_EVENT MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static const kind kinds[] = {{"untimed", untimed, 0}, {"reduce", reduce, 0}, {"poll", probe, 0}};

#elif defined _OPENMP
#include <omp.h>

/* One thread each. Two that fight for a queue or a counter may get faster if they are delayed. */
static void task(void) {
#pragma omp parallel num_threads(1)
    EACH_EVENT {
#pragma omp task
        NOTHING();
    }
}

static void chunk(void) {
    static _Atomic int is_done;
    is_done = 0;
#pragma omp parallel num_threads(2)
    {
        /* The second thread comes when the chunks are gone. */
        while (omp_get_thread_num() && !is_done)
            continue;
#pragma omp for schedule(monotonic : dynamic) nowait
        EACH_EVENT NOTHING();
        is_done = 1;
    }
}

static const kind kinds[] = {{"task", task, 0}, {"chunk", chunk, 0}};

#else
#include <dlb_talp.h>

static dlb_monitor_t *region;

static void visit(void) {
    EACH_EVENT {
        DLB_MonitoringRegionStart(region);
        DLB_MonitoringRegionStop(region);
    }
}

static void no_visit(void) {
    EACH_EVENT NOTHING();
}

static void read_with(__typeof__(pread) *function) {
    static int file;
    if (!file && (file = open("/proc/self/exe", O_RDONLY)) < 0)
        exit(1);
    char byte;
    EACH_EVENT if (function(file, &byte, 1, 0) != 1) exit(1);
}

static void read_wrapped(void) {
    read_with(pread);
}

static void read_directly(void) {
    static void *own;
    own = own ? own : dlsym(dlopen(LIBC_SO, RTLD_NOW), "pread");
    read_with(own);
}

static const kind kinds[] = {{"region", visit, no_visit}, {"file", read_wrapped, read_directly}};
#endif

static double time_of(void (*batch)(void)) {
    double start = now_ns();
    batch();
    return now_ns() - start;
}

/* The ranks agree. That also ends a window, without which talp would stop recording. */
static bool is_before(double end) {
    int goes_on = now_ns() < end;
#ifdef WITH_MPI
    MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
#endif
    return goes_on;
}

static void run(const kind *chosen) {
    static double each[MOST_BATCHES];
    double all = 0;
    int batches = 0;
    chosen->batch();
    for (double end = now_ns() + RUN_NS; batches < MOST_BATCHES && is_before(end); batches++) {
        double past = chosen->past_talp ? time_of(chosen->past_talp) : 0;
        double took = time_of(chosen->batch);
        each[batches] = took - past;
        all += took;
    }
    printf("events %d\neach %f\nall %f\n", batches * EVENTS,
           median_of(each, (size_t)batches) / EVENTS, all);
}

/* Spins, and times its interruptions. Those that bring a sample write to the stack for signals. The
 * others are mostly the kernel's ticks, on one of which each sample comes. */
static void run_interrupted(void) {
    enum { SPIN_NS = 500000000, SHORTEST_NS = 1000, LONGEST_NS = 500000, MARKED = 4096 };
    static char stack[1 << 16];
    static const char zeros[MARKED];
    static double ticks[MOST_BATCHES];
    char *top = stack + sizeof stack - MARKED;
    memset(stack, 0, sizeof stack);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    size_t tick_count = 0;
    int samples = 0;
    double all = 0;
    for (double last = now_ns(), end = last + SPIN_NS; last < end && tick_count < MOST_BATCHES;) {
        double gap = now_ns() - last;
        last += gap;
        if (gap < SHORTEST_NS)
            continue;
        bool is_sample = memcmp(top, zeros, MARKED) != 0;
        memset(top, 0, MARKED);
        samples += is_sample;
        if (is_sample)
            all += gap < LONGEST_NS ? gap : LONGEST_NS;
        else
            ticks[tick_count++] = gap;
        last = now_ns();
    }
    printf("events %d\neach %f\nall %f\n", samples, all / samples - median_of(ticks, tick_count),
           all);
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#elif !defined _OPENMP
    region = DLB_MonitoringRegionRegister("empty");
#endif
    if (strcmp(argv[1], "sample") == 0)
        run_interrupted();
    for (size_t at = 0; at < sizeof kinds / sizeof *kinds; at++)
        if (strcmp(argv[1], kinds[at].name) == 0)
            run(&kinds[at]);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
