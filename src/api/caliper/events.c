#include "src/api/caliper/events.h"

#include <string.h>

#include "src/api/caliper/nvtx.h"
#include "src/api/caliper/probe.h"
#include "src/base/log.h"
#include "src/core/component.h"
#include "src/core/listener.h"
#include "src/core/stack.h"
#include "src/job/monitor.h"

enum { WANT_BITS = 9, WANT_READINGS = TALP_CALI_WANT_MEMORY | TALP_CALI_WANT_IO };

_Atomic unsigned talp_cali_wants;

static void trace(talp_cali_thread *own, talp_cali_event_kind kind, const talp_path *path,
                  const void *subject) {
    talp_cali_trace_add(own, &(talp_cali_event){.kind = kind, .path = path, .subject = subject},
                        NULL);
}

/* What the thread has used since its last reading goes to the path that it has been in. */
static void settle(talp_cali_thread *own, const talp_path *path) {
    if (!talp_cali_events_wanted(WANT_READINGS))
        return;
    talp_cali_io moved = talp_cali_probe_read(own, path, talp_cali_events_wanted(TALP_CALI_WANT_IO),
                                              talp_cali_events_wanted(TALP_CALI_WANT_MEMORY));
    if ((moved.read || moved.written) && talp_cali_events_wanted(TALP_CALI_WANT_IO_TRACE))
        talp_cali_trace_add(
            own, &(talp_cali_event){.kind = TALP_CALI_IO, .path = path, .io = moved}, NULL);
}

static void region_begins(talp_thread *thread, const talp_path *path, bool resumed) {
    (void)resumed;
    talp_cali_thread *own = TALP_LOAD(talp_cali_wants) ? talp_cali_thread_of(thread) : NULL;
    if (!own)
        return;
    settle(own, path->parent);
    if (talp_cali_events_wanted(TALP_CALI_WANT_TRACE))
        trace(own, TALP_CALI_REGION_BEGIN, path, NULL);
    if (talp_cali_events_wanted(TALP_CALI_WANT_NVTX))
        talp_cali_nvtx_push(own, path);
}

static void region_ends(talp_thread *thread, const talp_path *path) {
    talp_cali_thread *own = talp_cali_thread_of(thread);
    if (!own)
        return;
    talp_cali_nvtx_pop(own, path);
    settle(own, path);
    if (talp_cali_events_wanted(TALP_CALI_WANT_TRACE))
        trace(own, TALP_CALI_REGION_END, path, NULL);
}

/* Caliper leaves out the first two. The monitor does not time the others. */
static bool is_shown(const char *function) {
    enum { FIRST_LETTER = sizeof "MPI_" - 1 };
    static const char *const hidden[] = {"MPI_Comm_rank",   "MPI_Comm_size",    "MPI_Init",
                                         "MPI_Init_thread", "MPI_Session_init", "MPI_Finalize"};
    for (size_t at = 0; at < sizeof hidden / sizeof *hidden; at++)
        if (function[FIRST_LETTER] == hidden[at][FIRST_LETTER] && strcmp(function, hidden[at]) == 0)
            return false;
    return true;
}

static void call_begins(talp_thread *thread, const char *function, unsigned profiled,
                        unsigned traced) {
    talp_cali_thread *own =
        talp_cali_events_wanted(profiled | traced) ? talp_cali_thread_of(thread) : NULL;
    if (!own || !is_shown(function))
        return;
    own->traces_call = talp_cali_events_wanted(traced);
    if (own->traces_call)
        trace(own, TALP_CALI_CALL_BEGIN, talp_stack_path(thread), function);
    if (talp_cali_events_wanted(profiled))
        talp_cali_probe_enter_call(own, talp_stack_path(thread), function);
}

static void mpi_begins(talp_thread *thread, const char *function) {
    call_begins(thread, function, TALP_CALI_WANT_MPI, TALP_CALI_WANT_MPI_TRACE);
}

static void cuda_begins(talp_thread *thread, const char *function) {
    call_begins(thread, function, TALP_CALI_WANT_CUDA, TALP_CALI_WANT_CUDA_TRACE);
}

