#include "src/sources/sampling/useful.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "metrics/hash.h"
#include "src/base/background.h"
#include "src/base/cpu_clock.h"
#include "src/base/exports.h"
#include "src/base/guard.h"
#include "src/base/loaded_code.h"
#include "src/base/log.h"
#include "src/base/objects.h"
#include "src/base/unwind.h"
#include "src/base/valgrind.h"
#include "src/core/capture.h"
#include "src/core/charges.h"
#include "src/core/component.h"
#include "src/core/constructs.h"
#include "src/core/settings.h"
#include "src/core/stack.h"
#include "src/core/state.h"
#include "src/core/team_ledger.h"
#include "src/process/role.h"
#include "src/sources/sampling/here.h"
#include "src/sources/sampling/instructions.h"
#include "src/sources/sampling/python.h"
#include "src/sources/sampling/sampler.h"
#include "src/sources/sampling/walk.h"

/* About 97 times a second, which keeps step with no round length of a program's loop. After 15
 * seconds of a thread's CPU time it has fallen to 6 times. */
enum { FIRST_PERIOD_NS = 10310000, DOUBLINGS = 4 };

/* As the tree fills, new samples first lose their stacks, and then their regions and constructs. */
enum {
    NODES_WITH_STACKS = 20 << 10,
    NODES_WITH_PLACES = 26 << 10,
    NODES = 32 << 10,
    INSTRUCTION_NODES = 8 << 10,
    CALLER_NODES = 8 << 10,
};

/* Enough to get from MPI-IO through HDF5 and h5py to a script. */
enum { MOST_CALLERS = 40 };

/* Until a thread asks again whether there is a sampler: a few milliseconds, on any clock. */
enum { IDLE_CREDIT = 1 << 22 };

/* Written under the lock, before the sampler starts. */
static _Atomic(talp_sample_tree *) stacks;
static talp_sample_tree *instructions;
static talp_sample_tree *callers;
static char program[PATH_MAX];
static uintptr_t libc_syscall;

/* For each node, the count since the last MPI call, and a bit that is set if there is any. */
enum { WORD_BITS = 64 };
static _Atomic int64_t open_counts[NODES];
static _Atomic uint64_t open_bits[NODES / WORD_BITS];
TALP_READ_MOSTLY _Atomic bool talp_samples_await_call;
TALP_THREAD_LOCAL _Atomic unsigned talp_timer_samples;
_Atomic(talp_sample_witness *) talp_samples_witness;

static _Atomic int64_t spinning_ns[2]; /* on counted threads, and on others */

/* Where a sample was counted. */
typedef struct {
    uint16_t node;
    uint16_t instruction;
    uint32_t count;
    talp_ticks time;
} entry;

_Static_assert(NODES <= UINT16_MAX, "an entry holds a node in 16 bits");

/* The timer's last samples of this thread, for a source to take back. The handler leaves them alone
 * while the thread is in guarded code. */
enum { RECENT = 8 };
static TALP_THREAD_LOCAL entry recent[RECENT];
static TALP_THREAD_LOCAL uint8_t newest;
static TALP_THREAD_LOCAL uint8_t kinds_begun; /* a bit for each whose credit has been drawn */
static TALP_THREAD_LOCAL _Atomic int64_t own_open_count; /* this thread's part of open_counts */
TALP_THREAD_LOCAL _Atomic bool talp_was_just_sampled;
TALP_THREAD_LOCAL talp_ticks talp_sample_credit[TALP_SAMPLE_KIND_COUNT];

static bool is_measuring(void) {
    talp_monitor_state state = TALP_ACQUIRE(talp_state);
    return (state == TALP_ON || state == TALP_STANDBY) && TALP_LOAD(talp_clock.running) &&
           TALP_LOAD(talp_default_sampler->running) && !talp_is_observer && !talp_is_guarded();
}

