#include "src/sources/resources/threads.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "metrics/cpuset.h"
#include "metrics/hash.h"
#include "saved/process.h"
#include "src/base/bounds.h"
#include "src/base/cpu_clock.h"
#include "src/base/guard.h"
#include "src/core/delegates.h"
#include "src/core/world.h"
#include "src/sources/account/account.h"
#include "src/sources/account/kernel_times.h"
#include "src/sources/paths/usage.h"
#include "src/sources/resources/relatives.h"

enum {
    MAX_THREADS = 4096,
    /* A thread that lives no longer costs two system calls as it ends, and opens no file. */
    BRIEF_NS = 1000000,
    /* The kernel adds up a process's running threads only at its ticks. */
    SHORTEST_WITNESS_NS = 20000000,
    /* A thread works, and a number of threads counts as busy, from this share of the time on. */
    ONE_IN = 20,
    /* The same for what samples find, which may be a helper that stays for the whole run. */
    SAMPLED_ONE_IN = 4,
};

/* A sample stands for the thread's CPU time since the one before. */
enum { SAMPLES, SAMPLED, SAMPLED_IN_MPI, SAMPLE_AMOUNTS };
enum { CPU = SAMPLE_AMOUNTS, SYSTEM, QUEUED, LIFE_TICKS, MPI_TICKS, AMOUNTS };

typedef struct {
    int64_t of[AMOUNTS];
} amounts;

/* Only who has made a record HELD writes it. A capture reads it as it is. */
typedef enum { FREE, HELD, STARTING, LIVE } record_state;

struct talp_watched_thread {
    _Atomic int state;
    _Atomic int tid;
    _Atomic bool is_of_mpi;
    _Atomic bool was_found;   /* by a search, so its end may go unnoticed */
    _Atomic bool is_measured; /* since `sum` had the reading at that moment taken from it */
    _Atomic talp_ticks born;
    _Atomic int64_t sum[AMOUNTS];
    _Atomic int64_t sampled[SAMPLE_AMOUNTS]; /* written by the thread */
    /* The thread's own. */
    void *(*routine)(void *);
    void *argument;
    int64_t born_ns;
    int64_t process_cpu_at_birth;
};

static talp_watched_thread records[MAX_THREADS];
static _Atomic int records_used;
static _Atomic int live_threads;
static TALP_THREAD_LOCAL talp_watched_thread *own_record;

static _Atomic int64_t of_ended[TALP_THREADS_SUMS];
/* For how long so many threads ran at once: as those that have ended show it, and as samples do. */
typedef _Atomic int64_t time_by_count[TALP_MAX_CPUS + 1];
static time_by_count ns_with_busy;
static time_by_count ns_with_running;

/* The threads that the application has started and that have not ended, and the ticks for which
 * there was any: while there is, less the present time. */
static _Atomic int started_threads;
static _Atomic talp_ticks with_started_thread;

/* Written under the lock. */
static _Atomic pid_t watched_process;
static _Atomic bool is_stopped;
static _Atomic talp_ticks global_began;
static pthread_key_t end_key;

static int64_t scaled(int64_t amount, int64_t part, int64_t whole) {
    return whole > 0 ? (int64_t)((talp_int128)amount * part / whole) : 0;
}

static bool move(talp_watched_thread *record, int from, int to) {
    return TALP_LOAD(record->state) == from &&
           atomic_compare_exchange_strong(&record->state, &from, to);
}

static void release(talp_watched_thread *record) {
    TALP_STORE(record->tid, 0);
    live_threads--;
    TALP_RELEASE(record->state, FREE);
}

static talp_watched_thread *hold_free_record(void) {
    for (int at = 0; at < MAX_THREADS; at++) {
        talp_watched_thread *record = &records[at];
        if (!move(record, FREE, HELD))
            continue;
        for (int used = records_used; used <= at;)
            if (atomic_compare_exchange_weak(&records_used, &used, at + 1))
                break;
        for (int kind = 0; kind < AMOUNTS; kind++)
            TALP_STORE(record->sum[kind], 0);
        for (int kind = 0; kind < SAMPLE_AMOUNTS; kind++)
            TALP_STORE(record->sampled[kind], 0);
        TALP_STORE(record->tid, 0);
        TALP_STORE(record->born, 0);
        TALP_STORE(record->is_of_mpi, false);
        TALP_STORE(record->was_found, false);
        TALP_STORE(record->is_measured, !is_stopped);
        return record;
    }
    return NULL;
}

