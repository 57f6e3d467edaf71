#include "src/sources/resources/job_row.h"

#include <unistd.h>

#include "metrics/bill.h"
#include "src/base/bounds.h"
#include "src/base/host.h"
#include "src/base/launcher.h"
#include "src/base/log.h"
#include "src/core/affinity.h"
#include "src/core/capture.h"
#include "src/core/component.h"
#include "src/core/global.h"
#include "src/core/settings.h"
#include "src/core/state.h"
#include "src/core/world.h"
#include "src/process/markers.h"
#include "src/sources/io/io.h"
#include "src/sources/resources/batch.h"
#include "src/sources/resources/life.h"
#include "src/sources/resources/program_name.h"
#include "src/sources/resources/threads.h"
#include "src/sources/sampling/here.h"

/* Neighbours that use less than this share of one CPU are the likes of tee and mpirun. */
static const double least_neighbours = 0.15;
/* A CPU is busy from this share on. */
static const double least_busy = 0.25;

/* A capture may be reading the one while the other is written, under the lock. */
typedef struct {
    talp_batch batch;
    char program[NAME_MAX + 1];
    talp_host_name host;
    talp_ancestors ancestors;
    int64_t neighbours_before;
    int task; /* -1 for a rank, and for a process that was launched alone */
} description;

static description descriptions[2];
static _Atomic(const description *) current;
static bool has_begun;
static _Atomic bool has_failed;

void talp_job_note_exit(int status) {
    TALP_STORE(has_failed, (status & 0xFF) != 0);
}

static void begin_global(void) {
    has_begun = true;
    talp_life_begin_global();
    talp_thread_times_begin_global(0);
}

static void begin_at_origin(int64_t cpu_since_ns) {
    has_begun = true;
    talp_life_begin_at_origin();
    talp_thread_times_begin_global(cpu_since_ns);
}

static void describe(void) {
    description *next = &descriptions[TALP_LOAD(current) == descriptions];
    talp_life_find_start();
    talp_batch_read(&next->batch, TALP_LOAD(talp_world.rank), TALP_LOAD(talp_world.size));
    talp_program_name(next->program);
    next->host = talp_this_host();
    next->task =
        TALP_LOAD(talp_world.rank) < 0 && talp_launcher_size() > 1 ? talp_launcher_rank() : -1;
    next->ancestors =
        next->batch.cpus > 0 ? talp_ancestors_in_job(next->batch.id_entry) : (talp_ancestors){0};
    next->neighbours_before = talp_neighbours_cpu(&next->ancestors);
    TALP_RELEASE(current, next);
    talp_capture_set_program(next->program);
}

static void begin_with_mpi(void) {
    talp_thread_times_find_threads();
    begin_global();
    describe();
}

static void stand_by(void) {
    talp_thread_times_find_threads();
    describe();
}

static void start(void) {
    if (!has_begun || TALP_LOAD(talp_world.rank) >= 0)
        begin_global();
    talp_thread_times_find_threads();
    if (!TALP_LOAD(current) || TALP_LOAD(talp_world.rank) >= 0)
        describe();
}

static void clock_toggles(bool running) {
    talp_life_clock_toggles(running);
    talp_thread_times_clock_toggles(running);
}

static void note_sample(void) {
    const description *about = TALP_ACQUIRE(current);
    talp_thread_times_note_sample(about && about->batch.cpus < 0 && !talp_settings.cpus);
}

static double whole(double value) {
    return value >= 1 ? (double)(int64_t)(value < 0x1p62 ? value : 0x1p62) : 0;
}

static double lesser(double a, double b) {
    return a < b ? a : b;
}

static double greater(double a, double b) {
    return a > b ? a : b;
}

static double total_of(talp_cpu_time time) {
    return (double)(time.user + time.system);
}

/* What one capture knows of the process. */
typedef struct {
    talp_life life;
    talp_thread_times threads;
    talp_figures global;
    talp_io_totals io;
    double reporting_children; /* their CPU time within Global, which is not in `life` */
    double reporting_wall;     /* how long those ran, or at least their CPU time */
    double children_queued;    /* an estimate */
    double children_active;    /* for how long any of them worked, at most */
    double unwatched;          /* CPU time of threads that `threads` lacks */
} usage;

TALP_THREAD_LOCAL bool talp_job_row_is_for_site;

/* Returns how much it took. */
static int64_t take_away(talp_cpu_time *from, talp_cpu_time part) {
    int64_t total = from->user + from->system;
    int64_t taken = talp_min(total, talp_at_least_0(part.user + part.system));
    /* The kernel divides a time into user and system anew at each reading. */
    from->system = talp_min(total - taken, talp_at_least_0(from->system - part.system));
    from->user = total - taken - from->system;
    return taken;
}

