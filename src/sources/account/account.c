/* Decides which threads are read, when and by whom. */
#include "src/sources/account/account.h"

#include <errno.h>
#include <unistd.h>

#include "src/base/bounds.h"
#include "src/base/cpu_clock.h"
#include "src/base/guard.h"
#include "src/base/pages.h"
#include "src/core/component.h"
#include "src/core/delegates.h"
#include "src/core/stack.h"
#include "src/core/stretch.h"
#include "src/core/team_ledger.h"
#include "src/core/world.h"
#include "src/sources/account/charging.h"
#include "src/sources/account/reading.h"
#include "src/sources/account/suspension.h"
#include "src/sources/sampling/here.h"

enum {
    FRESH_NS = 2000000,        /* a capture does not repeat a reading that is younger */
    SHORTEST_SLEEP_NS = 30000, /* a shorter call may have found what it waited for */
    ABANDONED_S = 10,
};

/* Never freed. Written by whoever has set `held_since`: the thread as a stretch ends, or another on
 * its behalf. */
typedef struct talp_account {
    _Atomic int64_t held_since; /* on CLOCK_MONOTONIC; 0 if it is free */
    talp_reading last;
    talp_charging charging;
    _Atomic int64_t handed_over[TALP_KERNEL_KINDS];
} account;

/* The first thread's, which has a reading before the monitor starts. */
static account first = {.last = {.sleeps_in_useful_time = true, .schedstat.number = -1}};

static _Atomic talp_ticks drained[TALP_KERNEL_KINDS];

/* Nobody waits for it. A signal handler may leave a reading by longjmp, and never release it. */
static bool hold(account *own) {
    int64_t now = talp_monotonic_ns();
    int64_t since = TALP_LOAD(own->held_since);
    return (!since || now - since > ABANDONED_S * (int64_t)1000000000) &&
           atomic_compare_exchange_strong(&own->held_since, &since, now | 1);
}

static void release(account *own) {
    TALP_RELEASE(own->held_since, 0);
}

static account *account_of(const talp_thread *thread) {
    account *own = TALP_ACQUIRE(thread->account);
    return own || thread->next ? own : &first;
}

/* Takes a reading and charges nothing. */
static void begin(account *own, const talp_thread *thread, int tid) {
    talp_charging_begin(&own->charging);
    talp_reading_begin(&own->last, thread, tid);
}

static void note_sample(bool is_in_kernel, int64_t ns) {
    const talp_thread *thread = talp_thread_find();
    account *own = thread ? account_of(thread) : NULL;
    if (own && TALP_LOAD(own->last.tid))
        talp_charging_note_sample(&own->charging, thread, is_in_kernel, ns);
}

static void note_wait(account *own, const talp_thread *thread, talp_path *path, talp_ticks since,
                      talp_ticks until) {
    since = talp_max(since, TALP_LOAD(own->last.read_at));
    int64_t ns = talp_scaled(talp_at_least_0(until - since), talp_clock_recent_scale(until));
    talp_charging_note_wait(&own->charging, thread, path, ns);
}

void talp_account_note_wait(const talp_thread *thread, talp_ticks blocked_since, talp_ticks now) {
    account *own = account_of(thread);
    talp_ticks began = TALP_LOAD(thread->stretch_began);
    if (!own || !TALP_LOAD(own->last.tid) || !talp_thread_is_counted(thread) ||
        talp_scaled(now - began, talp_clock_recent_scale(now)) < SHORTEST_SLEEP_NS || !hold(own))
        return;
    note_wait(own, thread, NULL, began, blocked_since);
    note_wait(own, thread, talp_stack_path(thread), blocked_since, now);
    release(own);
}

/* A thread is first read at its first event, but the main thread has waited for it since before. */
static void charge_before_first_event(account *own, const talp_thread *thread, talp_ticks now) {
    int64_t left =
        talp_scaled(talp_delegates_claim_wait(thread, now), talp_clock_recent_scale(now));
    int64_t ns[TALP_KERNEL_KINDS];
    talp_reading_divide_past(&own->last, left, ns);
    /* Its calls on files are booked as another thread's, and must not count again. */
    for (talp_charge_kind kind = 0; kind < (int)TALP_KERNEL_KINDS; kind++) {
        int64_t given =
            kind != TALP_CHARGE_BLOCKED && talp_has_called(TALP_SAMPLE_IO) ? ns[kind] : 0;
        TALP_STORE(own->handed_over[kind], given);
        ns[kind] -= given;
        ns[TALP_CHARGE_BLOCKED] += given;
    }
    talp_charging_add(&own->charging, thread, NULL, ns, now);
}