static const talp_thread *thread_with_id(int tid) {
    const talp_thread *thread = TALP_ACQUIRE(talp_threads);
    while (thread && TALP_ACQUIRE(thread->tid) != tid)
        thread = thread->next;
    return thread;
}

/* Since the thread began. False if it is gone. */
static bool read_thread(const talp_watched_thread *record, const talp_thread *thread,
                        bool with_queue, amounts *out) {
    int tid = TALP_LOAD(record->tid);
    int64_t cpu = talp_thread_cpu_ns(tid);
    if (cpu < 0)
        return false;
    int64_t sampled = with_queue ? talp_thread_clock_ns(tid, TALP_CPU_SAMPLED) : 0;
    int64_t user = sampled > 0 ? talp_thread_clock_ns(tid, TALP_CPU_SAMPLED_USER) : -1;
    talp_ticks now = talp_clock_now();
    for (int kind = 0; kind < SAMPLE_AMOUNTS; kind++)
        out->of[kind] = TALP_LOAD(record->sampled[kind]);
    out->of[CPU] = cpu;
    out->of[SYSTEM] = user >= 0 ? scaled(cpu, talp_at_least_0(sampled - user), sampled) : 0;
    out->of[QUEUED] = with_queue ? talp_at_least_0(talp_kernel_queued_ns(tid)) : 0;
    out->of[LIFE_TICKS] = now - TALP_LOAD(record->born);
    out->of[MPI_TICKS] = thread ? talp_ledger_slot(&thread->ledger, TALP_SLOT_MPI, now) -
                                      TALP_LOAD(thread->mpi_of_predecessors)
                                : 0;
    return true;
}

/* CUDA's threads and ours have names. Ours never pass through the wrapper of pthread_create. */
static bool is_ignored(const talp_watched_thread *record) {
    int tid = TALP_LOAD(record->tid);
    char name[64] = "";
    if (tid == talp_own_tid()) {
        prctl(PR_GET_NAME, name);
    } else {
        stpcpy(talp_put_digits(stpcpy(name, "/proc/self/task/"), (uint64_t)tid), "/comm");
        size_t size = talp_read_start(name, name, sizeof name - 1);
        name[size] = '\0';
        talp_usage_exclude((int64_t)size, 0);
    }
    return strncmp(name, "cuda-EvtHandlr", 14) == 0 || strncmp(name, "cuda0000", 8) == 0 ||
           (TALP_LOAD(record->was_found) && strncmp(name, "talp-", 5) == 0);
}

/* How much of a thread's time in MPI it was `ready` to run. MPI mostly spins, which makes that all
 * of it, but some calls sleep. For a thread that also sleeps elsewhere, only samples can tell. */
static int64_t ready_in_mpi(const amounts *used, int64_t ready, int64_t in_mpi, int64_t life) {
    enum { WHOLE = 1000, DEVIATIONS = 2 };
    int64_t most = talp_min(ready, in_mpi);
    int64_t least = talp_min(most, talp_at_least_0(ready - (life - in_mpi)));
    if (!used->of[SAMPLED])
        return in_mpi > ready ? least : most;
    int64_t seen = scaled(WHOLE, used->of[SAMPLED_IN_MPI], used->of[SAMPLED]);
    int64_t lacking = talp_at_least_0(scaled(WHOLE, most, ready) - seen);
    bool may_be_chance =
        lacking * lacking * used->of[SAMPLES] <= seen * (WHOLE - seen) * DEVIATIONS * DEVIATIONS;
    return may_be_chance ? most : talp_max(least, scaled(ready, seen, WHOLE));
}

/* The kernel counts what a hypervisor took neither as a thread's CPU time nor as a wait for one. */
static int64_t queued_or_stolen(const amounts *used, int64_t life) {
    int64_t missing = life - used->of[CPU] - used->of[QUEUED];
    return used->of[QUEUED] +
           (missing > BRIEF_NS ? talp_min(missing, talp_kernel_stolen_ns(used->of[CPU])) : 0);
}