static void leave_out_reporting_children(usage *used) {
    used->reporting_wall = used->reporting_children = total_of(used->life.children_in_global);
    used->life.children_in_global = used->life.waited_for = (talp_cpu_time){0};
}

static void leave_out_recorded(usage *used) {
    talp_recorded_below below;
    talp_recorded_look_below(&below);
    if (below.is_unknown) {
        leave_out_reporting_children(used);
        return;
    }
    talp_life *life = &used->life;
    talp_cpu_time ended = {below.of_ended.user, below.of_ended.system};
    take_away(&life->waited_for, ended);
    used->reporting_children =
        (double)(take_away(&life->children_in_global, ended) +
                 take_away(&life->children_in_global,
                           talp_cpu_time_of_trees(below.running, below.count)));
    used->reporting_wall = (double)talp_max(below.of_ended.wall + below.of_running.wall,
                                            (int64_t)used->reporting_children);
}

talp_job_share talp_job_share_now(void) {
    usage used = {.life = talp_life_so_far()};
    leave_out_recorded(&used);
    const talp_life *life = &used.life;
    return (talp_job_share){.own = {life->own.user + life->waited_for.user,
                                    life->own.system + life->waited_for.system, life->wall},
                            .running_children = (int64_t)whole(total_of(life->children_in_global) -
                                                               total_of(life->waited_for)),
                            .recorded_wall = (int64_t)used.reporting_wall};
}

static bool is_for_site(void) {
    return talp_job_row_is_for_site || talp_log.unasked;
}

static void read_usage(const talp_instant *when, usage *used) {
    used->threads = talp_thread_times_at(when);
    used->life = talp_life_so_far();
    used->io = talp_io_totals_at(when);
    talp_figures_of_region(&talp_whole_run, when, &used->global);
    used->reporting_wall = used->reporting_children = 0;
    if (is_for_site())
        leave_out_recorded(used);
    else if (talp_standby_is_cancelled())
        leave_out_reporting_children(used);
    used->children_queued =
        whole(total_of(used->life.children_in_global) * talp_descendants_queued_share());
    used->children_active = (double)talp_descendants_active_ns();
    used->unwatched = total_of(used->life.own_in_global);
    for (talp_thread_sum kind = TALP_THREADS_COUNTED; kind <= TALP_THREADS_OTHER; kind++)
        used->unwatched -= (double)used->threads.ns[kind];
    /* The threads are read one after another, and the process after them. */
    if (used->unwatched < 0.01 * total_of(used->life.own_in_global))
        used->unwatched = 0;
}

static void fill_other_threads(const usage *used, double *value) {
    const int64_t *ns = used->threads.ns;
    talp_spinning spinning = talp_spinning_of_process();
    double cpu = (double)ns[TALP_THREADS_OTHER] + used->unwatched;
    double system = (double)ns[TALP_THREADS_OTHER_SYSTEM];
    double io_cpu = lesser(whole(used->io.other_cpu), cpu);
    system = whole(system - io_cpu);
    double user = whole(cpu - io_cpu - system);
    /* Loops that yield the CPU spend much of their time in the kernel. */
    double spin = lesser((double)spinning.other, user + system);
    double system_spin = lesser(system, spin);
    value[TALP_F_SPIN] = (double)spinning.counted;
    value[TALP_F_OTHER_SPIN] = spin + (double)ns[TALP_THREADS_IDLE];
    value[TALP_F_OTHER_COMPUTE] =
        user - (spin - system_spin) + (double)used->life.children_in_global.user;
    value[TALP_F_OTHER_SYSTEM] =
        system - system_spin + (double)used->life.children_in_global.system;
    value[TALP_F_OTHER_RUNTIME] =
        (double)(ns[TALP_THREADS_MPI] + ns[TALP_THREADS_OTHER_ASLEEP_IN_MPI]);
    value[TALP_F_OTHER_IO] = used->io.other_time;
    /* Off a CPU, a call on a file sleeps or waits for one. */
    double io_off_cpu = whole(used->io.other_time - io_cpu);
    double asleep = (double)ns[TALP_THREADS_OTHER_ASLEEP];
    value[TALP_F_OTHER_BLOCKED] = whole(asleep - io_off_cpu);
    value[TALP_F_OTHER_QUEUE] =
        whole((double)ns[TALP_THREADS_OTHER_QUEUED] - whole(io_off_cpu - asleep)) +
        used->children_queued;
}

static double children_ready(const usage *used) {
    return total_of(used->life.children_in_global) + used->children_queued;
}

/* The main thread's wait is no loss while others work. Where both sides work and sleep, they take
 * turns, as under a lock, and that much stays a loss. */