int64_t talp_account_handed_over_ns(const talp_thread *thread, talp_charge_kind kind) {
    const account *own = account_of(thread);
    return own ? TALP_LOAD(own->handed_over[kind]) : 0;
}

/* Returns the time to the next reading. */
static int64_t read_own(account *own, talp_thread *thread, bool is_useful, talp_ticks arrived) {
    int tid = TALP_LOAD(thread->tid);
    if (TALP_LOAD(own->last.tid) != tid) {
        talp_charging_begin(&own->charging);
        talp_reading_begin_own(&own->last, thread, tid);
        if (!TALP_LOAD(thread->root))
            charge_before_first_event(own, thread, arrived);
        return 0;
    }
    talp_scale scale = talp_clock_recent_scale(arrived);
    talp_attribution *attribution = &own->charging.attribution;
    int64_t later = talp_attribution_postpone(
        attribution, talp_scaled(arrived - TALP_LOAD(own->last.read_at), scale),
        talp_scaled(arrived - TALP_LOAD(thread->stretch_began), scale));
    if (later)
        return later;
    talp_ticks now = arrived;
    talp_interval interval = {.is_useful = is_useful, .path = talp_stack_path(thread)};
    if (!talp_reading_take_own(&own->last, thread, attribution, &now, &interval))
        return FRESH_NS;
    int64_t length = interval.length;
    talp_charging_add_interval(&own->charging, thread, &interval, now);
    int64_t cost = talp_scaled(talp_at_least_0(talp_clock_now() - arrived), scale);
    return talp_attribution_wait(attribution, length, cost);
}

/* Not from the heap: a stretch may end with a write in a signal handler, or within malloc. */
static account *create(talp_thread *thread) {
    account *own = talp_pages_map(sizeof *own);
    if (!own) {
        talp_drop(TALP_DROP_MEMORY);
        return NULL;
    }
    own->last.schedstat.number = -1;
    own->last.sleeps_in_useful_time = !TALP_LOAD(thread->root);
    TALP_RELEASE(thread->account, own);
    return own;
}

/* Before a thread is given up as no delegate, and its held charges with it. */
static void review_if_followed(const account *own, const talp_thread *thread, talp_ticks now) {
    if (own && TALP_LOAD(own->last.tid) && !talp_thread_is_counted(thread))
        talp_delegates_review(now);
}

static talp_ticks end_stretch(talp_thread *thread, talp_ticks now, bool is_useful) {
    if (talp_clock_is_injected()) {
        TALP_STORE(thread->stretch_due, INT64_MAX);
        return now;
    }
    int error = errno;
    TALP_STORE(thread->stretch_due, INT64_MAX);
    talp_ticks arrived = talp_suspension_now();
    int64_t wait = TALP_LONGEST_WAIT_NS;
    account *own = account_of(thread);
    bool is_undecided = !talp_thread_is_counted(thread) && talp_may_become_delegate(thread, now);
    if (!is_undecided)
        review_if_followed(own, thread, now);
    bool is_counted = talp_thread_is_counted(thread);
    if (!is_counted && !is_undecided) {
        if (own)
            TALP_STORE(own->last.tid, 0);
    } else if (!TALP_LOAD(talp_clock.running)) {
        wait = TALP_READING_NOISE_NS;
    } else if (own || (own = TALP_GUARDED(create, thread))) {
        wait = 0;
        if (hold(own)) {
            bool may_count = is_counted || talp_main_thread_waits(TALP_LOAD(talp_main_thread));
            wait = read_own(own, thread, is_useful && may_count, arrived);
            release(own);
        }
    }
    now = talp_suspension_now();
    TALP_STORE(thread->stretch_due, now + talp_ticks_of(wait, talp_clock_recent_scale(now)));
    talp_own_cost_add(&thread->own_cost, now - arrived);
    errno = error;
    /* Asking for its CPU time ends a thread's time slice if that is used up. The wait that follows
     * must not pass for time in MPI. */
    return is_useful ? now : talp_min(arrived, now);
}

