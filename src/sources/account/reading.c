#include "src/sources/account/reading.h"

#include <unistd.h>

#include "src/base/bounds.h"
#include "src/base/cpu_clock.h"
#include "src/sources/account/suspension.h"

enum { UNENDED_WAIT_NS = 20000000 }; /* a wait for a CPU that another thread cannot see yet */

static _Atomic int64_t queued_in_global;
static _Atomic bool lacks_cpu_time;
static _Atomic bool lacks_queued_time;
static _Atomic int64_t tick_ns;

static void lack(_Atomic bool *lacking, const talp_thread *thread, int tid) {
    /* A thread that has just ended has no times either. */
    if (!thread || (TALP_ACQUIRE(thread->tid) == tid && talp_thread_cpu_ns(tid) >= 0))
        TALP_STORE(*lacking, true);
}

/* `thread` is NULL at load time. */
void talp_reading_begin(talp_reading *own, const talp_thread *thread, int tid) {
    int64_t queued = talp_kernel_queued_ns(tid);
    if (queued < 0)
        lack(&lacks_queued_time, thread, tid);
    if (TALP_LOAD(own->tid) != tid)
        talp_kernel_release(&own->schedstat);
    own->sampled = talp_thread_clock_ns(tid, TALP_CPU_SAMPLED);
    own->system = own->sampled - talp_thread_clock_ns(tid, TALP_CPU_SAMPLED_USER);
    own->missing = 0;
    own->counts = (talp_kernel_counts){-1, -1, -1};
    TALP_STORE(own->queued, talp_at_least_0(queued));
    TALP_STORE(own->preempted, 0);
    TALP_STORE(own->cpu, talp_thread_cpu_ns(tid));
    TALP_STORE(own->read_at, own->queued_at = thread ? talp_suspension_now() : 0);
    TALP_RELEASE(own->tid, tid);
}

void talp_reading_begin_own(talp_reading *own, const talp_thread *thread, int tid) {
    talp_reading_begin(own, thread, tid);
    own->counts = talp_kernel_own_counts();
    /* The kernel starts a thread at 0, and a new worker has waited for its first turn. */
    queued_in_global += TALP_LOAD(thread->root) ? TALP_LOAD(own->queued) : 0;
}

void talp_reading_begin_first(talp_reading *own) {
    TALP_STORE(tick_ns, talp_kernel_tick_ns());
    talp_reading_begin(own, NULL, getpid());
    TALP_STORE(lacks_cpu_time, TALP_LOAD(own->cpu) < 0 || own->sampled < 0);
}

void talp_reading_divide_past(const talp_reading *own, int64_t length,
                              int64_t found[TALP_KERNEL_KINDS]) {
    int64_t ran = talp_min(talp_at_least_0(TALP_LOAD(own->cpu)), length);
    found[TALP_CHARGE_SYSTEM] =
        own->sampled > 0 ? (int64_t)((talp_int128)ran * own->system / own->sampled) : 0;
    found[TALP_CHARGE_RUN_QUEUE] = talp_min(TALP_LOAD(own->queued), length - ran);
    found[TALP_CHARGE_BLOCKED] = length - ran - found[TALP_CHARGE_RUN_QUEUE];
    queued_in_global += found[TALP_CHARGE_RUN_QUEUE];
}

/* Returns what the thread has waited beyond its known preemptions. */
static int64_t note_queued(talp_reading *own, const talp_thread *thread, int64_t queued) {
    if (queued < 0) {
        lack(&lacks_queued_time, thread, TALP_LOAD(own->tid));
        return 0;
    }
    int64_t gained = talp_at_least_0(queued - TALP_LOAD(own->queued));
    int64_t unexplained = talp_at_least_0(gained - TALP_LOAD(own->preempted));
    queued_in_global += gained;
    TALP_STORE(own->queued, queued);
    TALP_STORE(own->preempted, 0);
    own->queued_at = TALP_LOAD(own->read_at);
    return unexplained;
}

/* A thread that shares its CPU may get more or fewer ticks than its time is worth. So where there
 * are enough, they only give the share of what it `ran`. */
