#include "metrics/bill.h"

static const double forgiven_startup_ns = 1e9;

const talp_bill_line_info talp_bill_lines[TALP_BILL_LINE_COUNT] = {
    [TALP_BILL_COMPUTING] = {"computing", "Computing"},
    [TALP_BILL_MPI_IMBALANCE] = {"mpiLoadImbalance", "Ranks waiting for the busiest rank"},
    [TALP_BILL_MPI_COMMUNICATION] = {"mpiCommunication", "MPI communication"},
    [TALP_BILL_OMP_SERIALIZATION] = {"ompSerialization", "Threads idle during serial code"},
    [TALP_BILL_OMP_IMBALANCE] = {"ompLoadImbalance",
                                 "Threads waiting for each other (uneven work)"},
    [TALP_BILL_OMP_LOCK] = {"ompLocks", "Threads waiting for locks, critical or ordered"},
    [TALP_BILL_OMP_SCHEDULING] = {"ompScheduling",
                                  "OpenMP runtime: starting teams and handing out work"},
    [TALP_BILL_GPU_RUNTIME] = {"gpuRuntime", "Inside CUDA: launching, copying and waiting"},
    [TALP_BILL_SPINNING] = {"spinning", "Spinning in wait loops"},
    [TALP_BILL_IO] = {"fileIo", "File I/O"},
    [TALP_BILL_SYSTEM] = {"systemTime", "In the kernel, other than file I/O"},
    [TALP_BILL_BLOCKED] = {"blocked", "Blocked: asleep, or waiting for a lock or a pipe"},
    [TALP_BILL_RUN_QUEUE] = {"runQueue", "Waiting for a CPU"},
    [TALP_BILL_STARTUP] = {"startup", "Start-up and shutdown"},
    [TALP_BILL_UNUSED] = {"unusedCpus", "CPUs that nothing used"},
    [TALP_BILL_PAUSED] = {"paused", "Paused, or waiting for a measured child"},
};

/* What the threads did within Global. They may have had more time than the CPUs did. */
typedef struct {
    double counted[TALP_BILL_LINE_COUNT];
    double other[TALP_BILL_LINE_COUNT];
    double background_io; /* the part of the others' file I/O that nobody waited for */
} demand;

/* Whole, and 0 for what is negative or unmeasured. The library does not link libm. */
static double amount(double value) {
    return !(value >= 1) || isinf(value) ? 0 : value < 0x1p62 ? (double)(int64_t)value : value;
}

static double take(double *left, double wanted) {
    double taken = amount(wanted) < *left ? amount(wanted) : *left;
    *left -= taken;
    return taken;
}

static double sum_of(const demand *all, talp_bill_line first, talp_bill_line last) {
    double sum = 0;
    for (talp_bill_line line = first; line <= last; line++)
        sum += all->counted[line] + all->other[line];
    return sum;
}

static void divide_useful(const double *job, const double *global, double useful, double *line) {
    line[TALP_BILL_IO] = take(&useful, global[TALP_F_IO]);
    line[TALP_BILL_SYSTEM] = take(&useful, global[TALP_F_SYSTEM]);
    /* Without the kernel's figures on run queues, only the sum of these two is known. */
    line[TALP_BILL_BLOCKED] =
        take(&useful, isnan(global[TALP_F_BLOCKED]) ? useful - global[TALP_F_USEFUL_COMPUTE]
                                                    : global[TALP_F_BLOCKED]);
    line[TALP_BILL_RUN_QUEUE] = take(&useful, global[TALP_F_RUN_QUEUE]);
    line[TALP_BILL_SPINNING] = take(&line[TALP_BILL_BLOCKED], job[TALP_F_SPIN]);
    line[TALP_BILL_COMPUTING] = useful;
    take(&line[TALP_BILL_BLOCKED], job[TALP_F_DELEGATED]);
}

/* POP charges the CPUs that --talp-cpus adds to the teams with serial code, and with the MPI and
 * CUDA calls made there. No thread ever ran on them. */
