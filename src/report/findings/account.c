/* From POP's losses to the whole account: the parts of useful time, the job's bill, and the waits
 * that one loss causes in another. Every step moves time between gains, or adds time that none had.
 */

#include "output/bill_rows.h"
#include "src/report/findings/losses.h"
#include "src/report/hot/hot.h"

/* No formatter is slower: with fewer bytes in files, its output went elsewhere. */
#define MOST_NS_PER_BYTE 10e3

void talp_divide_useful(talp_case *subject) {
    const double *value = subject->region.value;
    const double *job = subject->job.value;
    double cpus = value[TALP_F_CPUS];
    double blocked = talp_blocked_time(&subject->region);
    double *loss = subject->loss;
    /* Only the bill knows when a blocked thread waited for others that worked. */
    subject->in_doubt =
        subject->has_bill ? 0 : fmin(fmax(blocked, 0), fmax(job[TALP_F_DELEGATED], 0)) / cpus;
    loss[TALP_LOSS_FILE_IO] = fmax(value[TALP_F_IO] / cpus, 0);
    loss[TALP_LOSS_SYSTEM] = fmax(value[TALP_F_SYSTEM] / cpus, 0);
    loss[TALP_LOSS_BLOCKED] = fmax(blocked / cpus - subject->in_doubt, 0);
    loss[TALP_LOSS_PLACEMENT] = fmax(value[TALP_F_RUN_QUEUE] / cpus, 0);
}

/* The kinds from `first` to `last` divide the line as they divide POP's loss. */
static void share_line(talp_case *subject, talp_bill_line line, talp_loss first, talp_loss last) {
    double time = subject->bill.line[line] / subject->bill.cpus;
    double whole = 0;
    for (talp_loss kind = first; kind <= last; kind++)
        whole += subject->loss[kind];
    for (talp_loss kind = first; kind <= last; kind++)
        subject->gain[kind] = whole > 0 ? time * subject->loss[kind] / whole : 0;
    if (!(whole > 0))
        subject->gain[first] = time;
}

static const struct {
    talp_bill_line line;
    talp_loss first, last;
} lines[] = {
    {TALP_BILL_MPI_IMBALANCE, TALP_LOSS_WITHIN_NODES, TALP_LOSS_BETWEEN_NODES},
    {TALP_BILL_MPI_COMMUNICATION, TALP_LOSS_COMMUNICATION, TALP_LOSS_LATE_ARRIVAL},
    {TALP_BILL_OMP_SERIALIZATION, TALP_LOSS_SERIAL, TALP_LOSS_SERIAL},
    {TALP_BILL_OMP_SCHEDULING, TALP_LOSS_FINE_GRAIN, TALP_LOSS_FINE_GRAIN},
    {TALP_BILL_OMP_IMBALANCE, TALP_LOSS_UNEVEN_THREADS, TALP_LOSS_LOCKS},
    {TALP_BILL_GPU_RUNTIME, TALP_LOSS_IDLE_GPU, TALP_LOSS_IDLE_GPU},
    {TALP_BILL_SPINNING, TALP_LOSS_SPINNING, TALP_LOSS_SPINNING},
    {TALP_BILL_IO, TALP_LOSS_FILE_IO, TALP_LOSS_FILE_IO},
    {TALP_BILL_SYSTEM, TALP_LOSS_SYSTEM, TALP_LOSS_SYSTEM},
    {TALP_BILL_BLOCKED, TALP_LOSS_BLOCKED, TALP_LOSS_BLOCKED},
    {TALP_BILL_RUN_QUEUE, TALP_LOSS_PLACEMENT, TALP_LOSS_PLACEMENT},
    {TALP_BILL_STARTUP, TALP_LOSS_STARTUP, TALP_LOSS_STARTUP},
    {TALP_BILL_UNUSED, TALP_LOSS_UNUSED, TALP_LOSS_UNUSED},
};

bool talp_line_has_loss(talp_bill_line line, talp_loss kind) {
    if (line == TALP_BILL_OMP_LOCK || kind == TALP_LOSS_LOCKS)
        return line == TALP_BILL_OMP_LOCK && kind == TALP_LOSS_LOCKS;
    for (size_t at = 0; at < sizeof lines / sizeof *lines; at++)
        if (lines[at].line == line)
            return lines[at].first <= kind && kind <= lines[at].last;
    return false;
}

void talp_fit_to_bill(talp_case *subject) {
    talp_bill *bill = &subject->bill;
    /* Here a lock also answers for the barrier after it. */
    bill->line[TALP_BILL_OMP_IMBALANCE] += bill->line[TALP_BILL_OMP_LOCK];
    bill->line[TALP_BILL_OMP_LOCK] = 0;
    for (size_t at = 0; at < sizeof lines / sizeof *lines; at++)
        share_line(subject, lines[at].line, lines[at].first, lines[at].last);
    /* Quicker calls would shorten nothing. Only other work for their CPU would. */
    talp_move_gain(subject, TALP_LOSS_FILE_IO, TALP_LOSS_FILE_IO, TALP_LOSS_UNUSED,
                   bill->background_io / bill->cpus);
    subject->span_ns = (bill->total - bill->line[TALP_BILL_PAUSED]) / bill->cpus;
    if (bill->line[TALP_BILL_STARTUP] <= bill->forgiven_startup) {
        subject->span_ns -= subject->gain[TALP_LOSS_STARTUP];
        subject->gain[TALP_LOSS_STARTUP] = 0;
    }
}

