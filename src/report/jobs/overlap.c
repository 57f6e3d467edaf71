#include "src/report/jobs/overlap.h"

#include <stdlib.h>
#include <string.h>

#include "metrics/order.h"
#include "src/report/support.h"

/* Records of one layer hold different CPUs, unless steps overlap. A script holds those of what it
 * starts. */
typedef enum { WAITING_PARENT, SCRIPT, STEP_ON_ITS_HOSTS, STEP, LAYER_COUNT } layer;

/* Slurm's own steps, such as the batch script, have names or the highest numbers. */
static double step_number(const talp_job_row *row) {
    char *end = NULL;
    double number = row->step ? (double)strtoul(row->step, &end, 10) : NAN;
    return end != row->step && end && !*end && number < 0x1p31 ? number : NAN;
}

static bool lies_within(const talp_job_row *inner, const talp_job_row *outer) {
    return inner->wall < outer->wall && inner->begin >= outer->begin - TALP_SLACK_S &&
           inner->end <= outer->end + TALP_SLACK_S;
}

static bool may_be_child(const talp_job_row *child, const talp_job_row *parent) {
    return child->program != parent->program && lies_within(child, parent) &&
           (child->step == parent->step || isnan(step_number(parent)));
}

static bool waits_for_another(const talp_steps *job, size_t index) {
    const talp_job_row *parent = &job->steps[index];
    if (!(parent->usage.part[TALP_BILL_PAUSED] > 0))
        return false;
    for (size_t at = index + 1; at < job->count && at < index + TALP_MOST_NEIGHBOURS; at++) {
        if (may_be_child(&job->steps[at], parent))
            return true;
    }
    return false;
}

static void assign_layers(talp_steps *job) {
    const talp_job_row *script = NULL;
    for (size_t at = 0; at < job->count; at++) {
        const talp_job_row *row = &job->steps[at];
        if (isnan(step_number(row)) && (!script || row->wall > script->wall))
            script = row;
    }
    for (size_t at = 0; at < job->count; at++) {
        const talp_job_row *row = &job->steps[at];
        job->layers[at] = waits_for_another(job, at) ? WAITING_PARENT
                          : isnan(step_number(row))  ? SCRIPT
                          : script && script->hosts && script->hosts == row->hosts &&
                                  script->cpus >= row->cpus && lies_within(row, script)
                              ? STEP_ON_ITS_HOSTS
                              : STEP;
    }
}

/* The wall time in which a child of this parent ran. */
static double time_with_children(const talp_steps *job, const talp_job_row *parent) {
    double time = 0;
    double last_end = -INFINITY;
    for (const talp_job_row *child = job->steps; child < job->steps + job->count; child++) {
        double start = (child->begin - parent->begin) * 1e9;
        if (may_be_child(child, parent) && start + child->wall > last_end) {
            time += start + child->wall - fmax(start, last_end);
            last_end = start + child->wall;
        }
    }
    return time;
}

/* A parent's wait for a child with a record is no unmeasured time: its CPUs are the child's, or
 * unused. Returns the CPU time of the rest of the allocation while a script waited for something
 * without a record. */
static double explain_waits(talp_steps *job) {
    double unexplained = 0;
    for (size_t at = 0, parents = 0; at < job->count; at++) {
        talp_job_row *row = &job->steps[at];
        double *paused = &row->usage.part[TALP_BILL_PAUSED];
        if (job->layers[at] == WAITING_PARENT && parents++ < TALP_MOST_NEIGHBOURS) {
            double time = fmin(*paused, round(row->cpus * time_with_children(job, row)));
            *paused -= time;
            row->usage.part[TALP_BILL_UNUSED] =
                talp_usage_part(&row->usage, TALP_BILL_UNUSED) + time;
        }
        if (isnan(step_number(row)) && row->cpus > 0)
            unexplained = fmax(unexplained, *paused / row->cpus * fmax(job->cpus - row->cpus, 0));
    }
    return round(unexplained);
}

static bool used_little_cpu(const talp_job_row *row) {
    return row->cpu_user + row->cpu_system < row->wall / 10;
}

static void mark_waiters(talp_steps *job) {
    for (size_t at = 0, tried = 0; at < job->count && tried < TALP_MOST_NEIGHBOURS; at++) {
        talp_job_row *row = &job->steps[at];
        if (used_little_cpu(row) &&
            (job->layers[at] == WAITING_PARENT || job->layers[at] == SCRIPT)) {
            tried++;
            row->only_waited = row == job->script || time_with_children(job, row) > row->wall / 2;
        }
    }
}