static int64_t read_system_time(talp_reading *own, int tid, int64_t ran) {
    enum { ENOUGH_TICKS = 3 };
    int64_t sampled = talp_thread_clock_ns(tid, TALP_CPU_SAMPLED);
    int64_t all = sampled - own->sampled;
    if (all <= 0)
        return 0;
    own->sampled = sampled;
    int64_t user = talp_thread_clock_ns(tid, TALP_CPU_SAMPLED_USER);
    int64_t gained = user < 0 ? 0 : talp_at_least_0(sampled - user - own->system);
    own->system += gained;
    bool has_enough = ran >= ENOUGH_TICKS * TALP_LOAD(tick_ns) && gained <= all;
    return has_enough ? (int64_t)((talp_int128)ran * gained / all) : gained;
}

/* Reads the clocks, and leaves the time off a CPU in `missing`. Returns the time on one, or -1.
 * `tid` is 0 for the calling thread, which is quicker. */
static int64_t read_clocks(talp_reading *own, const talp_thread *thread, int tid, talp_ticks *now,
                           talp_interval *interval) {
    int64_t cpu = talp_thread_cpu_ns(tid);
    if (cpu < 0)
        lack(&lacks_cpu_time, tid ? thread : NULL, tid);
    /* The child of a vfork shares the record, and has a younger clock. */
    if (cpu < 0 || cpu < TALP_LOAD(own->cpu))
        return -1;
    *now = talp_suspension_now();
    talp_scale scale = talp_clock_recent_scale(*now);
    int64_t ran = talp_at_least_0(cpu - TALP_LOAD(own->cpu));
    interval->length = talp_scaled(talp_at_least_0(*now - TALP_LOAD(own->read_at)), scale);
    interval->last =
        talp_min(talp_scaled(talp_at_least_0(*now - TALP_LOAD(thread->stretch_began)), scale),
                 interval->length);
    interval->tick = TALP_LOAD(tick_ns);
    interval->found[TALP_CHARGE_SYSTEM] = read_system_time(own, tid, ran);
    own->missing += interval->length - ran;
    /* The two clocks drift, and that must not hide a later sleep. */
    own->missing = -talp_min(-own->missing, 4 * (int64_t)TALP_READING_NOISE_NS);
    TALP_STORE(own->cpu, cpu);
    TALP_STORE(own->read_at, *now);
    return ran;
}

/* Of `missing`, this much was spent ready to run, and the rest asleep. */
static void divide_missing(talp_reading *own, int64_t ready, talp_interval *interval) {
    int64_t missing = talp_at_least_0(own->missing);
    interval->found[TALP_CHARGE_RUN_QUEUE] = talp_min(ready, missing);
    interval->found[TALP_CHARGE_BLOCKED] = missing - interval->found[TALP_CHARGE_RUN_QUEUE];
    own->missing -= missing;
}

/* In the account's own thread. */
static void leave_out_stop(talp_reading *own, talp_interval *interval) {
    int64_t asleep = interval->found[TALP_CHARGE_BLOCKED];
    if (!talp_suspension_explains(asleep, interval->is_useful))
        return;
    interval->found[TALP_CHARGE_BLOCKED] = 0;
    interval->length -= asleep;
    interval->last = talp_at_least_0(interval->last - asleep);
    talp_ticks ticks = talp_ticks_of(asleep, talp_clock_scale());
    TALP_ADD(own->read_at, -ticks);
    own->queued_at = talp_min(own->queued_at, TALP_LOAD(own->read_at));
}

/* A thread that has not slept was ready all along, whoever kept it from running: another thread,
 * a cgroup's quota or a hypervisor. */
