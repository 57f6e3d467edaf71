/* Empty parallel regions or barriers on two threads, in batches by turns: past talp, through it,
 * and through each build of empty_tool.c that is named. What two CPUs do together changes with
 * where a host puts them and a process's memory, so separate runs cannot show what a tool adds.
 *
 *     teams parallel|barrier [LIBRARY...]
 *
 * Prints medians in nanoseconds: `bare`, and what talp (`each`) and the libraries (`tool0`, ...)
 * add. `events` and `all` are the number and the time of those that talp has seen. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "batches.h"

enum { BARE, TALP, FIRST_LIBRARY, MOST_TOOLS = 4, EVENTS = 250, ROUNDS = 101 };

static char **libraries;
static int tool_count;

static void *find(void *library, const char *name) {
    void *found = dlsym(library, name);
    if (!found)
        exit(1);
    return found;
}

static void *open_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        exit(1);
    return library;
}

#ifdef __clang__
/* This program is the runtime's tool. It starts the others, and hands it their callbacks by turns.
 * Bare has none, but the runtime still keeps its records for a tool. */
#include <omp-tools.h>

enum { CALLBACKS = 64, SETTLING_NS = 20000 };

static ompt_callback_t callbacks[MOST_TOOLS][CALLBACKS];
static ompt_start_tool_result_t *tools[MOST_TOOLS];
static ompt_set_callback_t set_callback;
static int starting;

static ompt_set_result_t note_callback(ompt_callbacks_t event, ompt_callback_t callback) {
    callbacks[starting][event] = callback;
    return ompt_set_always;
}

static ompt_interface_fn_t look_up(const char *name) {
    return strcmp(name, "ompt_set_callback") == 0 ? (ompt_interface_fn_t)note_callback : NULL;
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data) {
    set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
    for (starting = TALP; starting < tool_count; starting++)
        if (!tools[starting] || !tools[starting]->initialize(look_up, device, data))
            exit(1);
    return 1;
}

static void finalize(ompt_data_t *data) {
    (void)data;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    static ompt_start_tool_result_t own = {.initialize = initialize, .finalize = finalize};
    for (int tool = TALP; tool < tool_count; tool++) {
        void *library = tool == TALP ? RTLD_NEXT : open_library(libraries[tool - FIRST_LIBRARY]);
        __typeof__(ompt_start_tool) *start = find(library, "ompt_start_tool");
        tools[tool] = start(version, runtime);
    }
    return &own;
}

static void nothing(void) {}

static void set_up(void) {
#pragma omp parallel num_threads(2)
    __asm__ volatile("");
}

/* The worker may yet make a last call, which must not find a null pointer. */
static void turn_to(int tool) {
    for (int event = 0; event < CALLBACKS; event++)
        if (callbacks[TALP][event])
            set_callback(event, nothing);
    for (double end = now_ns() + SETTLING_NS; now_ns() < end;)
        continue;
    for (int event = 0; event < CALLBACKS; event++)
        if (callbacks[TALP][event])
            set_callback(event, callbacks[tool][event]);
}

static void parallel(void) {
    for (int event = 0; event < EVENTS; event++) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
}

static void barrier(void) {
#pragma omp parallel num_threads(2)
    for (int event = 0; event < EVENTS; event++) {
#pragma omp barrier
    }
}

#else
/* The calls that GCC would make. */
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);
void GOMP_barrier(void);

typedef struct {
    __typeof__(GOMP_parallel) *parallel;
    __typeof__(GOMP_barrier) *barrier;
} entries;

static entries tools[MOST_TOOLS];
static struct { _Alignas(128) entries chosen; } turn;

static entries entries_of(const char *path) {
    void *library = open_library(path);
    return (entries){find(library, "GOMP_parallel"), find(library, "GOMP_barrier")};
}

static void set_up(void) {
    tools[BARE] = entries_of("libgomp.so.1");
    tools[TALP] = (entries){GOMP_parallel, GOMP_barrier};
    for (int tool = FIRST_LIBRARY; tool < tool_count; tool++)
        tools[tool] = entries_of(libraries[tool - FIRST_LIBRARY]);
}

static void turn_to(int tool) {
    turn.chosen = tools[tool];
}

static void nothing(void *data) {
    (void)data;
}

static void parallel(void) {
    for (int event = 0; event < EVENTS; event++)
        turn.chosen.parallel(nothing, NULL, 2, 0);
}

static void barriers(void *data) {
    (void)data;
    for (int event = 0; event < EVENTS; event++)
        turn.chosen.barrier();
}

static void barrier(void) {
    turn.chosen.parallel(barriers, NULL, 2, 0);
}
#endif

int main(int argc, char **argv) {
    if (argc < 2 || argc > MOST_TOOLS)
        return 2;
    void (*batch)(void) = strcmp(argv[1], "barrier") == 0 ? barrier : parallel;
    libraries = argv + 2;
    tool_count = argc;
    set_up();
    static double each[MOST_TOOLS][ROUNDS];
    double all = 0;
    for (int round = 0; round < ROUNDS; round++)
        for (int tool = BARE; tool < tool_count; tool++) {
            turn_to(tool);
            double start = now_ns();
            batch();
            double took = now_ns() - start;
            all += tool == TALP ? took : 0;
            each[tool][round] = took / EVENTS - (tool == BARE ? 0 : each[BARE][round]);
        }
    printf("events %d\nall %f\n", ROUNDS * EVENTS, all);
    printf("bare %f\neach %f\n", median_of(each[BARE], ROUNDS), median_of(each[TALP], ROUNDS));
    for (int tool = FIRST_LIBRARY; tool < tool_count; tool++)
        printf("tool%d %f\n", tool - FIRST_LIBRARY, median_of(each[tool], ROUNDS));
    return 0;
}