typedef struct {
    double time; /* in nanoseconds since the first record's begin */
    double cpus; /* that are taken then, or given back */
    layer layer;
} event;

/* The CPU time that the records claim beyond what they can have held. */
static double overlap_of(const talp_steps *job) {
    event *events = talp_array(2 * job->count, sizeof *events);
    double first_start = INFINITY;
    double last_end = -INFINITY;
    for (size_t at = 0; at < job->count; at++) {
        const talp_job_row *row = &job->steps[at];
        layer own = job->layers[at];
        double start = (row->begin - job->steps->begin) * 1e9;
        /* Rounding to seconds must not make steps overlap that ran one after the other. */
        if (own >= STEP_ON_ITS_HOSTS && start < last_end && last_end - start < 1e9 &&
            row->wall > last_end - start && start > first_start)
            start = last_end;
        if (own >= STEP_ON_ITS_HOSTS) {
            last_end = fmax(last_end, start + row->wall);
            first_start = fmin(first_start, start);
        }
        double cpus = row->wall > 0 ? talp_usage_total(&row->usage) / row->wall : 0;
        events[2 * at] = (event){start, cpus, own};
        events[2 * at + 1] = (event){start + row->wall, -cpus, own};
    }
    qsort(events, 2 * job->count, sizeof *events, talp_by_double);
    double cpus[LAYER_COUNT] = {0};
    double overlap = 0;
    for (const event *now = events; now + 1 < events + 2 * job->count; now++) {
        cpus[now->layer] += now->cpus;
        double outer = fmax(cpus[WAITING_PARENT], cpus[SCRIPT]);
        double local =
            outer > 1e-6 ? fmin(cpus[STEP_ON_ITS_HOSTS], outer) : cpus[STEP_ON_ITS_HOSTS];
        double held = fmin(fmax(outer, local + cpus[STEP]), job->cpus);
        double claimed = cpus[WAITING_PARENT] + cpus[SCRIPT] + cpus[STEP_ON_ITS_HOSTS] + cpus[STEP];
        if (claimed - held > 1e-6)
            overlap += (claimed - held) * (now[1].time - now->time);
    }
    free(events);
    return round(overlap);
}

#define BIT(part) (1U << (part))
enum {
    ALL_PARTS = BIT(TALP_USAGE_PART_COUNT) - 1,
    UNSEEN = BIT(TALP_BILL_PAUSED) | BIT(TALP_PART_UNKNOWN),
    IDLE = BIT(TALP_BILL_UNUSED) | BIT(TALP_BILL_BLOCKED),
    WORKING = BIT(TALP_BILL_COMPUTING) | BIT(TALP_PART_UNVERIFIED),
    ALL_LAYERS = BIT(LAYER_COUNT) - 1,
    OUTER_LAYERS = BIT(WAITING_PARENT) | BIT(SCRIPT),
};

/* Takes as much of the excess as they have from these parts of these layers, in proportion. */
static void shrink(talp_steps *job, unsigned layers, unsigned parts, double *excess) {
    double whole = 0;
    for (int pass = 0; pass < 2 && *excess > 0; pass++) {
        for (size_t at = 0; at < job->count; at++) {
            double *time = job->steps[at].usage.part;
            for (int part = 0; part < TALP_USAGE_PART_COUNT; part++) {
                if (!(layers & BIT(job->layers[at]) && parts & BIT(part) && time[part] > 0))
                    continue;
                if (pass == 0) {
                    whole += time[part];
                    continue;
                }
                double share = time[part] >= whole ? 1 : time[part] / whole;
                double cut = fmin(round(*excess * share), time[part]);
                whole -= time[part];
                time[part] -= cut;
                *excess -= cut;
            }
        }
    }
}

/* A CPU that one record left idle while another used it counts for the one that used it. */
static void remove_excess(talp_steps *job, double excess, bool is_certain) {
    shrink(job, BIT(WAITING_PARENT), BIT(TALP_BILL_UNUSED), &excess);
    shrink(job, BIT(WAITING_PARENT), UNSEEN, &excess);
    shrink(job, OUTER_LAYERS, UNSEEN, &excess);
    shrink(job, OUTER_LAYERS, IDLE, &excess);
    shrink(job, ALL_LAYERS, BIT(TALP_BILL_UNUSED), &excess);
    shrink(job, ALL_LAYERS, UNSEEN | IDLE | BIT(TALP_BILL_RUN_QUEUE), &excess);
    shrink(job, ALL_LAYERS, ALL_PARTS & ~WORKING, &excess);
    if (is_certain)
        shrink(job, ALL_LAYERS, ALL_PARTS, &excess);
}