static void leave_out_threadless_cpus(const double *job, const double *global, double *line) {
    double cpus = global[TALP_F_CPUS];
    double threadless = amount(cpus - job[TALP_F_TEAM_CPUS]);
    double left = threadless * global[TALP_F_ELAPSED];
    static const talp_bill_line held_up[] = {TALP_BILL_MPI_IMBALANCE, TALP_BILL_MPI_COMMUNICATION,
                                             TALP_BILL_GPU_RUNTIME, TALP_BILL_PAUSED};
    for (size_t at = 0; at < sizeof held_up / sizeof *held_up; at++)
        left -= take(&line[held_up[at]], line[held_up[at]] * threadless / cpus);
    take(&line[TALP_BILL_OMP_SERIALIZATION], left);
}

bool talp_is_background_io(const double *job, double running, double waiting) {
    double work = amount(job[TALP_F_OTHER_COMPUTE]) + amount(job[TALP_F_OTHER_SYSTEM]) +
                  amount(job[TALP_F_OTHER_SPIN]) + amount(job[TALP_F_OTHER_RUNTIME]);
    return job[TALP_F_OTHER_IO] > work && 4 * work < running && 4 * waiting < running;
}

/* Such threads sleep because they have nothing to write, as an idle pool does. */
static void note_background_io(demand *all, const double *job) {
    const double *line = all->counted;
    double delegated = amount(job[TALP_F_DELEGATED]);
    if (!talp_is_background_io(job, line[TALP_BILL_COMPUTING] + line[TALP_BILL_SYSTEM],
                               line[TALP_BILL_IO] + line[TALP_BILL_BLOCKED] +
                                   line[TALP_BILL_SPINNING] + delegated))
        return;
    all->other[TALP_BILL_BLOCKED] = 0;
    all->background_io = amount(all->other[TALP_BILL_IO] - delegated);
}

/* `paused` is what some processes paused for while others were measuring, or waited for children
 * that have reports of their own. */
static demand demand_of(const double *job, const talp_row *region, double paused) {
    const double *global = region->value;
    demand all = {0};
    double *line = all.counted;
    double cpus = amount(global[TALP_F_CPUS]);
    double left = amount(cpus * global[TALP_F_ELAPSED]);
    divide_useful(job, global, take(&left, global[TALP_F_USEFUL]), line);
    line[TALP_BILL_GPU_RUNTIME] = take(&left, global[TALP_F_GPU_RUNTIME]);
    line[TALP_BILL_OMP_SCHEDULING] = take(&left, global[TALP_F_OMP_SCHEDULING]);
    line[TALP_BILL_OMP_IMBALANCE] = take(&left, global[TALP_F_OMP_IMBALANCE]);
    line[TALP_BILL_OMP_LOCK] = take(&line[TALP_BILL_OMP_IMBALANCE], global[TALP_F_OMP_LOCK]);
    line[TALP_BILL_OMP_SERIALIZATION] = take(&left, global[TALP_F_OMP_SERIALIZATION]);
    double in_mpi = take(&left, global[TALP_F_MPI]);
    line[TALP_BILL_PAUSED] = take(&left, paused);
    line[TALP_BILL_PAUSED] += take(&line[TALP_BILL_BLOCKED], paused - line[TALP_BILL_PAUSED]);
    left += in_mpi;
    line[TALP_BILL_MPI_COMMUNICATION] =
        take(&left, cpus * (global[TALP_F_ELAPSED] - global[TALP_F_MAX_OUTSIDE_PROC]));
    line[TALP_BILL_MPI_IMBALANCE] = left;
    leave_out_threadless_cpus(job, global, line);

    all.other[TALP_BILL_COMPUTING] = amount(job[TALP_F_OTHER_COMPUTE]);
    all.other[TALP_BILL_MPI_COMMUNICATION] = amount(job[TALP_F_OTHER_RUNTIME]);
    all.other[TALP_BILL_SPINNING] = amount(job[TALP_F_OTHER_SPIN]);
    all.other[TALP_BILL_IO] = amount(job[TALP_F_OTHER_IO]);
    all.other[TALP_BILL_SYSTEM] = amount(job[TALP_F_OTHER_SYSTEM]);
    all.other[TALP_BILL_BLOCKED] = amount(job[TALP_F_OTHER_BLOCKED]);
    all.other[TALP_BILL_RUN_QUEUE] = amount(job[TALP_F_OTHER_QUEUE]);
    note_background_io(&all, job);
    return all;
}