static void call_ends(talp_thread *thread, const char *function) {
    talp_cali_thread *own = talp_cali_this_thread;
    if (!own)
        return;
    talp_cali_probe_leave_call(own);
    if (own->traces_call)
        trace(own, TALP_CALI_CALL_END, talp_stack_path(thread), function);
    own->traces_call = false;
}

static void settle_thread(talp_thread *thread) {
    talp_cali_thread *own =
        thread && talp_cali_events_wanted(WANT_READINGS) ? talp_cali_thread_of(thread) : NULL;
    if (own)
        settle(own, talp_stack_path(thread));
}

TALP_COMPONENT(caliper_events) = {.thread_end = settle_thread};

/* OpenMP's workers may do I/O without ever entering a region of their own. */
static void settle_worker(talp_thread *thread) {
    if (TALP_LOAD(thread->root) && talp_cali_events_wanted(TALP_CALI_WANT_IO))
        settle_thread(thread);
}

static void start_worker(talp_thread *thread) {
    if (!talp_cali_this_thread || !talp_cali_probe_has_reading(talp_cali_this_thread))
        settle_worker(thread);
}

void talp_cali_events_want(unsigned wants, int change) {
    static talp_listener listener = {.region_begin = region_begins,
                                     .region_end = region_ends,
                                     .mpi_begin = mpi_begins,
                                     .mpi_end = call_ends,
                                     .gpu_begin = cuda_begins,
                                     .gpu_end = call_ends,
                                     .runtime_enter = settle_worker,
                                     .runtime_leave = start_worker};
    static bool listening;
    static int wanted_by[WANT_BITS];
    unsigned now = 0;
    for (int bit = 0; bit < WANT_BITS; bit++) {
        wanted_by[bit] += wants & (1U << bit) ? change : 0;
        now |= wanted_by[bit] ? 1U << bit : 0;
    }
    if (now & ~TALP_LOAD(talp_cali_wants) & WANT_READINGS)
        talp_cali_probe_forget_readings();
    TALP_RELEASE(talp_cali_wants, now);
    if (now && !listening)
        talp_listen(&listener);
    listening |= now != 0;
}

void talp_cali_events_settle(void) {
    if (TALP_LOAD(talp_state) == TALP_ON && talp_cali_events_wanted(WANT_READINGS))
        settle_thread(talp_thread_get());
}

/* Whether the text of the value reads back as one of the attribute's type. */
static bool fits(const talp_cali_attribute *attribute, talp_cali_value value) {
    bool is_whole = value.type == CALI_TYPE_INT || value.type == CALI_TYPE_UINT;
    switch (attribute->type) {
    case CALI_TYPE_STRING:
        return true;
    case CALI_TYPE_DOUBLE:
        return is_whole || value.type == CALI_TYPE_DOUBLE;
    case CALI_TYPE_BOOL:
        return value.type == CALI_TYPE_BOOL;
    default:
        return value.type == attribute->type || (is_whole && value.as.integer >= 0);
    }
}

void talp_cali_events_attribute(talp_cali_event_kind kind, const talp_cali_attribute *attribute,
                                talp_cali_value value) {
    talp_thread *thread = talp_thread_get();
    talp_cali_thread *own = thread ? talp_cali_thread_of(thread) : NULL;
    if (!own || (attribute->properties & CALI_ATTR_HIDDEN))
        return;
    if (kind != TALP_CALI_VALUE_END && !fits(attribute, value)) {
        talp_warn_job("the attribute '%.100s' is of type %s; its values of other types are left "
                      "out of the trace",
                      attribute->name, talp_cali_type_name(attribute->type));
        value.type = CALI_TYPE_INV;
    }
    const talp_path *path = talp_stack_path(thread);
    if (talp_cali_events_wanted(TALP_CALI_WANT_IO_TRACE))
        settle(own, path);
    talp_cali_event event = {.kind = kind, .path = path, .subject = attribute, .value = value};
    talp_cali_trace_add(own, &event, value.type == CALI_TYPE_STRING ? value.as.text : NULL);
}