void talp_account_catch_up(int64_t least_ns) {
    /* A thread gets its record only with its first event. */
    talp_thread *thread = talp_this_thread ? talp_this_thread : TALP_ACQUIRE(talp_main_thread);
    account *own = account_of(thread);
    talp_ticks now = talp_clock_now();
    if (!own ||
        talp_scaled(now - TALP_LOAD(own->last.read_at), talp_clock_recent_scale(now)) < least_ns)
        return;
    int error = errno;
    if (talp_thread_is_counted(thread) && TALP_LOAD(own->last.tid) == talp_own_tid() && hold(own)) {
        read_own(own, thread, talp_stretch_is_useful(thread), talp_suspension_now());
        release(own);
    }
    errno = error;
}

talp_path *talp_account_path_of(const talp_thread *thread) {
    if (thread == talp_this_thread)
        return talp_stack_path(thread);
    /* Another thread's frames may move, but its tallies do not. */
    for (talp_path *path = TALP_ACQUIRE(talp_root_path.next); path; path = TALP_ACQUIRE(path->next))
        for (const talp_tally *tally = TALP_ACQUIRE(path->tallies); tally; tally = tally->next)
            if (talp_span_is_open(&((const talp_path_tally *)tally)->exclusive) &&
                TALP_LOAD(tally->scope)->thread == thread)
                return path;
    const talp_thread *root = TALP_LOAD(thread->root);
    const talp_team *team = root ? TALP_ACQUIRE(root->forked) : NULL;
    return team ? TALP_ACQUIRE(team->path) : &talp_root_path;
}

/* Charges a stretch that has not ended, from any thread. */
static void read_open_stretch(account *own, const talp_thread *thread, int tid) {
    talp_ticks now = talp_clock_now();
    talp_ticks covered_until = talp_wait_covered_until(thread, now, false);
    talp_interval interval = {.is_useful = talp_stretch_is_useful(thread) && !covered_until};
    if (covered_until && covered_until < now) {
        note_wait(own, thread, NULL, TALP_LOAD(thread->stretch_began), covered_until);
        note_wait(own, thread, talp_account_path_of(thread), covered_until, now);
    }
    if (!talp_reading_take_open(&own->last, thread, tid, &now, &interval))
        return;
    interval.path = interval.is_useful ? talp_account_path_of(thread) : NULL;
    talp_charging_add_interval(&own->charging, thread, &interval, now);
}

static void drain(account *own, const talp_thread *thread, int tid) {
    (void)tid;
    talp_ticks ticks[TALP_KERNEL_KINDS];
    talp_charging_drain(&own->charging, thread, ticks);
    for (int kind = 0; kind < TALP_KERNEL_KINDS; kind++)
        drained[kind] += ticks[kind];
}

talp_ticks talp_account_drained(talp_charge_kind kind) {
    return TALP_LOAD(drained[kind]);
}

typedef void visitor(account *own, const talp_thread *thread, int tid);

static void visit(const talp_thread *thread, visitor *action) {
    account *own = account_of(thread);
    int tid = TALP_ACQUIRE(thread->tid);
    if (!own || !tid || !talp_thread_is_counted(thread) || !hold(own))
        return;
    if (TALP_LOAD(own->last.tid) == tid || action == begin)
        action(own, thread, tid);
    release(own);
}

static void visit_all(visitor *action) {
    if (talp_clock_is_injected())
        return;
    int error = errno;
    for (const talp_thread *thread = TALP_ACQUIRE(talp_threads); thread; thread = thread->next)
        visit(thread, action);
    errno = error;
}

static void read_unless_fresh(account *own, const talp_thread *thread, int tid) {
    talp_ticks now = talp_suspension_now();
    if (talp_scaled(now - own->last.queued_at, talp_clock_recent_scale(now)) > FRESH_NS ||
        !own->last.queued_at)
        read_open_stretch(own, thread, tid);
}

static void before_instant(void) {
    if (TALP_LOAD(talp_clock.running))
        visit_all(read_unless_fresh);
}

static void clock_toggles(bool running) {
    visit_all(running ? begin : read_open_stretch);
}

