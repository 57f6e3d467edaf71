#include "src/report/jobs/account.h"

#include <stdlib.h>
#include <string.h>

#include "metrics/job.h"
#include "output/site.h"
#include "saved/file.h"
#include "src/report/jobs/file.h"
#include "src/report/jobs/overlap.h"

/* Between the steps of a job whose allocation is not known. */
enum { LONGEST_GAP_S = 86400 };

static bool is_allocation(const talp_job_row *row) {
    return strcmp(row->kind, TALP_RECORD_ALLOCATION) == 0;
}

/* The length of a file's name without .json, .partial or both. */
static int stem_length(const char *name) {
    size_t length = strlen(name);
    if (talp_has_suffix(name, TALP_SITE_PARTIAL))
        length -= strlen(TALP_SITE_PARTIAL);
    size_t suffix = strlen(TALP_SITE_RECORD);
    if (length > suffix && strncmp(name + length - suffix, TALP_SITE_RECORD, suffix) == 0)
        length -= suffix;
    return (int)length;
}

char *talp_job_key(const talp_job_row *record) {
    const char *name = basename(record->path);
    if (!record->id)
        return talp_printed("/%.*s/%.0f/%.0f/", stem_length(name), name, record->begin,
                            record->uid);
    /* One step may span the components of a heterogeneous job, so they are one job. */
    const char *id = record->het_id ? record->het_id : record->id;
    const char *cluster = record->cluster ? record->cluster : "";
    return talp_printed("%.*s/%s/%zu/%.0f", (int)strcspn(id, record->het_id ? "+" : ""), id,
                        cluster, strlen(cluster), record->uid);
}

static int compare(double a, double b) {
    return (a > b) - (a < b);
}

static int by_begin(const void *left, const void *right) {
    const talp_job_row *a = left;
    const talp_job_row *b = right;
    int order = compare(a->begin, b->begin);
    order = order ? order : compare(b->wall, a->wall);
    order = order ? order : strcmp(a->path, b->path);
    return order ? order : compare(a->run, b->run);
}

static int allocations_first(const void *left, const void *right) {
    int order = is_allocation(right) - is_allocation(left);
    return order ? order : by_begin(left, right);
}

/* The saved files of a run stay for a moment after its report has appeared. */
static bool is_superseded(const talp_job_row *saved, const talp_job_row *report) {
    const char *names[] = {basename(saved->path), basename(report->path)};
    return talp_has_suffix(names[0], TALP_SITE_PARTIAL) &&
           !talp_has_suffix(names[1], TALP_SITE_PARTIAL) && saved->task == report->task &&
           saved->step == report->step && stem_length(names[0]) == stem_length(names[1]) &&
           strncmp(names[0], names[1], (size_t)stem_length(names[0])) == 0;
}

static bool is_copy(const talp_job_row *a, const talp_job_row *b) {
    return a->id && a->step == b->step && a->task == b->task && a->hosts == b->hosts &&
           a->program == b->program && a->wall == b->wall && a->cpu_user == b->cpu_user &&
           a->cpu_system == b->cpu_system;
}

static size_t drop_repeats(talp_job_row *steps, size_t count) {
    size_t kept = 0;
    for (size_t at = 0; at < count; at++) {
        bool repeats = false;
        for (size_t back = 1; !repeats && back <= kept && back <= TALP_MOST_NEIGHBOURS; back++) {
            talp_job_row *earlier = &steps[kept - back];
            if (earlier->begin != steps[at].begin)
                break;
            repeats = is_copy(earlier, &steps[at]) || is_superseded(&steps[at], earlier);
            if (!repeats && is_superseded(earlier, &steps[at])) {
                *earlier = steps[at];
                repeats = true;
            }
        }
        if (!repeats)
            steps[kept++] = steps[at];
    }
    return kept;
}

/* A site records what runs outside its batch system too, as on a login node. There a process keeps
 * nobody from a CPU while it is idle. False if it was hardly ever anything else. */
static bool leave_out_idle_time(talp_job_row *row) {
    talp_site_word no_job = talp_site_prefix(NULL);
    if (row->id || strncmp(basename(row->path), no_job.text, strlen(no_job.text)) != 0)
        return true;
    double *part = row->usage.part;
    part[TALP_BILL_BLOCKED] = part[TALP_BILL_UNUSED] = part[TALP_BILL_PAUSED] = NAN;
    return talp_usage_total(&row->usage) >= row->wall / 10;
}

/* Gives the job the part of its allocation that no record held. `used` is the CPU time that the
 * batch system saw, or NaN. */
