/* Nanoseconds per start and stop of a region. It builds against talp, with -DHANDLES against DLB,
 * and with -DNAMES against Caliper. With an argument, it is for instructions.py. */
#include "batches.h"
#include "instructions.h"

#if !defined(HANDLES) && !defined(NAMES)
#define HANDLES
#define NAMES
#endif

enum { EVENTS = 2000, DEPTH = 16, MANY = 64 };

static void (*print)(const char *, void (*)(int), int) = print_best;

#ifdef HANDLES
#include <dlb.h>
#include <dlb_talp.h>

static dlb_monitor_t *region;

static void by_handle(int events) {
    for (int event = 0; event < events; event++) {
        DLB_MonitoringRegionStart(region);
        DLB_MonitoringRegionStop(region);
    }
}

static void measure_handles(void) {
    DLB_Init(0, NULL, NULL);
    region = DLB_MonitoringRegionRegister("timed");
    print("handle", by_handle, EVENTS);
    for (int level = 0; level < DEPTH; level++)
        DLB_MonitoringRegionStart(DLB_MonitoringRegionRegister(NULL));
    print("handle_deep", by_handle, EVENTS);
    for (int level = 0; level < DEPTH; level++)
        DLB_MonitoringRegionStop(DLB_LAST_OPEN_REGION);
}
#endif

#ifdef NAMES
#include <caliper/cali.h>
#include <string.h>

static char names[MANY][24];

static void by_name(int events) {
    for (int event = 0; event < events; event++) {
        CALI_MARK_BEGIN("compute forces");
        CALI_MARK_END("compute forces");
    }
}

static void by_name_in_one_buffer(int events) {
    char name[sizeof *names];
    for (int event = 0; event < events; event++) {
        memcpy(name, names[event % MANY], sizeof name);
        CALI_MARK_BEGIN(name);
        CALI_MARK_END(name);
    }
}

/* No order repeats, so the processor cannot learn one. */
static unsigned any_name(void) {
    static unsigned random;
    random = random * 1664525 + 1013904223;
    return (random >> 24) % MANY;
}

static void by_shuffled_name_in_one_buffer(int events) {
    char name[sizeof *names];
    for (int event = 0; event < events; event++) {
        memcpy(name, names[any_name()], sizeof name);
        CALI_MARK_BEGIN(name);
        CALI_MARK_END(name);
    }
}

#ifdef HANDLES
static dlb_monitor_t *handles[MANY];

/* The least that a look-up must do: find the end of a name that was just written, and choose the
 * region by its last letters. */
static void by_handle_after_strlen(int events) {
    char name[sizeof *names];
    for (int event = 0; event < events; event++) {
        memcpy(name, names[any_name()], sizeof name);
        const char *end = name + strlen(name);
        dlb_monitor_t *handle = handles[((unsigned)end[-2] * 10 + (unsigned)end[-1]) % MANY];
        DLB_MonitoringRegionStart(handle);
        DLB_MonitoringRegionStop(handle);
    }
}
#endif

static void by_many_names(int events) {
    for (int event = 0; event < events; event++) {
        CALI_MARK_BEGIN(names[event % MANY]);
        CALI_MARK_END(names[event % MANY]);
    }
}

static void measure_names(void) {
    for (int at = 0; at < MANY; at++)
        snprintf(names[at], sizeof *names, "compute level %d", at);
    print("name", by_name, EVENTS);
    print("name_many", by_many_names, EVENTS);
    print("name_reused_buffer", by_name_in_one_buffer, EVENTS);
    print("name_shuffled", by_shuffled_name_in_one_buffer, EVENTS);
#ifdef HANDLES
    for (int at = 0; at < MANY; at++)
        handles[at] = DLB_MonitoringRegionRegister(names[at]);
    print("strlen_shuffled", by_handle_after_strlen, EVENTS);
#endif
}
#endif

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1)
        print = print_count;
    print("floor", read_twice, EVENTS);
#ifdef HANDLES
    measure_handles();
#endif
#ifdef NAMES
    measure_names();
#endif
    return 0;
}