static bool is_useful(const talp_thread *thread) {
    if (!thread)
        return true;
    const talp_span *slot = thread->ledger.slot;
    return !thread->runtime_depth && !talp_ledger_in_mpi(&thread->ledger) &&
           !talp_span_is_open(&slot[talp_part_slots[TALP_PART_GPU_RUNTIME].serial]) &&
           !talp_span_is_open(&slot[talp_part_slots[TALP_PART_GPU_RUNTIME].in_team]);
}

/* A thread gets its record only with its first event. */
static bool is_counted(const talp_thread *thread) {
    return thread ? talp_thread_is_counted(thread)
                  : TALP_LOAD(TALP_ACQUIRE(talp_main_thread)->tid) == talp_own_tid();
}

static talp_sample_step activity_of(const talp_thread *thread, talp_sample_kind kind) {
    const talp_team *team = thread && thread->team ? TALP_LOAD(thread->team->outermost) : NULL;
    return (talp_sample_step){TALP_STEP_ACTIVITY, team ? TALP_ACQUIRE(team->construct) : NULL,
                              kind | (!is_counted(thread) ? TALP_ACTIVITY_OTHER_THREAD
                                      : team              ? 0
                                                          : TALP_ACTIVITY_SERIAL)};
}

static bool is_same_function(const talp_sample_step *a, const talp_sample_step *b) {
    return a->owner == b->owner && a->address == b->address;
}

/* For a stack that has no room: the innermost function alone, and each caller once. */
static uint32_t reach_without_stack(const talp_sample_step *frames, size_t depth,
                                    const talp_sample_step place[2], int64_t count) {
    talp_sample_step nowhere[] = {{TALP_STEP_ACTIVITY, NULL, place[0].address},
                                  {TALP_STEP_REGION, &talp_root_path, 0}};
    talp_sample_step alone[] = {frames[0], {.kind = TALP_STEP_LOST}, place[0], place[1]};
    size_t skipped = frames[0].kind == TALP_STEP_LOST;
    uint32_t node =
        talp_sample_tree_reach(stacks, 0, alone + skipped, 4 - skipped, NODES_WITH_PLACES);
    if (!node) {
        memcpy(alone + 2, nowhere, sizeof nowhere);
        node = talp_sample_tree_reach(stacks, 0, alone + skipped, 4 - skipped, NODES);
    }
    for (size_t at = 1; at < depth && frames[at].kind == TALP_STEP_FUNCTION; at++) {
        size_t first = 0;
        while (!is_same_function(&frames[first], &frames[at]))
            first++;
        talp_sample_step caller[] = {frames[at], {.kind = TALP_STEP_CALLERS}, alone[2], alone[3]};
        uint32_t counter = first == at ? talp_sample_tree_reach(stacks, 0, caller, 4, NODES) : 0;
        if (counter)
            talp_sample_tree_count(stacks, counter, count);
    }
    return node;
}

static void add_to(entry where, int64_t count) {
    talp_sample_tree_count(stacks, where.node, count);
    if (where.instruction)
        talp_sample_tree_count(instructions, where.instruction, count);
}

static void leave_open(uint32_t node, int64_t count) {
    if (TALP_LOAD(talp_world.rank) < 0 || !node)
        return;
    open_counts[node] += count;
    own_open_count += count;
    open_bits[node / WORD_BITS] |= UINT64_C(1) << node % WORD_BITS;
    talp_samples_await_call = true;
}

static size_t walk(const ucontext_t *context, talp_sample_room *room) {
    return room ? talp_python_weave(room, talp_sample_walk(stacks, context, true, room)) : 0;
}