static void add_rest(talp_job_row *sum, const talp_steps *job, double rest, double used,
                     double unexplained) {
    bool is_seen = talp_usage_total(&sum->usage) > talp_usage_unmeasured(&sum->usage) ||
                   sum->usage.part[TALP_PART_UNVERIFIED] > 0;
    for (size_t at = 0; at < job->count; at++)
        is_seen &= strcmp(job->steps[at].kind, TALP_RECORD_PARTIAL) != 0;
    double unrecorded = fmax(used - sum->cpu_user - sum->cpu_system, unexplained);
    double unknown =
        is_seen ? fmin(rest, fmax(sum->cpus * talp_steps_missing_time(job, sum->begin), unrecorded))
                : rest;
    sum->usage.part[TALP_PART_UNKNOWN] += unknown;
    sum->outside_steps = rest - unknown;
    if (sum->outside_steps > 0)
        sum->usage.part[TALP_BILL_UNUSED] =
            talp_usage_part(&sum->usage, TALP_BILL_UNUSED) + sum->outside_steps;
}

static double known_sum(double a, double b) {
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

/* Gives the job the texts that it lacks. */
static void take_texts(talp_job_row *sum, const talp_job_row *row) {
    for (const talp_job_column *column = talp_job_columns; column->key; column++)
        if (column->is_text && !*talp_job_text(sum, column))
            *talp_job_text(sum, column) = *talp_job_text(row, column);
    sum->uid = row->uid;
}

static int gravity_of(const char *state) {
    return !state                                                           ? 0
           : strcmp(state, TALP_JOB_COMPLETED) == 0                         ? 1
           : strcmp(state, talp_saved_state_names[TALP_SAVED_RUNNING]) == 0 ? 3
                                                                            : 2;
}

typedef struct {
    const char *program;
    double time;
    const talp_job_row *row;
} share;

static int by_program(const void *left, const void *right) {
    const share *a = left;
    const share *b = right;
    int order = strcmp(a->program, b->program);
    return order                ? order
           : a->time != b->time ? compare(b->time, a->time)
                                : by_begin(a->row, b->row);
}

/* The largest record of the program that held the most CPU time. A script that only idles beside
 * its steps is not what the job ran. */
static const talp_job_row *main_record(const talp_steps *job) {
    share *shares = talp_array(job->count, sizeof *shares);
    for (size_t at = 0; at < job->count; at++) {
        const talp_job_row *row = &job->steps[at];
        shares[at] = (share){row->program ? row->program : "", talp_steps_own_time(job, at), row};
    }
    qsort(shares, job->count, sizeof *shares, by_program);
    share *best = shares;
    for (share *first = shares, *each = shares + 1; each < shares + job->count; each++) {
        if (strcmp(each->program, first->program) == 0)
            first->time += each->time;
        else
            first = each;
        best = first->time > best->time ? first : best;
    }
    const talp_job_row *row = best->row;
    free(shares);
    return row;
}

static void add_steps(talp_job_row *sum, const talp_steps *job) {
    const char *state = NULL;
    bool has_one_step = true;
    for (const talp_job_row *row = job->steps; row < job->steps + job->count; row++) {
        talp_usage_add(&sum->usage, &row->usage);
        sum->cpu_user = known_sum(sum->cpu_user, row->cpu_user);
        sum->cpu_system = known_sum(sum->cpu_system, row->cpu_system);
        sum->bytes_read = known_sum(sum->bytes_read, row->bytes_read);
        sum->bytes_written = known_sum(sum->bytes_written, row->bytes_written);
        sum->startup = fmax(sum->startup, row->startup);
        sum->shutdown = fmax(sum->shutdown, row->shutdown);
        sum->peak_memory = fmax(sum->peak_memory, row->peak_memory);
        sum->peak_node_memory = fmax(sum->peak_node_memory, row->peak_node_memory);
        state = gravity_of(row->state) > gravity_of(state) ? row->state : state;
        has_one_step &= row->step == job->steps->step;
    }
    sum->state = sum->state ? sum->state : state;
    const talp_job_row *largest = main_record(job);
    sum->path = largest->path;
    take_texts(sum, largest);
    for (const talp_job_row *row = job->steps; row < job->steps + job->count; row++)
        take_texts(sum, row);
    sum->step = has_one_step ? job->steps->step : NULL;
}

/* Without an allocation, the job lasts as long as its records, on the CPUs that they need. */
static void span_steps(talp_job_row *sum, const talp_steps *job) {
    sum->begin = job->steps->begin;
    for (const talp_job_row *row = job->steps; row < job->steps + job->count; row++) {
        sum->end = fmax(sum->end, row->end);
        sum->cpus = fmax(sum->cpus, row->cpus);
        sum->wall = fmax(sum->wall, (row->begin - sum->begin) * 1e9 + row->wall);
    }
    sum->cpus = fmax(sum->cpus, ceil(talp_usage_total(&sum->usage) / sum->wall - 0.01));
}

/* The allocations of a job are its components. One that two epilogs wrote counts once. Returns
 * their CPU time, and sets what the batch system saw of it in use. */
static double add_allocations(talp_job_row *sum, const talp_job_row *rows, size_t count,
                              double *used) {
    double held = 0;
    const talp_job_row *leader = rows;
    for (size_t at = 0; at < count && at < TALP_MOST_NEIGHBOURS; at++) {
        const talp_job_row *row = &rows[at];
        bool repeats = false;
        for (const talp_job_row *other = rows; other < rows + count && !repeats; other++)
            repeats = other->id == row->id &&
                      (other->cpus * other->wall > row->cpus * row->wall ||
                       (other->cpus * other->wall == row->cpus * row->wall && other < row));
        if (repeats)
            continue;
        held += row->cpus * row->wall;
        *used = known_sum(*used, row->cpu_user + row->cpu_system);
        sum->cpus = known_sum(sum->cpus, row->cpus);
        sum->wall = fmax(sum->wall, row->wall);
        sum->begin = fmin(sum->begin, row->begin);
        sum->end = fmax(sum->end, row->end);
        if (!row->het_id || talp_has_suffix(row->het_id, "+0"))
            leader = row;
    }
    take_texts(sum, leader);
    return held;
}

typedef struct {
    talp_job_taker *take;
    void *context;
} taker;

static void add_up(const talp_job_row *allocations, size_t allocation_count, talp_job_row *steps,
                   size_t count, const taker *to) {
    if (count == 1 && !leave_out_idle_time(steps))
        return;
    talp_job_row sum = talp_job_row_none();
    sum.record_count = (double)count;
    double used = NAN;
    double held =
        allocation_count ? add_allocations(&sum, allocations, allocation_count, &used) : 0;
    bool is_doubtful = false;
    for (size_t at = 0; at < allocation_count; at++)
        is_doubtful |= allocations[at].usage.part[TALP_PART_UNKNOWN] > 0;
    talp_steps job = {
        .steps = steps, .count = count, .cpus = allocation_count ? sum.cpus : INFINITY};
    double unexplained = talp_steps_settle(&job, allocation_count ? &held : NULL, is_doubtful);
    /* Outside a batch job, a process that waits for its child's report holds nothing. */
    if (count && !steps->id && steps->usage.part[TALP_BILL_PAUSED] > 0)
        steps->usage.part[TALP_BILL_PAUSED] = 0;
    if (count)
        add_steps(&sum, &job);
    if (allocation_count)
        add_rest(&sum, &job, fmax(held - talp_steps_total(&job), 0), used, unexplained);
    else
        span_steps(&sum, &job);
    to->take(to->context, &sum, steps, count);
    free(job.layers);
}

/* For the steps that lie in no allocation. */
static void add_up_by_gaps(talp_job_row *steps, size_t count, const taker *to) {
    for (size_t first = 0, next; first < count; first = next) {
        double end = steps[first].end;
        for (next = first + 1;
             next < count && steps->id && steps[next].begin <= end + LONGEST_GAP_S; next++)
            end = fmax(end, steps[next].end);
        add_up(NULL, 0, &steps[first], next - first, to);
    }
}

void talp_account(talp_job_rows *records, talp_job_taker *take, void *context) {
    const taker to = {take, context};
    if (!records->count)
        return;
    qsort(records->items, records->count, sizeof *records->items, allocations_first);
    talp_job_row *allocations = records->items;
    talp_job_row *steps = allocations;
    while (steps < records->items + records->count && is_allocation(steps))
        steps++;
    const talp_job_row *last_allocation = steps;
    const talp_job_row *last_step =
        steps + drop_repeats(steps, records->count - (size_t)(steps - allocations));

    for (talp_job_row *next; allocations < last_allocation; allocations = next) {
        double end = allocations->end;
        for (next = allocations + 1;
             next < last_allocation && (next->begin < end || next->begin == allocations->begin);
             next++)
            end = fmax(end, next->end);
        double limit =
            fmin(end + TALP_SLACK_S, next < last_allocation ? next->begin - 1 : INFINITY);
        talp_job_row *first = steps;
        while (first < last_step && first->end <= allocations->begin &&
               first->begin < allocations->begin - TALP_SLACK_S)
            first++;
        add_up_by_gaps(steps, (size_t)(first - steps), &to);
        for (steps = first; steps < last_step && steps->begin <= limit;)
            steps++;
        add_up(allocations, (size_t)(next - allocations), first, (size_t)(steps - first), &to);
    }
    add_up_by_gaps(steps, (size_t)(last_step - steps), &to);
}