static void add_other(const amounts *used, const talp_thread *thread, int64_t *sums) {
    talp_scale scale = talp_clock_scale();
    int64_t cpu = used->of[CPU];
    int64_t life = talp_scaled(used->of[LIFE_TICKS], scale);
    int64_t queued = queued_or_stolen(used, life);
    int64_t ready = cpu + queued;
    int64_t in_mpi = talp_scaled(used->of[MPI_TICKS], scale);
    int64_t outside = ready - ready_in_mpi(used, ready, in_mpi, life);
    /* An idle worker may wait on a CPU. */
    int64_t active = outside;
    if (thread && TALP_LOAD(thread->root)) {
        talp_ticks now = talp_clock_now();
        talp_ticks idle = talp_ledger_slot(&thread->ledger, TALP_SLOT_RUNTIME, now);
        life = talp_min(life, talp_scaled(talp_at_least_0(now - idle), scale));
        active = talp_min(outside, talp_at_least_0(life - in_mpi));
    }
    int64_t own = scaled(cpu, active, ready);
    int64_t not_in_mpi = scaled(cpu, outside, ready);
    sums[TALP_THREADS_MPI] += cpu - not_in_mpi;
    sums[TALP_THREADS_IDLE] += not_in_mpi - own;
    sums[TALP_THREADS_OTHER] += own;
    sums[TALP_THREADS_OTHER_SYSTEM] += scaled(talp_min(used->of[SYSTEM], cpu), active, ready);
    sums[TALP_THREADS_OTHER_QUEUED] += active - own;
    sums[TALP_THREADS_MPI_QUEUED] += queued - (active - own);
    if (active * ONE_IN >= life) {
        sums[TALP_THREADS_OTHER_ASLEEP] += talp_at_least_0(life - in_mpi - outside);
        sums[TALP_THREADS_OTHER_READY_IN_MPI] += ready - outside;
        sums[TALP_THREADS_OTHER_ASLEEP_IN_MPI] += talp_at_least_0(in_mpi - (ready - outside));
    }
}

static void take_time_handed_over(amounts *used, const talp_thread *delegate, int64_t *sums) {
    int64_t system = talp_account_handed_over_ns(delegate, TALP_CHARGE_SYSTEM);
    int64_t queued = talp_account_handed_over_ns(delegate, TALP_CHARGE_RUN_QUEUE);
    system = talp_min(system, used->of[CPU]);
    queued = talp_min(queued, used->of[QUEUED]);
    sums[TALP_THREADS_OTHER] += system;
    sums[TALP_THREADS_OTHER_SYSTEM] += system;
    sums[TALP_THREADS_OTHER_QUEUED] += queued;
    used->of[CPU] -= system;
    used->of[SYSTEM] = talp_at_least_0(used->of[SYSTEM] - system);
    used->of[QUEUED] -= queued;
}

/* What a delegate did while the main thread went on is in no ledger that counts. */
static void take_time_beside(amounts *used, const talp_thread *delegate, int64_t *sums) {
    talp_delegate_time time = talp_delegate_time_of(delegate, talp_clock_now());
    amounts beside;
    for (int kind = 0; kind < AMOUNTS; kind++) {
        beside.of[kind] = scaled(used->of[kind], time.beside, time.active);
        used->of[kind] -= beside.of[kind];
    }
    beside.of[LIFE_TICKS] = talp_min(beside.of[LIFE_TICKS], time.beside);
    add_other(&beside, delegate, sums);
}

/* A thread that ended unnoticed while it was measured is left out. */
static void add_thread(const talp_watched_thread *record, const talp_thread *thread,
                       bool with_queue, int64_t *sums) {
    amounts used = {0};
    if (TALP_LOAD(record->is_measured) && !read_thread(record, thread, with_queue, &used))
        return;
    for (int kind = 0; kind < AMOUNTS; kind++)
        used.of[kind] = talp_at_least_0(used.of[kind] + TALP_LOAD(record->sum[kind]));
    if (thread && talp_thread_is_counted(thread)) {
        if (TALP_LOAD(thread->delegation.is_delegate)) {
            take_time_handed_over(&used, thread, sums);
            take_time_beside(&used, thread, sums);
        }
        sums[TALP_THREADS_COUNTED] += used.of[CPU];
        sums[TALP_THREADS_COUNTED_QUEUED] += used.of[QUEUED];
    } else if (used.of[CPU] > BRIEF_NS ? with_queue && is_ignored(record)
                                       : TALP_LOAD(record->was_found)) {
        /* One that was found and has hardly run may be ours, and not have its name yet. */
        sums[TALP_THREADS_IGNORED] += used.of[CPU];
    } else if (TALP_LOAD(record->is_of_mpi)) {
        sums[TALP_THREADS_MPI] += used.of[CPU];
        sums[TALP_THREADS_MPI_QUEUED] += used.of[QUEUED];
    } else {
        add_other(&used, thread, sums);
        if (TALP_LOAD(record->was_found))
            sums[TALP_THREADS_ANY_ALIVE] += talp_scaled(used.of[LIFE_TICKS], talp_clock_scale());
    }
}