static entry count_stack(const ucontext_t *context, talp_sample_room *room,
                         talp_sample_step activity, int64_t count) {
    static const talp_sample_step lost = {.kind = TALP_STEP_LOST};
    const talp_thread *thread = talp_this_thread;
    size_t depth = walk(context, room);
    const talp_sample_step *frames = depth ? room->steps : &lost;
    entry where = {.count = count < UINT32_MAX ? (uint32_t)count : UINT32_MAX};
    if (depth > 1) {
        if (frames->owner)
            where.instruction =
                (uint16_t)talp_sample_tree_reach(instructions, 0, frames, 2, UINT32_MAX);
        /* Generated code has no functions that we know of, and may have any number of addresses. */
        if (!frames->owner)
            room->steps[1].address = 0;
        frames++;
    }
    depth = depth > 1 ? depth - 1 : 1;
    talp_sample_step place[] = {
        activity, {TALP_STEP_REGION, thread ? talp_stack_path(thread) : &talp_root_path, 0}};
    uint32_t node = talp_sample_tree_reach(stacks, 0, place, 2, NODES_WITH_STACKS);
    node = node ? talp_sample_tree_reach(stacks, node, frames, depth, NODES_WITH_STACKS) : 0;
    where.node = (uint16_t)(node ? node : reach_without_stack(frames, depth, place, count));
    add_to(where, count);
    leave_open(where.node, count);
    return where;
}

static void charge_spinning(const talp_sample *sample, bool is_other_thread) {
    spinning_ns[is_other_thread] += sample->ns;
    if (is_other_thread)
        return;
    talp_path *path = talp_this_thread ? talp_stack_path(talp_this_thread) : NULL;
    talp_ticks ticks = talp_ticks_of(sample->ns, talp_clock_scale());
    talp_charge(path, TALP_CHARGE_BLOCKED, ticks);
    /* The kernel counts a yield as its own time. */
    if (talp_is_in_system_call(sample->context))
        talp_charge(path, TALP_CHARGE_SYSTEM, -ticks);
}

/* The program would be blamed for it. talp calls the kernel through the C library's `syscall`. */
static bool is_in_own_code(const ucontext_t *context, talp_sample_kind kind) {
    talp_unwinder frame;
    uintptr_t address = talp_read_registers(context, frame.registers);
    frame.object = talp_loaded_code_at(address, &frame.cfi.object);
    if (talp_unwind_is_ours(&frame))
        return true;
    if (kind != TALP_SAMPLE_SYSTEM)
        return false;
    talp_unwind_begin(&frame, context);
    return frame.cfi.function == libc_syscall && talp_unwind_step(&frame) == TALP_UNWOUND &&
           talp_unwind_is_ours(&frame);
}

static void record(const talp_sample *sample) {
    TALP_STORE(talp_timer_samples, TALP_LOAD(talp_timer_samples) + 1);
    if (!is_measuring())
        return;
    talp_sample_kind kind = talp_sample_kind_at(sample->context);
    talp_sample_witness *witness = TALP_ACQUIRE(talp_samples_witness);
    if (witness)
        witness(kind == TALP_SAMPLE_SYSTEM || talp_is_in_system_call(sample->context), sample->ns);
    if (!is_useful(talp_this_thread) || is_in_own_code(sample->context, kind))
        return;
    talp_sample_step activity = activity_of(talp_this_thread, kind);
    entry where =
        count_stack(sample->context, sample->room, activity, sample->ns / TALP_NS_PER_SAMPLE_COUNT);
    if (kind == TALP_SAMPLE_SPINNING)
        charge_spinning(sample, activity.address & TALP_ACTIVITY_OTHER_THREAD);
    where.time = talp_clock_now();
    newest = (newest + 1) % RECENT;
    recent[newest] = where;
    TALP_STORE(talp_was_just_sampled, true);
}

talp_spinning talp_spinning_of_process(void) {
    return (talp_spinning){TALP_LOAD(spinning_ns[0]), TALP_LOAD(spinning_ns[1])};
}