double talp_move_gain(talp_case *subject, talp_loss first, talp_loss last, talp_loss to,
                      double time) {
    double whole = 0;
    for (talp_loss kind = first; kind <= last; kind++)
        whole += subject->gain[kind];
    double moved = fmin(fmax(time, 0), whole);
    for (talp_loss kind = first; moved > 0 && kind <= last; kind++)
        subject->gain[kind] *= 1 - moved / whole;
    subject->gain[to] += moved;
    return moved;
}

static double hot_time(const talp_case *subject, unsigned kinds, talp_hot_context context) {
    return talp_hot_time(
        subject->run,
        &(talp_hot_filter){.kinds = kinds, .region = subject->region.texts[0], .context = context});
}

/* Without process records, the table of files tells what the slowest rank did beyond the mean. */
static double lead_in_files(const talp_case *subject) {
    const double *value = subject->region.value;
    double own = 0;
    TALP_EACH_ROW(file, subject->run->profile, TALP_T_FILES)
        if (subject->is_global &&
            file.value[TALP_F_MAX_CALL_TIME_RANK] == subject->spread.ranks.max_id)
            own += fmax(file.value[TALP_F_MAX_CALL_TIME] - file.value[TALP_F_BACKGROUND_IO], 0);
    return (fmin(own, value[TALP_F_IO]) * value[TALP_F_PROCESSES] - value[TALP_F_IO]) /
           value[TALP_F_CPUS];
}

void talp_find_formatting(talp_case *subject) {
    const double *value = subject->region.value;
    const double *traffic = subject->is_global && subject->has_bill ? subject->job.value : value;
    talp_formatting found = talp_hot_formatting(subject->run, subject->region.texts[0]);
    double bytes = traffic[TALP_F_BYTES_READ] + traffic[TALP_F_BYTES_WRITTEN];
    double computing =
        subject->has_bill ? subject->bill.line[TALP_BILL_COMPUTING] : value[TALP_F_USEFUL_COMPUTE];
    if (!(found.time > 0 && computing > 0 && found.time <= MOST_NS_PER_BYTE * bytes))
        return;
    double time = fmin(found.time, computing);
    found.compressing *= time / found.time;
    found.time = time;
    subject->formatting = found;
}

void talp_charge_file_io(talp_case *subject) {
    const double *value = subject->region.value;
    const talp_formatting *formatting = &subject->formatting;
    double cpus = value[TALP_F_CPUS];
    double own = fmax(value[TALP_F_IO], 0) + formatting->time;
    subject->gain[TALP_LOSS_FILE_IO] += formatting->time / talp_case_cpus(subject);
    if (!(own > 0))
        return;

    /* The threads of a team idle while their main thread does it. */
    double threads = cpus / value[TALP_F_PROCESSES];
    double serial = threads > 1 && subject->is_global
                        ? hot_time(subject, TALP_HOT_IO, TALP_HOT_SERIAL) /
                              hot_time(subject, TALP_HOT_IO, TALP_HOT_ANYWHERE)
                        : 0;
    double idle_per_second = serial > 0 ? fmin(serial, 1) * (threads - 1) : 0;
    subject->threads_wait_for_io =
        talp_move_gain(subject, TALP_LOSS_SERIAL, TALP_LOSS_SERIAL, TALP_LOSS_FILE_IO,
                       own * idle_per_second / talp_case_cpus(subject));

    double lead = talp_lead_through(subject->run, subject->region.texts[0], TALP_F_IO);
    lead = fmax(isnan(lead) ? lead_in_files(subject) : lead, 0);
    if (formatting->time > 0 && formatting->max_rank == subject->spread.ranks.max_id)
        lead += formatting->time * (formatting->max_share * value[TALP_F_PROCESSES] - 1) / cpus;
    subject->ranks_wait_for[TALP_LATE_IN_FILES] =
        talp_charge_waits(subject, TALP_LATE_IN_FILES, TALP_LOSS_FILE_IO,
                          lead * (1 + idle_per_second) * fmin(cpus / talp_case_cpus(subject), 1));
}

static void charge_part(talp_case *subject, talp_field_id part, talp_lateness lateness,
                        talp_loss kind) {
    double lead = talp_lead_through(subject->run, subject->region.texts[0], part);
    /* A thread that is blocked while others of its rank work is not what makes the rank late. */
    double held = fmin(subject->region.value[TALP_F_CPUS] / talp_case_cpus(subject), 1);
    double real =
        subject->loss[kind] > 0 ? fmin(subject->gain[kind] / (held * subject->loss[kind]), 1) : 0;
    subject->ranks_wait_for[lateness] =
        talp_charge_waits(subject, lateness, kind, lead * held * real);
}

void talp_charge_sleep_and_kernel(talp_case *subject) {
    charge_part(subject, TALP_F_BLOCKED, TALP_LATE_BLOCKED, TALP_LOSS_BLOCKED);
    charge_part(subject, TALP_F_SYSTEM, TALP_LATE_IN_KERNEL, TALP_LOSS_SYSTEM);
}