/* What the process used during a busy thread's life shows how many were busy with it. */
static void note_company(const talp_watched_thread *record, int64_t life, const int64_t *sums) {
    int64_t cpu = sums[TALP_THREADS_OTHER];
    int64_t ready = cpu + sums[TALP_THREADS_OTHER_QUEUED];
    if (life < SHORTEST_WITNESS_NS || ready < life / 2)
        return;
    int64_t all_ready = scaled(talp_process_cpu_ns() - record->process_cpu_at_birth, ready, cpu);
    int64_t busy =
        talp_min((all_ready + life * 3 / 4) / life, talp_min(live_threads, TALP_MAX_CPUS));
    if (busy > 1)
        ns_with_busy[busy] += life / busy;
}

static void settle(talp_watched_thread *record, const talp_thread *thread, int64_t life) {
    while (!move(record, LIVE, HELD))
        sched_yield();
    int64_t sums[TALP_THREADS_SUMS] = {0};
    add_thread(record, thread, life > BRIEF_NS, sums);
    note_company(record, life, sums);
    for (int kind = 0; kind < TALP_THREADS_SUMS; kind++)
        of_ended[kind] += sums[kind];
    if (!TALP_LOAD(record->was_found) && !TALP_LOAD(record->is_of_mpi) && --started_threads == 0)
        with_started_thread += talp_clock_now();
    release(record);
}

static void end_own_thread(const talp_thread *thread) {
    talp_watched_thread *record = own_record;
    own_record = NULL;
    if (!record || watched_process != getpid())
        return;
    int64_t life = talp_monotonic_ns() - record->born_ns;
    if (life > BRIEF_NS)
        TALP_GUARDED(settle, record, thread, life);
    else
        settle(record, thread, life);
}

static void at_thread_end(void *record) {
    (void)record;
    end_own_thread(talp_this_thread);
}

static talp_watched_thread *record_with_id(int tid) {
    for (int at = 0; at < records_used; at++)
        if (TALP_ACQUIRE(records[at].state) != FREE && TALP_LOAD(records[at].tid) == tid)
            return &records[at];
    return NULL;
}

static bool is_on_cpu(int tid) {
    int64_t before = talp_thread_cpu_ns(tid);
    return talp_thread_cpu_ns(tid) > before;
}

/* The threads of a pool never end. With more threads, fewer samples look at all of them. */
static void count_running(int64_t ran) {
    enum { THREADS_A_SAMPLE = 4 };
    static _Atomic unsigned samples;
    unsigned period = 1 + (unsigned)live_threads / THREADS_A_SAMPLE;
    if (talp_hash_word(0, ++samples) % period)
        return;
    int main_tid = TALP_LOAD(TALP_ACQUIRE(talp_main_thread)->tid);
    int others = 0;
    for (const talp_watched_thread *record = records; record < records + records_used; record++) {
        int tid = TALP_LOAD(record->tid);
        others += tid && tid != main_tid && !TALP_LOAD(record->is_of_mpi) && is_on_cpu(tid);
    }
    /* Each of the others has samples in that time. */
    if (others)
        ns_with_running[talp_min(others + (main_tid && is_on_cpu(main_tid)), TALP_MAX_CPUS)] +=
            ran * period / others;
}