static double delegated_of(const usage *used, const double *value) {
    double blocked = whole(used->global.part[TALP_PART_BLOCKED] - value[TALP_F_SPIN]);
    double others = value[TALP_F_OTHER_COMPUTE] + value[TALP_F_OTHER_SPIN] +
                    value[TALP_F_OTHER_SYSTEM] + whole(value[TALP_F_OTHER_IO]) +
                    value[TALP_F_OTHER_QUEUE] + value[TALP_F_OTHER_BLOCKED];
    const int64_t *ns = used->threads.ns;
    /* Those that work side by side excuse no more of a wait than one of them does. */
    others = lesser(others, (double)ns[TALP_THREADS_ANY_ALIVE] + used->unwatched +
                                lesser(children_ready(used), used->children_active));
    double in_turns = lesser(value[TALP_F_OTHER_BLOCKED],
                             (double)(ns[TALP_THREADS_COUNTED] + ns[TALP_THREADS_COUNTED_QUEUED]));
    return whole(lesser(blocked, others) - in_turns);
}

/* The application's own threads and children, on a CPU or waiting for one. */
static double ready_of(const usage *used) {
    const int64_t *ns = used->threads.ns;
    return (double)(ns[TALP_THREADS_COUNTED] + ns[TALP_THREADS_COUNTED_QUEUED] +
                    ns[TALP_THREADS_IDLE] + ns[TALP_THREADS_OTHER] +
                    ns[TALP_THREADS_OTHER_QUEUED]) +
           used->unwatched + children_ready(used);
}

/* The same for MPI's threads. One that only wakes now and then waits long on a busy node, and would
 * not on an idle one. So they count as waiting no more for a CPU-second than the others did. */
static double ready_in_mpi(const usage *used) {
    const int64_t *ns = used->threads.ns;
    double ready = ready_of(used);
    double running = ready - used->children_queued -
                     (double)(ns[TALP_THREADS_COUNTED_QUEUED] + ns[TALP_THREADS_OTHER_QUEUED]);
    double cpu = (double)ns[TALP_THREADS_MPI];
    double all = cpu + (double)ns[TALP_THREADS_MPI_QUEUED];
    return running > 0 ? whole(lesser(all, cpu * ready / running)) : all;
}

/* Their mean number while any of them worked, if that is a notable part of the run. */
static int busy_children(const usage *used) {
    if (used->children_active <= least_busy * used->global.elapsed)
        return 0;
    return (int)lesser(children_ready(used) / used->children_active + 0.5, talp_affinity_count());
}

static bool has_background_io(const usage *used, const double *job) {
    const double *part = used->global.part;
    double waiting = part[TALP_PART_IO] + part[TALP_PART_BLOCKED];
    double running = part[TALP_PART_USEFUL] - waiting - part[TALP_PART_RUN_QUEUE];
    return talp_is_background_io(job, running, waiting);
}

static int busy_threads(const usage *used, int team) {
    double elapsed = used->global.elapsed;
    double ready = ready_of(used) + (double)used->threads.ns[TALP_THREADS_OTHER_READY_IN_MPI];
    double mean = elapsed > 0 ? lesser(ready / elapsed, talp_affinity_count()) : 0;
    int busy = (int)(mean + 1 - least_busy);
    return (int)talp_max(talp_max(busy, team),
                         talp_max(used->threads.most_busy, busy_children(used)));
}

/* Programs that run side by side divide the step's CPUs as they use them. */
static int share_among_neighbours(const description *about, const usage *used, int busy) {
    int cpus = about->batch.cpus;
    double others =
        whole((double)(talp_neighbours_cpu(&about->ancestors) - about->neighbours_before)) +
        used->reporting_children;
    if (others <= least_neighbours * (double)(used->life.wall - used->life.startup))
        return cpus;
    double own = total_of(used->life.own_in_global) + total_of(used->life.children_in_global);
    if (about->ancestors.own != getpid())
        own *= talp_launcher_local_ranks();
    int share = (int)(cpus * own / (own + others) + 0.5);
    return share > busy ? share : busy < cpus ? busy : cpus;
}

static void fill_allocation(const description *about, const usage *used, talp_row *row) {
    int widest = talp_cpus_widest_team() > 1 ? talp_cpus_widest_team() : 1;
    int team = talp_settings.cpus && widest < used->global.cpus ? widest : used->global.cpus;
    int busy = busy_threads(used, team);
    int cpus = has_background_io(used, row->value) ? team : busy;
    row->texts[TALP_JOB_ALLOCATED_BY] = TALP_ALLOCATED_BY_USE;
    if (about->batch.cpus >= 0) {
        cpus = talp_batch_charge(&about->batch, share_among_neighbours(about, used, busy), busy);
        row->texts[TALP_JOB_ALLOCATED_BY] = about->batch.system;
    } else if (talp_settings.cpus) {
        cpus = talp_settings.cpus;
        row->texts[TALP_JOB_ALLOCATED_BY] = TALP_ALLOCATED_BY_FLAG;
    }
    row->value[TALP_F_ALLOCATED_CPUS] = cpus;
    row->value[TALP_F_TEAM_CPUS] = team;
    row->value[TALP_F_BOUND_CPUS] = talp_affinity_count();
    row->value[TALP_F_READY] = ready_of(used) + ready_in_mpi(used);
}

