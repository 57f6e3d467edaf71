#include "src/sources/sampling/sampler.h"

#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "src/base/background.h"
#include "src/base/lock.h"
#include "src/base/log.h"
#include "src/base/unwind.h"
#include "src/core/component.h"
#include "src/core/stack.h"
#include "src/sources/sampling/interrupt.h"

/* The sleep between two scans for new threads grows with the time since one was last found. */
enum { SHORTEST_NAP_NS = 2000000, LONGEST_NAP_NS = 64000000, NAPS_IN_A_CALM = 32 };

_Atomic bool talp_samplers_are_unwatched;

static talp_sampler samplers[TALP_MAX_TIMER_SETS];
static _Atomic bool paused;
static bool is_application;
static sem_t started; /* wakes the watcher when it has nothing to watch */

/* Returns the number of steps, or 0 if there is no room for a module. */
static size_t walk(talp_sampler *sampler, const ucontext_t *context, talp_sample_step *steps) {
    size_t most = sampler->sampling.call_paths ? TALP_MAX_SAMPLE_DEPTH : 1;
    size_t depth = 0;
    const struct link_map *object = NULL;
    const talp_sample_module *module = NULL;
    talp_unwind_outcome outcome = TALP_UNWOUND;
    talp_unwinder frame;
    talp_unwind_begin(&frame, context);
    /* Our own frames count towards a limit too, since wrong rules may lead in a circle. */
    for (int walked = 0;
         outcome == TALP_UNWOUND && depth < most && walked < 4 * TALP_MAX_SAMPLE_DEPTH;
         walked++, outcome = talp_unwind_step(&frame)) {
        if (talp_unwind_is_ours(&frame) || frame.cfi.is_signal_frame)
            continue;
        if (frame.object != object) {
            object = frame.object;
            if (!(module = talp_sample_tree_module(sampler->tree, object->l_name, object->l_addr)))
                return 0;
        }
        if (!depth && sampler->sampling.lines)
            steps[depth++] = (talp_sample_step){TALP_STEP_INSTRUCTION, module, frame.address};
        steps[depth++] = (talp_sample_step){TALP_STEP_FUNCTION, module, frame.cfi.function};
    }
    if (!depth || (outcome != TALP_UNWIND_AT_TOP && sampler->sampling.call_paths))
        steps[depth++] = (talp_sample_step){.kind = TALP_STEP_LOST};
    return depth;
}

static void record(talp_sampler *sampler, const ucontext_t *context, int64_t periods) {
    const talp_sampling *wanted = &sampler->sampling;
    const talp_thread *thread = talp_this_thread;
    talp_sample_step region = {.kind = TALP_STEP_REGION,
                               .owner = thread ? talp_stack_path(thread) : &talp_root_path};
    if (!wanted->call_paths && !wanted->functions && !wanted->modules && !wanted->lines) {
        talp_sample_tree_count(sampler->tree, &region, 1, periods);
        return;
    }
    talp_sample_step *steps = talp_sample_tree_borrow(sampler->tree);
    size_t depth = steps ? walk(sampler, context, steps) : 0;
    if (depth)
        steps[depth++] = region;
    talp_sample_tree_count(sampler->tree, steps, depth, periods);
    if (steps)
        talp_sample_tree_give_back(sampler->tree, steps);
}

static void on_timer(const siginfo_t *info, const ucontext_t *context) {
    int index;
    int64_t periods = talp_timer_periods(info, &index);
    talp_sampler *sampler = &samplers[index];
    sampler->handlers++;
    if (sampler->running) {
        sampler->periods += periods;
        if (!TALP_LOAD(paused) && !talp_is_observer)
            record(sampler, context, periods);
    }
    sampler->handlers--;
}

/* Returns whether any thread was new. */
static bool follow_threads(talp_sampler *sampler) {
    int64_t now = talp_monotonic_ns();
    int64_t missed = sampler->followed_at && !TALP_LOAD(paused) ? now - sampler->followed_at : 0;
    sampler->followed_at = now;
    return sampler->sampling.all_threads && talp_timers_follow(&sampler->timers, missed);
}

static bool is_running(const talp_sampler *sampler) {
    /* In a forked child, the timers' ids may be those of the application's. */
    return sampler->running && sampler->process == getpid();
}

/* Returns whether any sampler runs. */
static bool follow_for_all(bool *found_new) {
    bool any_runs = false;
    for (talp_sampler *each = samplers; each < samplers + TALP_MAX_TIMER_SETS; each++) {
        if (is_running(each)) {
            any_runs = true;
            *found_new |= follow_threads(each);
        }
    }
    /* glibc installs its own handler when it starts its first thread. */
    if (any_runs)
        talp_interrupt_take(on_timer);
    return any_runs;
}