void talp_thread_times_note_sample(bool counts_running) {
    const talp_thread *thread = talp_this_thread;
    int tid = talp_own_tid();
    if (tid == TALP_LOAD(TALP_ACQUIRE(talp_main_thread)->tid))
        return;
    talp_watched_thread *record = own_record ? own_record : record_with_id(tid);
    int64_t ran = record ? talp_thread_cpu_ns(0) - TALP_LOAD(record->sampled[SAMPLED]) : 0;
    if (ran <= 0)
        return;
    TALP_ADD(record->sampled[SAMPLES], 1);
    TALP_ADD(record->sampled[SAMPLED], ran);
    if (thread && talp_ledger_in_mpi(&thread->ledger))
        TALP_ADD(record->sampled[SAMPLED_IN_MPI], ran);
    else if (counts_running && !is_stopped && !TALP_LOAD(record->is_of_mpi) &&
             !(thread && TALP_LOAD(thread->root)))
        count_running(ran);
}

void talp_thread_times_end(talp_thread *thread) {
    if (!own_record && (own_record = record_with_id(TALP_LOAD(thread->tid))))
        own_record->born_ns = own_record->process_cpu_at_birth = 0;
    end_own_thread(thread);
    TALP_STORE(thread->mpi_of_predecessors,
               talp_ledger_slot(&thread->ledger, TALP_SLOT_MPI, talp_clock_now()));
}

talp_watched_thread *talp_watched_thread_new(void *(*routine)(void *), void *argument) {
    pid_t process = TALP_ACQUIRE(watched_process);
    talp_watched_thread *record = process && process == getpid() ? hold_free_record() : NULL;
    if (!record)
        return NULL;
    const talp_thread *creator = talp_this_thread;
    TALP_STORE(record->is_of_mpi, TALP_LOAD(talp_world.stage) == TALP_MPI_STARTING ||
                                      (creator && talp_ledger_in_mpi(&creator->ledger)) ||
                                      (own_record && TALP_LOAD(own_record->is_of_mpi)));
    record->routine = routine;
    record->argument = argument;
    TALP_RELEASE(record->state, STARTING);
    return record;
}

void talp_watched_thread_abandon(talp_watched_thread *watched) {
    TALP_RELEASE(watched->state, FREE);
}

static __attribute__((noinline)) void begin_own_thread(talp_watched_thread *record) {
    int error = errno;
    TALP_STORE(record->tid, talp_own_tid());
    TALP_STORE(record->born, talp_clock_now());
    record->born_ns = talp_monotonic_ns();
    record->process_cpu_at_birth = talp_process_cpu_ns();
    TALP_STORE(record->is_measured, !is_stopped);
    live_threads++;
    if (!TALP_LOAD(record->is_of_mpi) && started_threads++ == 0)
        with_started_thread -= TALP_LOAD(record->born);
    own_record = record;
    pthread_setspecific(end_key, record);
    TALP_RELEASE(record->state, LIVE);
    errno = error;
}

/* The call is a jump, so that this frame is on no stack trace. */
void *talp_watched_thread_run(void *watched) {
    talp_watched_thread *record = watched;
    void *(*routine)(void *) = record->routine;
    void *argument = record->argument;
    begin_own_thread(record);
    return routine(argument);
}

/* A thread that is starting may be this one. */
static bool may_be_watched(int tid) {
    for (int at = 0; at < records_used; at++)
        if (TALP_ACQUIRE(records[at].state) == STARTING)
            return true;
    return record_with_id(tid) != NULL;
}

static void watch_existing(int tid, void *is_of_mpi) {
    talp_watched_thread *record = may_be_watched(tid) ? NULL : hold_free_record();
    if (!record)
        return;
    TALP_STORE(record->was_found, true);
    TALP_STORE(record->is_of_mpi, *(bool *)is_of_mpi);
    TALP_STORE(record->tid, tid);
    TALP_STORE(record->born, TALP_LOAD(global_began));
    live_threads++;
    TALP_RELEASE(record->state, LIVE);
}

void talp_thread_times_find_threads(void) {
    /* What appears between a search within MPI_Init and the next one is MPI's. */
    static bool was_in_mpi_init;
    struct stat folder; /* it has two links of its own, and one for each thread */
    if (watched_process == getpid() && stat("/proc/self/task", &folder) == 0 &&
        folder.st_nlink != 2 + (nlink_t)live_threads)
        talp_each_thread_of(getpid(), watch_existing, &was_in_mpi_init);
    was_in_mpi_init = TALP_LOAD(talp_world.stage) == TALP_MPI_STARTING;
}