double talp_steps_total(const talp_steps *job) {
    double total = 0;
    for (size_t at = 0; at < job->count; at++)
        total += talp_usage_total(&job->steps[at].usage);
    return total;
}

/* Steps are numbered from 0. If one left no record, it may have run whenever no other did, until
 * the last began. One may also have run while a waiting script outlasted them all. */
double talp_steps_missing_time(const talp_steps *job, double begin) {
    double *numbers = talp_array(job->count, sizeof *numbers);
    size_t count = 0;
    double free_from = begin;
    double gaps = 0;
    for (const talp_job_row *row = job->steps; row < job->steps + job->count; row++) {
        if (isnan(step_number(row)))
            continue;
        numbers[count++] = step_number(row);
        gaps += fmax(row->begin - free_from, 0);
        free_from = fmax(free_from, row->end);
    }
    qsort(numbers, count, sizeof *numbers, talp_by_double);
    bool has_hole = false;
    for (size_t at = 0; at < count; at++)
        has_hole |= numbers[at] > (at ? numbers[at - 1] + 1 : 0);
    free(numbers);
    double tail = job->script ? job->script->end - free_from : 0;
    return ((has_hole ? gaps : 0) + (tail > TALP_SLACK_S ? tail : 0)) * 1e9;
}

/* Slurm's batch script, if it mostly waited: for srun, as far as anybody can tell. */
static talp_job_row *waiting_script(const talp_steps *job) {
    for (talp_job_row *row = job->steps; row < job->steps + job->count; row++)
        if (!row->step && row->program && strcmp(row->program, "slurm_script") == 0 &&
            row->usage.part[TALP_BILL_BLOCKED] > row->wall / 2)
            return row;
    return NULL;
}

/* Steps that opted out, are static or are short leave no record, and their script looks idle. */
static void doubt_idle_time(talp_job_row *script, double most) {
    double *part = script->usage.part;
    double idle = fmax(part[TALP_BILL_BLOCKED], 0) + fmax(part[TALP_BILL_UNUSED], 0);
    part[TALP_PART_UNKNOWN] += fmin(idle, most);
    part[TALP_BILL_BLOCKED] = NAN;
    part[TALP_BILL_UNUSED] = idle > most ? idle - most : NAN;
}

/* What is left of a script's wait for its steps is time in which none ran on its CPUs. */
static void settle_idle_time(talp_steps *job, bool is_doubtful) {
    for (talp_job_row *row = job->steps; row < job->steps + job->count; row++) {
        if (row == job->script && !is_doubtful)
            doubt_idle_time(row, round(row->cpus * talp_steps_missing_time(job, row->begin)));
        else if (row == job->script || row->only_waited ||
                 (is_doubtful && isnan(step_number(row)) && used_little_cpu(row)))
            doubt_idle_time(row, is_doubtful ? INFINITY : 0);
    }
}

/* An allocation counts cores, and a step that fills their hardware threads counts those. All parts
 * shrink alike, or else the step's waste would pass for an overlap. */
static void fit_to_cores(talp_steps *job) {
    for (talp_job_row *row = job->steps; row < job->steps + job->count; row++) {
        if (!(row->cpus > job->cpus))
            continue;
        for (int part = 0; part < TALP_USAGE_PART_COUNT; part++)
            row->usage.part[part] = floor(row->usage.part[part] * (job->cpus / row->cpus));
        row->cpus = job->cpus;
    }
}

double talp_steps_settle(talp_steps *job, const double *held, bool is_doubtful) {
    job->layers = talp_array(job->count, sizeof *job->layers);
    fit_to_cores(job);
    assign_layers(job);
    job->script = waiting_script(job);
    mark_waiters(job);
    double unexplained = explain_waits(job);
    is_doubtful |= job->script && job->count == 1;
    if (is_doubtful)
        unexplained = held ? *held : 0;
    if (job->count > 1)
        remove_excess(job, overlap_of(job), false);
    if (held)
        remove_excess(job, talp_steps_total(job) - *held, true);
    settle_idle_time(job, is_doubtful);
    return unexplained;
}

double talp_steps_own_time(const talp_steps *job, size_t index) {
    const talp_usage *usage = &job->steps[index].usage;
    double time = talp_usage_total(usage);
    if (BIT(job->layers[index]) & OUTER_LAYERS)
        for (int part = 0; part < TALP_USAGE_PART_COUNT; part++)
            time -= BIT(part) & (IDLE | UNSEEN) ? talp_usage_part(usage, part) : 0;
    return time;
}