static void read_last(account *own, const talp_thread *thread, int tid) {
    if (TALP_LOAD(talp_clock.running))
        read_open_stretch(own, thread, tid);
    drain(own, thread, tid);
}

static void end_thread(talp_thread *thread) {
    account *own = account_of(thread);
    review_if_followed(own, thread, talp_clock_now());
    visit(thread, read_last);
    if (own && hold(own)) {
        talp_reading_end(&own->last);
        release(own);
    }
    TALP_STORE(thread->stretch_due, 0);
}

static void begin_first(void) {
    talp_charging_begin(&first.charging);
    talp_reading_begin_first(&first.last);
    /* A program that is on standby has events too: its calls on files. */
    talp_stretch_set_reader(end_stretch);
    TALP_RELEASE(talp_samples_witness, note_sample);
}

/* Global begins here, while the monitor may start much later, or has started already. */
static void begin_at_origin(int64_t cpu_since_ns) {
    if (TALP_LOAD(first.last.tid))
        return;
    begin_first();
    TALP_ADD(first.last.cpu, -cpu_since_ns);
}

static void start(void) {
    if (talp_clock_is_injected())
        return;
    /* Switched on late, Global may begin only now. */
    if (TALP_LOAD(first.last.tid) != getpid() || TALP_LOAD(talp_world.rank) >= 0) {
        begin_first();
        TALP_STORE(first.last.read_at, talp_clock_now());
    }
}

static void forget(account *own, const talp_thread *thread, int tid) {
    (void)thread;
    (void)tid;
    talp_charging_forget(&own->charging);
}

static void begin_again(void) {
    talp_thread *main_thread = TALP_LOAD(talp_main_thread);
    if (!account_of(main_thread) && !talp_clock_is_injected())
        create(main_thread);
    visit_all(begin);
    visit_all(forget);
    TALP_STORE(main_thread->stretch_due, 0);
    talp_readings_clear_queued();
    for (int kind = 0; kind < TALP_KERNEL_KINDS; kind++)
        TALP_STORE(drained[kind], 0);
}

static void close_account(void) {
    visit_all(drain);
}

/* An exec seldom fails, and what is left in the pools would pass for computing. */
static void before_save(talp_saved_state reason, bool may_go_on) {
    if (!may_go_on || reason == TALP_SAVED_EXEC)
        visit_all(drain);
}

static bool is_measured(void) {
    return talp_readings_have_cpu_time() && !talp_clock_is_injected();
}

int64_t talp_account_queued_ns(void) {
    return is_measured() ? talp_readings_queued_ns() : -1;
}

int64_t talp_account_all_asleep_ns(void) {
    talp_ticks now = talp_clock_now();
    talp_scale scale = talp_clock_recent_scale(now);
    int64_t least = INT64_MAX;
    for (const talp_thread *thread = TALP_ACQUIRE(talp_threads); thread; thread = thread->next) {
        least = talp_min(least, talp_scaled(now - TALP_LOAD(thread->stretch_began), scale));
        const account *own = account_of(thread);
        if (own)
            least = talp_min(least, talp_reading_asleep_ns(&own->last, thread, now));
    }
    return least;
}

static void fill_region_row(const void *owner, const talp_figures *figures, talp_row *row) {
    (void)owner;
    double *value = row->value;
    double compute = figures->part[TALP_PART_USEFUL];
    TALP_EACH_PART(part)
        if (talp_part_is_within(part, TALP_PART_USEFUL))
            compute -= figures->part[part];
    value[TALP_F_USEFUL_COMPUTE] = compute > 0 ? compute : 0;
    if (!is_measured())
        value[TALP_F_USEFUL_COMPUTE] = value[TALP_F_SYSTEM] = NAN;
    /* Their sum is known even so, and is no computing. */
    if (talp_account_queued_ns() < 0)
        value[TALP_F_BLOCKED] = value[TALP_F_RUN_QUEUE] = NAN;
}

TALP_COMPONENT(kernel_account) = {.origin = begin_at_origin,
                                  .stand_by = start,
                                  .start = start,
                                  .mpi_begin = begin_again,
                                  .clock_toggles = clock_toggles,
                                  .before_instant = before_instant,
                                  .thread_end = end_thread,
                                  .fill_region_row = fill_region_row,
                                  .before_save = before_save,
                                  .close = close_account};