static void count_callers(const talp_sample_site *site, uintptr_t of_what, int64_t count) {
    ucontext_t here;
    getcontext(&here);
    talp_sample_room *room = talp_sample_tree_borrow(stacks);
    size_t depth = walk(&here, room);
    talp_sample_step step = {TALP_STEP_NEXT_CALL, site, of_what};
    uint32_t node = talp_sample_tree_reach(callers, 0, &step, 1, CALLER_NODES);
    for (size_t at = 1; node && at < depth && at <= MOST_CALLERS && room->steps[at].owner; at++) {
        const talp_sample_module *module = room->steps[at].owner;
        uint64_t function = room->steps[at].address - module->load_bias;
        uint64_t call = function + room->within[at];
        step = (talp_sample_step){TALP_STEP_INSTRUCTION, module, function << 32 | call};
        node = call >> 32 ? 0 : talp_sample_tree_reach(callers, node, &step, 1, CALLER_NODES);
        if (node)
            talp_sample_tree_count(callers, node, count);
    }
    if (room)
        talp_sample_tree_give_back(stacks, room);
}

void talp_samples_end_stretch(const talp_thread *thread, const talp_sample_site *site) {
    if (!talp_thread_is_counted(thread))
        return;
    talp_samples_await_call = false;
    int64_t own_count = atomic_exchange(&own_open_count, 0);
    if (own_count > 0 && is_measuring())
        TALP_GUARDED(count_callers, site, TALP_CALLERS_OF_WORK, own_count);
    talp_sample_step call = {TALP_STEP_NEXT_CALL, site, 0};
    uint32_t size;
    talp_sample_tree_nodes(stacks, &size);
    for (uint32_t word = 0; word * WORD_BITS < size; word++) {
        uint64_t bits = open_bits[word] ? atomic_exchange(&open_bits[word], 0) : 0;
        for (; bits; bits &= bits - 1) {
            uint32_t node = word * WORD_BITS + (uint32_t)__builtin_ctzll(bits);
            int64_t count = atomic_exchange(&open_counts[node], 0);
            node =
                count > 0 ? talp_sample_tree_reach(stacks, node, &call, 1, NODES_WITH_PLACES) : 0;
            if (node)
                talp_sample_tree_count(stacks, node, count);
        }
    }
}

/* Takes back the timer's samples from that time on. If there may have been more than are known,
 * returns the time before the known ones, which then stays with the timer. */
static talp_ticks take_back(talp_ticks since) {
    talp_ticks oldest = since;
    for (int taken = 0; taken < RECENT; taken++, newest = (newest + RECENT - 1) % RECENT) {
        entry *last = &recent[newest];
        if (!last->count || last->time < since)
            return 0;
        add_to(*last, -(int64_t)last->count);
        leave_open(last->node, -(int64_t)last->count);
        oldest = last->time;
        last->count = 0;
    }
    return oldest - since;
}

/* A call of a period or more counts as it is. Shorter ones count as a period whenever they have
 * used up the credit, which begins at a random part of one. */
static talp_ticks settle_credit(talp_sample_kind kind, talp_ticks ticks, talp_scale scale,
                                talp_ticks now) {
    talp_int128 period_ns = talp_timers_period_ns(&talp_default_sampler->timers);
    talp_ticks period = (talp_ticks)((period_ns << TALP_SCALE_BITS) / scale) + 1;
    talp_ticks *credit = &talp_sample_credit[kind];
    if (!(kinds_begun & 1U << kind))
        *credit = (talp_ticks)(talp_hash_word(kind, (uint64_t)now) % (uint64_t)period) - ticks;
    kinds_begun |= (uint8_t)(1U << kind);
    talp_ticks due = ticks >= period ? ticks : *credit < 0 ? period : 0;
    *credit += due;
    return due;
}