/* Takes as much of the excess as they have from these lines, in proportion. */
static void shrink(demand *all, unsigned lines, double *excess) {
    double whole = 0;
    for (talp_bill_line line = 0; line < TALP_BILL_LINE_COUNT; line++)
        whole += lines >> line & 1 ? sum_of(all, line, line) : 0;
    double cut = take(excess, whole);
    for (int at = 0; at < 2 * TALP_BILL_LINE_COUNT && cut > 0; at++) {
        double *time = at % 2 ? &all->other[at / 2] : &all->counted[at / 2];
        if (!(lines >> at / 2 & 1))
            continue;
        double share = *time >= whole ? cut : cut * (*time / whole) + 0.5;
        whole -= *time;
        cut -= take(time, share < cut ? share : cut);
    }
    *excess += cut;
}

/* A CPU on which one thread waits while another runs is counted once, for the one that runs. */
static void fit(demand *all, double capacity, double self_queued) {
    enum {
        QUEUED = 1 << TALP_BILL_RUN_QUEUE,
        RUNNING = 1 << TALP_BILL_COMPUTING | 1 << TALP_BILL_SPINNING | 1 << TALP_BILL_SYSTEM,
    };
    double excess = amount(sum_of(all, 0, TALP_BILL_LINE_COUNT - 1) - capacity);
    excess -= take(&all->other[TALP_BILL_BLOCKED], excess);
    excess -= take(&all->other[TALP_BILL_IO], take(&all->background_io, excess));
    double crowded = take(&excess, self_queued);
    shrink(all, QUEUED, &crowded);
    excess += crowded;
    excess -= take(&all->other[TALP_BILL_MPI_COMMUNICATION], excess);

    double others = 0;
    for (talp_bill_line line = 0; line < TALP_BILL_LINE_COUNT; line++)
        others += all->other[line];
    excess -= take(&all->counted[TALP_BILL_OMP_SERIALIZATION], others < excess ? others : excess);
    shrink(all, ~(unsigned)RUNNING, &excess);
    shrink(all, RUNNING, &excess);
}

/* The job asked for more than its CPUs could give even if nobody else had used them. */
static double self_queued_of(const demand *all, const double *job, double elapsed) {
    double queued = sum_of(all, TALP_BILL_RUN_QUEUE, TALP_BILL_RUN_QUEUE);
    return take(&queued, job[TALP_F_READY] - job[TALP_F_BOUND_CPUS] * elapsed);
}

static unsigned unseen_of(const double *job, const double *global, const double *run) {
    return (isnan(global[TALP_F_OMP_IMBALANCE]) ? TALP_UNSEEN_OPENMP : 0) |
           (isnan(global[TALP_F_USEFUL_COMPUTE]) ? TALP_UNSEEN_SPLIT : 0) |
           (isnan(global[TALP_F_IO]) ? TALP_UNSEEN_IO : 0) |
           (isnan(global[TALP_F_RUN_QUEUE]) ? TALP_UNSEEN_RUN_QUEUE : 0) |
           (isnan(job[TALP_F_SPIN]) ? TALP_UNSEEN_SPINNING : 0) |
           (isnan(job[TALP_F_OTHER_COMPUTE]) ? TALP_UNSEEN_THREADS : 0) |
           (run[TALP_F_WORLD_SIZE] > run[TALP_F_RANKS] ? TALP_UNSEEN_RANKS : 0);
}

