/* What any OpenMP tool costs. Built with clang, it has empty callbacks for talp's OMPT events.
 * Built with GCC, it forwards the calls that openmp.c makes to libgomp.
 *
 * With -DTIMES=1 it does the least that tells a parallel region's imbalance: it reads the clock at
 * the fork, the join, and each thread's begin and end, and fetches the worker's reading. */
#define _GNU_SOURCE
#include "batches.h"

#ifndef TIMES
#define TIMES 0
#endif

static struct { _Alignas(128) volatile unsigned long long time; } members[2];

static inline void read_clock(int number) {
    if (TIMES)
        members[number].time += cycles();
}

static inline void join(void) {
    if (TIMES)
        members[0].time += cycles() - members[1].time;
}

#ifdef __clang__
#include <omp-tools.h>

static void nothing(void) {}

static void on_fork(void) {
    read_clock(0);
}

static void on_task(ompt_scope_endpoint_t endpoint, void *parallel, ompt_data_t *task,
                    unsigned size, unsigned number) {
    (void)parallel, (void)size;
    if (endpoint != ompt_scope_begin)
        return;
    task->value = number;
    read_clock(number != 0);
}

static void on_wait(int kind, ompt_scope_endpoint_t endpoint, void *parallel, ompt_data_t *task) {
    (void)kind, (void)parallel;
    if (endpoint == ompt_scope_begin)
        read_clock(task->value != 0);
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool) {
    static const ompt_callbacks_t events[] = {
        ompt_callback_parallel_begin,   ompt_callback_parallel_end,  ompt_callback_implicit_task,
        ompt_callback_sync_region_wait, ompt_callback_task_create,   ompt_callback_task_schedule,
        ompt_callback_mutex_acquire,    ompt_callback_mutex_acquired};
    (void)device, (void)tool;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    for (unsigned at = 0; at < sizeof events / sizeof *events; at++)
        set(events[at], nothing);
    if (TIMES) {
        set(ompt_callback_parallel_begin, on_fork);
        set(ompt_callback_parallel_end, join);
        set(ompt_callback_implicit_task, (ompt_callback_t)on_task);
        set(ompt_callback_sync_region_wait, (ompt_callback_t)on_wait);
    }
    return 1;
}

static void finalize(ompt_data_t *tool) {
    (void)tool;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
    (void)version, (void)runtime;
    return &tool;
}

#else
#include <dlfcn.h>

#include "src/base/forwarding.h"

#define FORWARD(name, count)                                     \
    static void *next_##name;                                    \
    __attribute__((constructor)) static void find_##name(void) { \
        next_##name = dlsym(RTLD_NEXT, #name);                   \
    }                                                            \
    talp_word name(TALP_PARAMETERS_##count) {                    \
        return TALP_FORWARD(next_##name, count);                 \
    }

#if TIMES
static void (*body)(void *);
static int (*thread_number)(void);
static void (*next_parallel)(void (*)(void *), void *, unsigned, unsigned);

__attribute__((constructor)) static void find_parallel(void) {
    thread_number = dlsym(RTLD_NEXT, "omp_get_thread_num");
    next_parallel = dlsym(RTLD_NEXT, "GOMP_parallel");
}

static void work(void *data) {
    int number = thread_number() != 0;
    read_clock(number);
    body(data);
    read_clock(number);
}

void GOMP_parallel(void (*function)(void *), void *data, unsigned threads, unsigned flags) {
    if (body != function)
        body = function;
    read_clock(0);
    next_parallel(work, data, threads, flags);
    join();
}
#else
FORWARD(GOMP_parallel, 4)
#endif
FORWARD(GOMP_parallel_loop_dynamic, 8)
FORWARD(GOMP_barrier, 0)
FORWARD(GOMP_task, 10)
FORWARD(GOMP_loop_dynamic_start, 6)
FORWARD(GOMP_loop_dynamic_next, 2)
#endif