static void sample_call(talp_sample_kind kind, talp_ticks ticks, talp_ticks now) {
    talp_scale scale = talp_clock_scale();
    talp_ticks left_to_timer = take_back(now - ticks);
    talp_ticks due = settle_credit(kind, ticks, scale, now) - left_to_timer;
    talp_sample_step activity = activity_of(talp_this_thread, kind);
    if (due <= 0 ||
        (kind == TALP_SAMPLE_BLOCKED && (activity.address & TALP_ACTIVITY_OTHER_THREAD)))
        return;
    ucontext_t here;
    getcontext(&here);
    talp_sample_room *room = talp_sample_tree_borrow(stacks);
    count_stack(&here, room, activity, talp_scaled(due, scale) / TALP_NS_PER_SAMPLE_COUNT);
    if (room)
        talp_sample_tree_give_back(stacks, room);
}

void talp_sample_when_due(talp_sample_kind kind, talp_ticks ticks) {
    talp_ticks *credit = &talp_sample_credit[kind];
    TALP_STORE(talp_was_just_sampled, false);
    if (!TALP_LOAD(talp_default_sampler->running)) {
        *credit = IDLE_CREDIT;
    } else if (!is_measuring() || !is_useful(talp_this_thread)) {
        *credit += ticks;
    } else {
        talp_ticks now = talp_clock_now();
        if (*credit < 0 || recent[newest].time >= now - ticks)
            TALP_GUARDED(sample_call, kind, ticks, now);
    }
}

static void sample_mpi_call(const talp_sample_site *site, talp_ticks ticks) {
    talp_scale scale = talp_clock_scale();
    talp_ticks due = settle_credit(TALP_SAMPLE_MPI, ticks, scale, talp_clock_now());
    if (due > 0)
        count_callers(site, TALP_CALLERS_OF_CALL,
                      talp_scaled(due, scale) / TALP_NS_PER_SAMPLE_COUNT);
}

void talp_sample_callers_when_due(const talp_sample_site *site, talp_ticks ticks) {
    if (is_measuring() && talp_thread_is_counted(talp_this_thread))
        TALP_GUARDED(sample_mpi_call, site, ticks);
    else
        talp_sample_credit[TALP_SAMPLE_MPI] = IDLE_CREDIT;
}

static bool is_of_go(const talp_object *object, void *unused) {
    (void)unused;
    for (const ElfW(Phdr) *segment = object->segments; segment < object->segments_end; segment++) {
        const ElfW(Nhdr) *note = (const void *)(object->bias + segment->p_vaddr);
        if (segment->p_type == PT_NOTE && talp_segment_at(object, (uintptr_t)note) &&
            memmem(note, segment->p_memsz, "\4\0\0\0Go\0", sizeof "\4\0\0\0Go\0"))
            return true;
    }
    return false;
}

static const char *obstacle(void) {
    if (!talp_settings.sample)
        return "switched off by --no-talp-sample";
    if (talp_is_under_valgrind())
        return "the program runs under Valgrind";
#ifndef __SANITIZE_THREAD__
    /* Their wrappers of the C library must not be entered from a handler that they do not know. */
    if (talp_first_export("__tsan_init") || talp_first_export("__msan_init"))
        return "the program runs under a sanitizer that cannot be interrupted";
#endif
    /* Go sets up threads whose thread-local storage is not the C library's. */
    if (talp_search_objects(NULL, is_of_go, NULL))
        return "the program has Go's runtime, which cannot be interrupted";
    return NULL;
}

static const char *start_sampler(talp_sampler *sampler) {
    if (!instructions && !(instructions = talp_sample_tree_new(INSTRUCTION_NODES)))
        return "out of memory";
    if (!callers && !(callers = talp_sample_tree_new(CALLER_NODES)))
        return "out of memory";
    talp_python_find();
    libc_syscall = (uintptr_t)talp_libc_export("syscall");
    if (readlink("/proc/self/exe", program, sizeof program - 1) <= 0)
        strncpy(program, program_invocation_name, sizeof program - 1);
    if (!sampler->tree && !(sampler->tree = talp_sample_tree_new(NODES)))
        return "out of memory";
    stacks = sampler->tree;
    sampler->record = record;
    sampler->sampling.all_threads = true;
    sampler->timers = (talp_timers){.period_ns = FIRST_PERIOD_NS, .doublings = DOUBLINGS};
    sampler->process = getpid();
    sampler->used_ns = 0;
    sampler->seen_ns = 0;
    if (!talp_sampler_start(sampler))
        return TALP_SAMPLING_NEEDS;
    if (sampler->timers.count)
        return NULL;
    talp_sampler_stop(sampler);
    return sampler->timers.error == EAGAIN ? "there are no timers to spare; see ulimit -i"
                                           : "the system refuses timers on CPU time";
}

