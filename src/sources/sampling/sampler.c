#include "src/sources/sampling/sampler.h"

#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "src/base/at_load.h"
#include "src/base/background.h"
#include "src/base/cpu_clock.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/base/log.h"
#include "src/base/readable.h"
#include "src/base/valgrind.h"
#include "src/core/component.h"
#include "src/core/stack.h"
#include "src/sources/sampling/interrupt.h"
#include "src/sources/sampling/walk.h"

/* The sleep between two scans for new threads grows with the time since one was last found. */
enum { SHORTEST_NAP_NS = 2000000, LONGEST_NAP_NS = 64000000, NAPS_IN_A_CALM = 32 };

static talp_sampler samplers[TALP_MAX_TIMER_SETS];
talp_sampler *const talp_default_sampler = samplers;
static talp_sampler *const first_of_configs = samplers + 1;
static talp_sampler *const samplers_end = samplers + TALP_MAX_TIMER_SETS;

TALP_SET_AT_LOAD _Atomic bool talp_samplers_have_started;

static _Atomic bool paused;
static _Atomic pid_t watched; /* the process that has the watcher */
static bool is_application;
static sem_t started; /* wakes the watcher when it has nothing to watch */

/* The timers belong to one thread of this process at a time. That is no mutex, since a handler may
 * take them, and a fork may leave them taken. */
static _Atomic pid_t timers_taken_in;
static _Atomic bool may_have_new_threads;

static bool try_to_take_timers(void) {
    pid_t process = getpid();
    return atomic_exchange(&timers_taken_in, process) != process;
}

static void take_timers(void) {
    while (!try_to_take_timers())
        sched_yield();
}

static void release_timers(void) {
    timers_taken_in = 0;
}

/* Returns whether any thread was new. */
static bool follow_threads(talp_sampler *sampler) {
    int64_t now = talp_monotonic_ns();
    int64_t missed = sampler->followed_at && !TALP_LOAD(paused) ? now - sampler->followed_at : 0;
    sampler->followed_at = now;
    return sampler->sampling.all_threads && talp_timers_follow(&sampler->timers, missed);
}

bool talp_sampler_is_running(const talp_sampler *sampler) {
    /* In a forked child, the timers' ids may be those of the application's. */
    return sampler->running && sampler->process == getpid();
}

static bool any_is_running(const talp_sampler *from) {
    while (from < samplers_end && !talp_sampler_is_running(from))
        from++;
    return from < samplers_end;
}

/* With the timers taken. Returns whether any thread was new. */
static bool follow_for_all(void) {
    bool found_new = false;
    may_have_new_threads = false;
    for (talp_sampler *each = samplers; each < samplers_end; each++)
        if (talp_sampler_is_running(each))
            found_new |= follow_threads(each);
    return found_new;
}

/* A scan goes through all threads, and a program may start thousands a second. So scans get a fixed
 * time and a share of the process's CPU time. A thread that has to wait for a later scan gives its
 * time until then to its first sample. */
static bool may_scan(int64_t spent_ns, int64_t now) {
    enum { FREE_NS = 4000000, SHARE = 1000, PAUSE_NS = 2000000 };
    static int64_t earned_ns;
    static int64_t asked_at;
    if (spent_ns > FREE_NS + earned_ns && now - asked_at > PAUSE_NS) {
        earned_ns = talp_process_cpu_ns() / SHARE;
        asked_at = now;
    }
    return spent_ns <= FREE_NS + earned_ns;
}

static void follow_if_cheap(void) {
    static int64_t spent_ns;
    if (!try_to_take_timers())
        return;
    int64_t began = talp_monotonic_ns();
    if (may_scan(spent_ns, began)) {
        /* The new thread may take our CPU meanwhile, which is no cost of ours. */
        enum { LONGEST_NS = 20000, LONGEST_NS_A_THREAD = 1000 };
        size_t threads = talp_default_sampler->running ? talp_default_sampler->timers.count : 0;
        int64_t longest = LONGEST_NS + LONGEST_NS_A_THREAD * (int64_t)threads;
        follow_for_all();
        int64_t took = talp_monotonic_ns() - began;
        spent_ns += took < longest ? took : longest;
    }
    release_timers();
}

