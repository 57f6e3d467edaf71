/* OpenMP runtimes synchronise in ways that ThreadSanitizer cannot see. This tells it of the two
 * orders that talp relies on, and of no other: a team's work comes after its fork, and before its
 * join. Preload it after libtalp for libgomp, and with FOR_OMPT before libtalp for libomp. */
#define _GNU_SOURCE
#include <dlfcn.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);

#ifdef FOR_OMPT
#include <omp-tools.h>

static ompt_function_lookup_t real_lookup;
static ompt_initialize_t real_initialize;
static ompt_callback_t real[ompt_callback_dispatch + 1];

#define REAL(event, type) ((type)real[ompt_callback_##event])

/* Addresses of the team's own that no atomic word has. */
#define FORKED(team) ((char *)(team) + 1)
#define DONE(team) ((char *)(team) + 2)

/* By the time of the join, libomp may have given `parallel` to another team. */
static _Thread_local void *running[8];
static _Thread_local int depth;

static void on_fork(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                    unsigned size, int flags, const void *code) {
    REAL(parallel_begin, ompt_callback_parallel_begin_t)(task, frame, parallel, size, flags, code);
    running[depth++] = parallel->ptr;
    if (parallel->ptr)
        __tsan_release(FORKED(parallel->ptr));
}

static void on_work(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                    unsigned size, unsigned number, int flags) {
    if (endpoint == ompt_scope_begin && parallel && parallel->ptr)
        __tsan_acquire(FORKED(parallel->ptr));
    REAL(implicit_task, ompt_callback_implicit_task_t)
    (endpoint, parallel, task, size, number, flags);
}

static void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                    ompt_data_t *task, const void *code) {
    REAL(sync_region_wait, ompt_callback_sync_region_t)(kind, endpoint, parallel, task, code);
    if (endpoint == ompt_scope_begin && parallel && parallel->ptr)
        __tsan_release(DONE(parallel->ptr));
}

static void on_join(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *code) {
    void *team = running[--depth];
    if (team)
        __tsan_acquire(DONE(team));
    REAL(parallel_end, ompt_callback_parallel_end_t)(parallel, task, flags, code);
}

static ompt_set_result_t set_callback(ompt_callbacks_t event, ompt_callback_t callback) {
    static const ompt_callback_t ours[sizeof real / sizeof *real] = {
        [ompt_callback_parallel_begin] = (ompt_callback_t)on_fork,
        [ompt_callback_implicit_task] = (ompt_callback_t)on_work,
        [ompt_callback_sync_region_wait] = (ompt_callback_t)on_wait,
        [ompt_callback_parallel_end] = (ompt_callback_t)on_join,
    };
    real[event] = callback;
    ompt_set_callback_t set = (ompt_set_callback_t)real_lookup("ompt_set_callback");
    return set(event, ours[event] ? ours[event] : callback);
}

static ompt_interface_fn_t look_up(const char *name) {
    ompt_interface_fn_t found = real_lookup(name);
    return found == real_lookup("ompt_set_callback") ? (ompt_interface_fn_t)set_callback : found;
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool) {
    real_lookup = lookup;
    return real_initialize(look_up, device, tool);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    __typeof__(ompt_start_tool) *start = dlsym(RTLD_NEXT, "ompt_start_tool");
    ompt_start_tool_result_t *tool = start(version, runtime);
    real_initialize = tool->initialize;
    tool->initialize = initialize;
    return tool;
}

#else

typedef struct {
    void (*body)(void *);
    void *data;
    char forked;
    char done;
} team;

static void work(void *shared) {
    team *own = shared;
    __tsan_acquire(&own->forked);
    own->body(own->data);
    __tsan_release(&own->done);
}

void GOMP_parallel(void (*body)(void *), void *data, unsigned size, unsigned flags) {
    __typeof__(GOMP_parallel) *parallel = dlsym(RTLD_NEXT, "GOMP_parallel");
    team own = {body, data, 0, 0};
    __tsan_release(&own.forked);
    parallel(work, &own, size, flags);
    __tsan_acquire(&own.done);
}

#endif