static void watch(void) {
    for (int64_t calm = 0; talp_background_goes_on();) {
        int64_t nap = calm / NAPS_IN_A_CALM + SHORTEST_NAP_NS;
        nap = nap < LONGEST_NAP_NS ? nap : LONGEST_NAP_NS;
        talp_sleep_until(talp_monotonic_ns() + nap);
        bool found_new = false;
        talp_lock();
        bool any_runs = follow_for_all(&found_new);
        talp_unlock();
        calm = found_new || !any_runs ? 0 : calm + nap;
        if (!any_runs)
            sem_timedwait(&started, &(struct timespec){.tv_sec = time(NULL) + 2});
    }
}

/* If it cannot start, threads from pthread_create are still found. */
static void start_watcher(void) {
    static pid_t watched;
    if (watched != getpid()) {
        sem_init(&started, 0, 0);
        if (talp_background_start("talp-sampler", watch) != 0)
            return;
        watched = getpid();
        talp_interrupt_take(on_timer);
    }
    TALP_STORE(talp_samplers_are_unwatched, false);
    int wakeups = 0;
    if (sem_getvalue(&started, &wakeups) == 0 && wakeups < 1)
        sem_post(&started);
}

static bool any_is_running(void) {
    bool any_runs = false;
    for (const talp_sampler *each = samplers; each < samplers + TALP_MAX_TIMER_SETS; each++)
        any_runs |= is_running(each);
    return any_runs;
}

void talp_samplers_note_new_thread(void) {
    /* No launcher starts this many, and each scan goes through all of them. */
    enum { MANY_THREADS = 64 };
    static int seen;
    if (!any_is_running())
        return;
    talp_lock();
    follow_for_all(&(bool){false});
    if (++seen == MANY_THREADS)
        start_watcher();
    talp_unlock();
}

static void start_with_monitor(void) {
    is_application = true;
    if (any_is_running())
        start_watcher();
}

static void clock_toggles(bool running) {
    TALP_STORE(paused, !running);
}

TALP_COMPONENT(sampling) = {.start = start_with_monitor, .clock_toggles = clock_toggles};

talp_sampler *talp_sampler_new(talp_sampling wanted) {
    int index = 0;
    while (index < TALP_MAX_TIMER_SETS && samplers[index].tree)
        index++;
    if (index == TALP_MAX_TIMER_SETS) {
        talp_warn_job("a sample profile is not taken: %d others exist already", index);
        return NULL;
    }
    talp_sampler *sampler = &samplers[index];
    if (!(sampler->tree = talp_sample_tree_new())) {
        talp_warn_job("a sample profile is not taken: out of memory");
        return NULL;
    }
    sampler->sampling = wanted;
    sampler->timers = (talp_timers){.index = index, .period_ns = TALP_SECOND_NS / wanted.frequency};
    sampler->process = getpid();
    sampler->used_ns = 0;
    sampler->periods = 0;
    return sampler;
}

void talp_sampler_free(talp_sampler *sampler) {
    if (!sampler || sampler->process != getpid())
        return;
    talp_sampler_stop(sampler);
    while (sampler->handlers)
        sched_yield();
    talp_sample_tree_free(sampler->tree);
    sampler->tree = NULL;
}

static int64_t process_used_ns(void) {
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * (int64_t)TALP_SECOND_NS + used.tv_nsec;
}

bool talp_sampler_start(talp_sampler *sampler) {
    if (!talp_interrupt_take(on_timer)) {
        talp_warn_job("no samples are taken: that needs glibc on x86-64 or AArch64");
        return false;
    }
    sampler->used_ns -= process_used_ns();
    sampler->followed_at = 0;
    sampler->running = true;
    talp_timers_add(&sampler->timers, (int)syscall(SYS_gettid), 0);
    follow_threads(sampler);
    TALP_STORE(talp_samplers_are_unwatched, true);
    if (is_application)
        start_watcher();
    return true;
}

void talp_sampler_stop(talp_sampler *sampler) {
    if (!is_running(sampler))
        return;
    talp_timers_delete(&sampler->timers);
    sampler->running = false;
    sampler->used_ns += process_used_ns();
}

void talp_sampler_warn_of_gaps(const talp_sampler *sampler) {
    /* Less than this may be chance. */
    enum { TELLING_PERIODS = 20, TELLING_NS = 100000000 };
    int64_t used = sampler->used_ns + (sampler->running ? process_used_ns() : 0);
    int64_t unseen = used - sampler->periods * sampler->timers.period_ns;
    if (sampler->sampling.call_paths && !talp_can_unwind())
        talp_warn_job("samples have no callers: that needs a talp built with glibc 2.35 or later");
    if (sampler->timers.error)
        talp_warn_job("some threads were not sampled, since they could not be listed in /proc or "
                      "given a timer (see ulimit -i): %s",
                      strerror(sampler->timers.error));
    else if (sampler->sampling.all_threads && unseen > used / 10 && unseen > TELLING_NS &&
             unseen > TELLING_PERIODS * sampler->timers.period_ns)
        talp_warn_job("more than a tenth of the CPU time is in no sample: %s",
                      talp_timers_count_system_time()
                          ? "threads, or the stretches between start and stop, lasted only a few "
                            "milliseconds"
                          : "on this kernel, time in system calls cannot be sampled safely");
}