static void take_sample(void *argument) {
    const talp_sample *sample = argument;
    if (!TALP_LOAD(paused) && !talp_is_observer)
        sample->sampler->record(sample);
    if (sample->sampler == talp_default_sampler && sample->room && !talp_is_observer)
        TALP_CALL_COMPONENTS(tick);
    if (TALP_LOAD(may_have_new_threads) && sample->room)
        follow_if_cheap();
}

/* The interrupted stack may have room for little more than the kernel's frame. Checkers of memory
 * would have to be told of the switch. */
static void take_sample_in_room(talp_sample *sample) {
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
    if (sample->room && !TALP_LOAD(talp_samples_under_valgrind)) {
        talp_call_on_stack(sample, take_sample, sample->room->stack + sizeof sample->room->stack);
        return;
    }
#endif
    take_sample(sample);
}

static void on_timer(const siginfo_t *info, const ucontext_t *context) {
    int index = talp_timer_set(info);
    if (index < 0)
        return;
    talp_sampler *sampler = &samplers[index];
    talp_ticks arrived = talp_clock_now();
    sampler->handlers++;
    if (sampler->running) {
        talp_sample sample = {sampler, context, talp_timer_ns(&sampler->timers, info),
                              talp_sample_tree_borrow(sampler->tree)};
        sampler->seen_ns += sample.ns;
        take_sample_in_room(&sample);
        if (sample.room)
            talp_sample_tree_give_back(sampler->tree, sample.room);
    }
    sampler->handlers--;
    talp_thread *thread = talp_thread_find();
    if (thread)
        talp_own_cost_add_signal(&thread->own_cost, talp_clock_now() - arrived);
    TALP_CALL_COMPONENTS(after_sample);
}

/* glibc installs its own handler when it starts its first thread. */
static void take_signal_again(void) {
    talp_interrupt_take(on_timer);
}

void talp_samplers_follow(void) {
    if (!any_is_running(samplers))
        return;
    take_signal_again();
    if (try_to_take_timers()) {
        follow_for_all();
        release_timers();
    }
}

static void watch(void) {
    for (int64_t calm = 0; talp_background_goes_on();) {
        int64_t nap = calm / NAPS_IN_A_CALM + SHORTEST_NAP_NS;
        nap = nap < LONGEST_NAP_NS ? nap : LONGEST_NAP_NS;
        talp_sleep_until(talp_monotonic_ns() + nap);
        take_timers();
        bool found_new = follow_for_all();
        release_timers();
        bool is_needed = any_is_running(first_of_configs);
        calm = found_new || !is_needed ? 0 : calm + nap;
        if (!is_needed)
            sem_timedwait(&started, &(struct timespec){.tv_sec = time(NULL) + 2});
    }
}

/* For Caliper's configs, whose cost is the user's choice. */
static void start_watcher(void) {
    if (watched != getpid()) {
        sem_init(&started, 0, 0);
        if (talp_background_start("talp-sampler", watch) != 0)
            return;
        watched = getpid();
    }
    int wakeups = 0;
    if (sem_getvalue(&started, &wakeups) == 0 && wakeups < 1)
        sem_post(&started);
}

void talp_samplers_note_new_thread(void) {
    /* No launcher starts this many. */
    enum { MANY_THREADS = 64 };
    static _Atomic int seen;
    if (!any_is_running(samplers))
        return;
    take_signal_again();
    may_have_new_threads = true;
    follow_if_cheap();
    TALP_CALL_COMPONENTS(after_thread_start);
    if (any_is_running(first_of_configs) && ++seen == MANY_THREADS) {
        talp_lock();
        start_watcher();
        talp_unlock();
    }
}

static void start_with_monitor(void) {
    is_application = true;
    if (any_is_running(first_of_configs))
        start_watcher();
}