static void explain_own(talp_reading *own, const talp_thread *thread,
                        const talp_attribution *attribution, int64_t ran, talp_interval *interval) {
    bool is_in_burst = !attribution->is_pausing;
    talp_kernel_counts before = own->counts;
    if (own->missing < TALP_READING_NOISE_NS && !is_in_burst) {
        own->counts.faults = -1;
        return;
    }
    own->counts = talp_kernel_own_counts();
    interval->faults = before.faults < 0 ? 0 : own->counts.faults - before.faults;
    if (own->missing < TALP_READING_NOISE_NS)
        return;
    bool has_slept = before.sleeps < 0 || own->counts.sleeps != before.sleeps;
    if (has_slept && interval->is_useful &&
        talp_interval_proves(attribution, interval, own->missing))
        own->sleeps_in_useful_time = true;
    int64_t ready = 0;
    if (!has_slept) {
        ready = own->missing;
        TALP_ADD(own->preempted, ready);
    } else if (own->sleeps_in_useful_time) {
        if (!TALP_LOAD(lacks_queued_time))
            ready = note_queued(own, thread,
                                talp_kernel_queued_ns_often(TALP_LOAD(own->tid), &own->schedstat));
        ready += talp_kernel_stolen_ns(ran);
    }
    divide_missing(own, ready, interval);
}

bool talp_reading_take_own(talp_reading *own, const talp_thread *thread,
                           const talp_attribution *attribution, talp_ticks *now,
                           talp_interval *interval) {
    int64_t ran = read_clocks(own, thread, 0, now, interval);
    if (ran < 0)
        return false;
    explain_own(own, thread, attribution, ran, interval);
    leave_out_stop(own, interval);
    return true;
}

/* The kernel adds a wait for a CPU to its sum only when that ends. Returns how much of the time
 * that is `unexplained` is known to be such a wait, of another thread. */
static int64_t unended_wait(talp_reading *own, int tid, int64_t unexplained) {
    if (unexplained < UNENDED_WAIT_NS)
        return 0;
    int64_t sleeps = talp_kernel_sleeps(tid);
    if (sleeps < 0 || sleeps != own->counts.sleeps)
        return 0;
    TALP_ADD(own->preempted, unexplained);
    return unexplained;
}

bool talp_reading_take_open(talp_reading *own, const talp_thread *thread, int tid, talp_ticks *now,
                            talp_interval *interval) {
    int64_t ran = read_clocks(own, thread, tid, now, interval);
    if (ran < 0)
        return false;
    int64_t ready = note_queued(own, thread, talp_kernel_queued_ns(tid));
    if (own->missing - ready > TALP_READING_NOISE_NS)
        ready += talp_kernel_stolen_ns(ran);
    bool is_caller = talp_own_tid() == tid;
    ready += is_caller ? 0 : unended_wait(own, tid, own->missing - ready);
    int64_t unsure = talp_at_least_0(own->missing - ready);
    unsure = !is_caller && unsure < UNENDED_WAIT_NS ? unsure : 0;
    own->missing -= unsure;
    divide_missing(own, ready, interval);
    own->missing += unsure;
    if (is_caller)
        leave_out_stop(own, interval);
    own->counts.faults = -1;
    return true;
}

void talp_reading_end(talp_reading *own) {
    talp_kernel_release(&own->schedstat);
    TALP_STORE(own->tid, 0);
}

int64_t talp_reading_asleep_ns(const talp_reading *own, const talp_thread *thread, talp_ticks now) {
    int tid = TALP_ACQUIRE(own->tid);
    int64_t cpu = tid ? talp_thread_cpu_ns(tid) : -1;
    if (cpu < 0)
        return INT64_MAX;
    int64_t queued = talp_kernel_queued_ns(tid) - TALP_LOAD(own->queued);
    /* Without a descriptor, the last reading of that may be hours old. */
    queued = own->schedstat.number < 0 && TALP_LOAD(thread->root) ? 0 : queued;
    return talp_scaled(now - TALP_LOAD(own->read_at), talp_clock_recent_scale(now)) -
           (cpu - TALP_LOAD(own->cpu)) - talp_at_least_0(queued - TALP_LOAD(own->preempted));
}

bool talp_readings_have_cpu_time(void) {
    return !TALP_LOAD(lacks_cpu_time);
}

int64_t talp_readings_queued_ns(void) {
    return TALP_LOAD(lacks_queued_time) ? -1 : queued_in_global;
}

void talp_readings_clear_queued(void) {
    queued_in_global = 0;
}