static void set_efficiencies(talp_bill *bill) {
    double seen = bill->total - bill->line[TALP_BILL_PAUSED];
    double startup = bill->line[TALP_BILL_STARTUP];
    bill->forgiven_startup = take(&startup, bill->cpus * forgiven_startup_ns);
    double judged = seen - bill->forgiven_startup;
    double computing = bill->unseen & (TALP_UNSEEN_SPLIT | TALP_UNSEEN_THREADS)
                           ? NAN
                           : bill->line[TALP_BILL_COMPUTING];
    /* Past 2^53 the differences are rounded. */
    bill->efficiency = !(seen > 0) ? NAN : computing > seen ? 1 : computing / seen;
    bill->verdict_efficiency = !(judged > 0) ? NAN : computing > judged ? 1 : computing / judged;
}

bool talp_bill_of(const talp_profile *profile, talp_bill *bill) {
    talp_row job_row;
    if (!talp_profile_count(profile, TALP_T_JOB))
        return false;
    /* Raw, since the row as it is shown has the bill's efficiency. */
    talp_profile_get_raw(profile, TALP_T_JOB, 0, &job_row);
    talp_row global_row = talp_profile_global(profile);
    talp_row run = talp_profile_only(profile, TALP_T_RUN);
    const double *job = job_row.value;
    const double *global = global_row.value;
    double cpus = amount(job[TALP_F_ALLOCATED_CPUS]);
    if (!(cpus > 0 && global[TALP_F_CPUS] > 0) || isnan(job[TALP_F_WALL] + global[TALP_F_USEFUL]))
        return false;

    double wall = amount(job[TALP_F_WALL] - amount(run.value[TALP_F_SUSPENDED]));
    *bill = (talp_bill){
        .cpus = cpus, .total = cpus * wall, .unseen = unseen_of(job, global, run.value)};
    double elapsed = take(&wall, global[TALP_F_ELAPSED]);
    take(&wall, amount(job[TALP_F_STARTUP]) + amount(job[TALP_F_SHUTDOWN]));
    double all_paused = take(&wall, job[TALP_F_PAUSED] / global[TALP_F_CPUS]);

    demand all = demand_of(job, &global_row, job[TALP_F_PAUSED] - all_paused * global[TALP_F_CPUS]);
    bill->self_queued = self_queued_of(&all, job, elapsed);
    double unused = cpus * elapsed;
    double outside = amount(bill->total - unused);
    fit(&all, unused, bill->self_queued);
    for (talp_bill_line line = 0; line < TALP_BILL_LINE_COUNT; line++) {
        bill->of_other_threads[line] = take(&unused, all.other[line]);
        bill->line[line] = bill->of_other_threads[line] + take(&unused, all.counted[line]);
    }
    bill->background_io = all.background_io;
    bill->line[TALP_BILL_UNUSED] = unused;
    bill->line[TALP_BILL_PAUSED] += take(&outside, cpus * all_paused);
    bill->line[TALP_BILL_STARTUP] = outside;
    set_efficiencies(bill);
    return true;
}

bool talp_bill_measures(const talp_bill *bill, talp_bill_line line) {
    static const unsigned hidden_by[TALP_BILL_LINE_COUNT] = {
        [TALP_BILL_OMP_SERIALIZATION] = TALP_UNSEEN_OPENMP,
        [TALP_BILL_OMP_IMBALANCE] = TALP_UNSEEN_OPENMP,
        [TALP_BILL_OMP_LOCK] = TALP_UNSEEN_OPENMP,
        [TALP_BILL_OMP_SCHEDULING] = TALP_UNSEEN_OPENMP,
        [TALP_BILL_SPINNING] = TALP_UNSEEN_SPINNING,
        [TALP_BILL_IO] = TALP_UNSEEN_IO,
        [TALP_BILL_SYSTEM] = TALP_UNSEEN_SPLIT,
        [TALP_BILL_BLOCKED] = TALP_UNSEEN_SPLIT,
        [TALP_BILL_RUN_QUEUE] = TALP_UNSEEN_RUN_QUEUE,
    };
    return bill->line[line] > 0 || !(bill->unseen & hidden_by[line]);
}