static bool has_gone_unnoticed(const talp_watched_thread *record) {
    return TALP_LOAD(record->was_found) &&
           syscall(SYS_tgkill, getpid(), TALP_LOAD(record->tid), 0) != 0 && errno == ESRCH;
}

/* `anew` forgets what was measured before. */
static void measure_all(bool measured, bool anew) {
    is_stopped = !measured;
    for (talp_watched_thread *record = records; record < records + records_used; record++) {
        if ((!anew && TALP_LOAD(record->is_measured) == measured) || !move(record, LIVE, HELD))
            continue;
        amounts now = {0};
        bool is_there = read_thread(record, thread_with_id(TALP_LOAD(record->tid)), true, &now);
        for (int kind = 0; kind < AMOUNTS; kind++) {
            int64_t change = measured ? -now.of[kind] : anew ? 0 : now.of[kind];
            TALP_STORE(record->sum[kind], (anew ? 0 : TALP_LOAD(record->sum[kind])) + change);
        }
        TALP_STORE(record->is_measured, measured);
        if (is_there || !has_gone_unnoticed(record))
            TALP_RELEASE(record->state, LIVE);
        else
            release(record);
    }
}

/* The child of a fork has one thread, and its parent's records. */
static void watch_process(void) {
    static bool has_key;
    has_key = has_key || pthread_key_create(&end_key, at_thread_end) == 0;
    for (int at = 0; at < records_used; at++)
        TALP_STORE(records[at].state, FREE);
    live_threads = started_threads = 0;
    own_record = NULL;
    watch_existing(getpid(), &(bool){false});
    TALP_RELEASE(watched_process, has_key ? getpid() : 0);
}

/* Pages that were never written take no memory. */
static void clear(time_by_count ns) {
    for (int count = 0; count <= TALP_MAX_CPUS; count++)
        if (TALP_LOAD(ns[count]))
            TALP_STORE(ns[count], 0);
}

void talp_thread_times_begin_global(int64_t cpu_since_ns) {
    bool is_first = !watched_process;
    TALP_STORE(global_began, talp_clock_now());
    if (watched_process != getpid())
        watch_process();
    measure_all(!is_stopped, true);
    with_started_thread = started_threads ? -TALP_LOAD(global_began) : 0;
    if (is_first) {
        TALP_ADD(records[0].sum[CPU], cpu_since_ns);
        return;
    }
    for (int kind = 0; kind < TALP_THREADS_SUMS; kind++)
        TALP_STORE(of_ended[kind], 0);
    clear(ns_with_busy);
    clear(ns_with_running);
}

void talp_thread_times_clock_toggles(bool running) {
    if (!running)
        talp_thread_times_find_threads();
    measure_all(running, false);
}

static int most_busy(const time_by_count ns, int64_t least_ns) {
    int64_t with_so_many = 0;
    int busy = TALP_MAX_CPUS;
    while (busy > 1 && (with_so_many += TALP_LOAD(ns[busy])) <= least_ns)
        busy--;
    return busy;
}

talp_thread_times talp_thread_times_at(const talp_instant *when) {
    double elapsed = talp_instant_ns(when, (double)(when->now - TALP_LOAD(global_began)));
    talp_thread_times times = {
        .most_busy = (int)talp_max(most_busy(ns_with_busy, (int64_t)elapsed / ONE_IN),
                                   most_busy(ns_with_running, (int64_t)elapsed / SAMPLED_ONE_IN))};
    for (int kind = 0; kind < TALP_THREADS_SUMS; kind++)
        times.ns[kind] = TALP_LOAD(of_ended[kind]);
    talp_ticks any_alive = with_started_thread + (started_threads ? when->now : 0);
    /* It is negative for a moment as the last of them ends. */
    times.ns[TALP_THREADS_ANY_ALIVE] +=
        (int64_t)(any_alive < 0 ? elapsed : talp_instant_ns(when, (double)any_alive));
    for (const talp_watched_thread *record = records; record < records + records_used; record++) {
        int state = TALP_ACQUIRE(record->state);
        int tid = TALP_LOAD(record->tid);
        if ((state == LIVE || state == HELD) && tid)
            add_thread(record, thread_with_id(tid), true, times.ns);
    }
    return times;
}