static void stop(void) {
    talp_sampler_stop(talp_default_sampler);
}

/* In standby, at the start and in MPI_Init. DLB_Init may bring new flags, and a helper or a forked
 * child may turn out to be a rank. */
static void start(void) {
    if (!talp_audits() || talp_role_is_helper() || talp_is_unmeasured(TALP_SOURCE_SAMPLES) ||
        (talp_settings.sample && talp_sampler_is_running(talp_default_sampler)))
        return;
    const char *why_not = obstacle();
    if (why_not || (why_not = start_sampler(talp_default_sampler))) {
        stop();
        talp_set_unmeasured(TALP_SOURCE_SAMPLES, why_not);
    }
}

/* Global begins again. */
static void start_again(void) {
    start();
    if (!stacks)
        return;
    talp_python_find();
    talp_sample_tree_clear(stacks);
    talp_sample_tree_clear(instructions);
    talp_sample_tree_clear(callers);
    own_open_count = 0;
    spinning_ns[0] = spinning_ns[1] = 0;
    for (int at = 0; at < RECENT; at++)
        recent[at].count = 0;
}

static bool has_samples(void) {
    return TALP_ACQUIRE(stacks) && !talp_is_unmeasured(TALP_SOURCE_SAMPLES);
}

static void fill_run_row(talp_row *row) {
    if (has_samples())
        row->value[TALP_F_SAMPLE_PERIOD] =
            (double)talp_timers_period_ns(&talp_default_sampler->timers);
}

static void capture(talp_encoder *encoder, const talp_instant *when) {
    (void)when;
    if (!has_samples() || !(encoder->tables & TALP_TABLE_BIT(TALP_T_SAMPLED_FUNCTIONS)))
        return;
    talp_useful_samples samples = {stacks,  instructions,         callers,
                                   program, talp_start_directory, talp_constructs_exist()};
    if (talp_capture_samples(encoder, &samples))
        return;
    talp_row row;
    talp_row_clear(&row);
    row.texts[0] = talp_source_names[TALP_SOURCE_SAMPLES];
    row.texts[1] = "out of memory";
    talp_encoder_row(encoder, TALP_T_UNMEASURED, &row);
}

/* The rest of the samples are still right, so this is no cause to call them unmeasured. */
static void close_sampler(void) {
    enum { TELLING_NS = 1000000000 };
    const talp_sampler *sampler = talp_default_sampler;
    if (!talp_sampler_is_running(sampler))
        return;
    stop();
    int64_t unseen = talp_sampler_unseen_ns(sampler);
    if (unseen > TELLING_NS && unseen > sampler->seen_ns / 2 &&
        (sampler->timers.error || talp_timers_count_system_time()))
        talp_warn_job(
            "the hot functions miss more than a third of a process's CPU time, since %s",
            sampler->timers.error
                ? "some threads could not be listed in /proc or given a timer; see ulimit -i"
                : "its threads lasted only a few milliseconds");
}

static void before_save(talp_saved_state reason, bool may_go_on) {
    (void)reason;
    if (may_go_on)
        TALP_GUARDED(talp_samplers_follow);
}

TALP_COMPONENT(useful_samples) = {.stand_by = start,
                                  .start = start,
                                  .mpi_begin = start_again,
                                  .fill_run_row = fill_run_row,
                                  .capture = capture,
                                  .before_save = before_save,
                                  .close = close_sampler};