static void clock_toggles(bool running) {
    TALP_STORE(paused, !running);
}

TALP_COMPONENT(sampling) = {.start = start_with_monitor, .clock_toggles = clock_toggles};

static void record_for_config(const talp_sample *sample) {
    talp_sample_tree *tree = sample->sampler->tree;
    const talp_sampling *wanted = &sample->sampler->sampling;
    const talp_thread *thread = talp_this_thread;
    talp_sample_step region = {.kind = TALP_STEP_REGION,
                               .owner = thread ? talp_stack_path(thread) : &talp_root_path};
    uint32_t node = talp_sample_tree_reach(tree, 0, &region, 1, UINT32_MAX);
    if (node && (wanted->call_paths || wanted->functions || wanted->modules || wanted->lines)) {
        talp_sample_step *steps = sample->room ? sample->room->steps : NULL;
        size_t depth =
            steps ? talp_sample_walk(tree, sample->context, wanted->call_paths, sample->room) : 0;
        size_t skipped = depth && !wanted->lines && steps[0].kind == TALP_STEP_INSTRUCTION;
        node =
            depth ? talp_sample_tree_reach(tree, node, steps + skipped, depth - skipped, UINT32_MAX)
                  : 0;
    }
    talp_sample_tree_count(tree, node, sample->ns / sample->sampler->timers.period_ns);
}

talp_sampler *talp_sampler_new(talp_sampling wanted) {
    talp_sampler *sampler = first_of_configs;
    while (sampler < samplers_end && sampler->tree)
        sampler++;
    if (sampler == samplers_end) {
        talp_warn_job("a sample profile is not taken: %d others exist already",
                      (int)(sampler - first_of_configs));
        return NULL;
    }
    if (!(sampler->tree = talp_sample_tree_new(TALP_CONFIG_SAMPLE_NODES))) {
        talp_warn_job("a sample profile is not taken: out of memory");
        return NULL;
    }
    sampler->sampling = wanted;
    sampler->record = record_for_config;
    sampler->timers = (talp_timers){.index = (int)(sampler - samplers),
                                    .period_ns = TALP_SECOND_NS / wanted.frequency};
    sampler->process = getpid();
    sampler->used_ns = 0;
    sampler->seen_ns = 0;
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

bool talp_sampler_start(talp_sampler *sampler) {
    talp_samples_under_valgrind = talp_is_under_valgrind();
    /* On such a stack Valgrind does not grow the thread's own, and kills the process. */
    if (talp_samples_under_valgrind)
        talp_interrupt_avoid_signal_stacks();
    else
        talp_readable_choose_quickest();
    if (!talp_interrupt_take(on_timer))
        return false;
    talp_samplers_have_started = true;
    talp_after_background_start = take_signal_again;
    take_timers();
    sampler->used_ns -= talp_process_cpu_ns();
    sampler->followed_at = 0;
    sampler->running = true;
    talp_timers_add(&sampler->timers, talp_own_tid(), 0);
    follow_threads(sampler);
    release_timers();
    if (is_application && sampler != talp_default_sampler)
        start_watcher();
    return true;
}

void talp_sampler_stop(talp_sampler *sampler) {
    if (!talp_sampler_is_running(sampler))
        return;
    take_timers();
    sampler->running = false;
    talp_timers_delete(&sampler->timers);
    sampler->used_ns += talp_process_cpu_ns();
    release_timers();
}

int64_t talp_sampler_unseen_ns(const talp_sampler *sampler) {
    return sampler->used_ns + (sampler->running ? talp_process_cpu_ns() : 0) - sampler->seen_ns;
}

void talp_sampler_warn_of_gaps(const talp_sampler *sampler) {
    /* Less than this may be chance. */
    enum { TELLING_PERIODS = 20, TELLING_NS = 100000000 };
    int64_t unseen = talp_sampler_unseen_ns(sampler);
    int64_t used = unseen + sampler->seen_ns;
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