static void fill_life(const usage *used, double *value) {
    const talp_life *life = &used->life;
    int rank = TALP_LOAD(talp_world.rank);
    double end = talp_saver_now() - (double)(talp_monotonic_ns() - life->global_ended_at) / 1e9;
    value[TALP_F_BEGIN_TIME] = whole(end - (double)life->wall / 1e9);
    value[TALP_F_END_TIME] = whole(end);
    /* Global may begin a moment before the process is first looked at. */
    value[TALP_F_WALL] = greater((double)life->wall, used->global.elapsed);
    value[TALP_F_STARTUP] = (double)life->startup;
    value[TALP_F_SHUTDOWN] = rank < 0 && talp_monitor_has_ended() ? 0 : NAN;
    /* A child that reports itself is measured there. */
    value[TALP_F_PAUSED] = (double)life->paused * used->global.cpus +
                           whole(lesser(used->reporting_wall, used->global.part[TALP_PART_BLOCKED] -
                                                                  value[TALP_F_DELEGATED]));
    value[TALP_F_CPU_USER] = (double)(life->own.user + life->waited_for.user);
    value[TALP_F_CPU_SYSTEM] = (double)(life->own.system + life->waited_for.system);
    value[TALP_F_CHILD_CPU] = total_of(life->waited_for);
    value[TALP_F_STARTUP_CPU] = (double)life->startup_cpu;
    value[TALP_F_PEAK_MEMORY] = value[TALP_F_TOTAL_MEMORY] = (double)talp_life_peak_memory();
    value[TALP_F_PEAK_MEMORY_RANK] = rank >= 0 ? (double)rank : INFINITY;
    value[TALP_F_BYTES_READ] = used->io.bytes_read;
    value[TALP_F_BYTES_WRITTEN] = used->io.bytes_written;
}

/* Children without a record may have opted out, be static or be short, and may have spun all the
 * time. Up to a fifth of the CPU time, that alone would make no job inefficient. */
static bool rests_on_children(const usage *used) {
    enum { TELLING_NS = 50000000 };
    double own = total_of(used->life.own_in_global);
    bool is_parallel = TALP_LOAD(talp_world.rank) >= 0 || talp_cpus_widest_team() > 1;
    return total_of(used->life.children_in_global) > (is_parallel ? own : own / 4) + TELLING_NS;
}

static void capture(talp_encoder *encoder, const talp_instant *when) {
    const description *about = TALP_ACQUIRE(current);
    if (!about || !(encoder->tables & TALP_TABLE_BIT(TALP_T_JOB)))
        return;
    usage used;
    read_usage(when, &used);
    talp_row row;
    talp_row_clear(&row);
    for (int text = 0; text < TALP_JOB_PROGRAM; text++)
        row.texts[text] = about->batch.texts[text];
    row.texts[TALP_JOB_PROGRAM] = about->program;
    row.texts[TALP_JOB_HOSTS] = about->host.text;
    row.texts[TALP_JOB_STATE] = TALP_LOAD(has_failed) ? TALP_JOB_FAILED : TALP_JOB_COMPLETED;
    row.value[TALP_F_TASK] = about->task >= 0 ? (double)about->task : NAN;
    fill_other_threads(&used, row.value);
    row.value[TALP_F_DELEGATED] = delegated_of(&used, row.value);
    fill_life(&used, row.value);
    fill_allocation(about, &used, &row);
    talp_encoder_row(encoder, TALP_T_JOB, &row);
    if (is_for_site() && rests_on_children(&used)) {
        talp_row_clear(&row);
        row.texts[0] = talp_source_names[TALP_SOURCE_OPENMP];
        row.texts[1] = "child processes did much of the work, and only their CPU time was seen";
        talp_encoder_row(encoder, TALP_T_UNMEASURED, &row);
    }
}

/* The table PROCESSES takes its figures from this row too. */
static void fill_run_row(talp_row *row) {
    row->value[TALP_F_PEAK_MEMORY] = (double)talp_life_peak_memory();
}

TALP_COMPONENT(job_row) = {.origin = begin_at_origin,
                           .stand_by = stand_by,
                           .start = start,
                           .mpi_begin = begin_with_mpi,
                           .clock_toggles = clock_toggles,
                           .tick = note_sample,
                           .thread_end = talp_thread_times_end,
                           .close = talp_life_close,
                           .capture = capture,
                           .fill_run_row = fill_run_row};
