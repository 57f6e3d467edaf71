#include "src/report/time/part.h"

#include <stdlib.h>
#include <string.h>

#include "metrics/intervals.h"
#include "metrics/order.h"
#include "metrics/pop.h"
#include "output/number.h"
#include "output/summary_saved.h"

/* Of the job's CPU time. */
#define NEGLIGIBLE 0.05

double talp_interval_lead(const talp_row *interval) {
    const double *value = interval->value;
    return fmax(value[TALP_F_MAX_OUTSIDE_PROC] * (1 - value[TALP_F_MPI_BALANCE]), 0);
}

/* The CPU time that the counted threads cannot have used. */
static double others_cpu_in(const talp_series *series, const double *value) {
    double asleep = fmax(value[TALP_F_BLOCKED] - fmax(value[TALP_F_SPIN], 0), 0);
    double own = fmin(value[TALP_F_CPUS], series->team_cpus) * value[TALP_F_ELAPSED] - asleep -
                 fmax(value[TALP_F_RUN_QUEUE], 0);
    return fmax(value[TALP_F_PROCESS_CPU] - own, 0);
}

static double length_of(const talp_series *series) {
    return series->rows[series->count - 1].value[TALP_F_END] - (double)series->rows->number;
}

static void find_others(talp_series *series) {
    talp_row row = talp_profile_only(series->run->profile, TALP_T_JOB);
    const double *job = row.value;
    double cpu = job[TALP_F_OTHER_COMPUTE] + fmax(job[TALP_F_OTHER_SYSTEM], 0) +
                 fmax(job[TALP_F_OTHER_SPIN], 0) + fmax(job[TALP_F_OTHER_RUNTIME], 0);
    series->team_cpus = job[TALP_F_TEAM_CPUS];
    for (size_t at = 0; at < series->count; at++)
        series->others_cpu += others_cpu_in(series, series->rows[at].value);
    series->others = cpu <= NEGLIGIBLE * job[TALP_F_ALLOCATED_CPUS] * length_of(series)
                         ? TALP_OTHERS_NEGLIGIBLE
                     : series->others_cpu >= 0.8 * cpu ? TALP_OTHERS_BY_CPU_TIME
                                                       : TALP_OTHERS_UNKNOWN;
}

talp_series talp_series_of(const talp_run *run) {
    size_t count = talp_profile_count(run->profile, TALP_T_OVER_TIME);
    talp_series series = {.run = run};
    if (!count || count > TALP_MAX_INTERVALS)
        return series;
    series.rows = talp_array(count, sizeof *series.rows);
    size_t *order = talp_allocated(talp_order_rows(run->profile, TALP_T_OVER_TIME));
    bool fits = true;
    for (size_t at = 0; fits && at < count; at++) {
        talp_row *row = &series.rows[at];
        talp_profile_get(run->profile, TALP_T_OVER_TIME, order[at], row);
        row->value[TALP_F_ELAPSED] = row->value[TALP_F_END] - (double)row->number;
        fits = row->number >= 0 && row->value[TALP_F_ELAPSED] > 0 && row->value[TALP_F_CPUS] > 0 &&
               (!at || row[-1].value[TALP_F_END] == (double)row->number);
    }
    free(order);
    series.count = fits ? count : 0;
    /* Where the saved figures of some ranks have ended, those would seem to idle. */
    double common = series.rows[count - 1].value[TALP_F_END] -
                    talp_saved_gap_ns(run->profile, TALP_GLOBAL_NAME);
    while (series.count && series.rows[series.count - 1].value[TALP_F_END] > common)
        series.count--;
    if (series.count)
        find_others(&series);
    return series;
}

double talp_series_leader(const talp_series *series, size_t first, size_t end, talp_field_id who,
                          double *share) {
    double leader = NAN;
    double most = 0;
    double all = 0;
    for (size_t at = first; at < end; at++) {
        double id = series->rows[at].value[who];
        double own = 0;
        for (size_t other = at; other < end; other++)
            own +=
                series->rows[other].value[who] == id ? talp_interval_lead(&series->rows[other]) : 0;
        all += talp_interval_lead(&series->rows[at]);
        if (own > most || isnan(leader)) {
            most = own;
            leader = id;
        }
    }
    *share = all > 0 ? most / all : 0;
    return leader;
}

static talp_row sum_of(const talp_series *series, size_t first, size_t end) {
    talp_row sum = series->rows[first];
    for (size_t at = first + 1; at < end; at++)
        talp_interval_extend(&sum, &series->rows[at]);
    double share;
    sum.value[TALP_F_SLOWEST_RANK] =
        talp_series_leader(series, first, end, TALP_F_SLOWEST_RANK, &share);
    sum.value[TALP_F_SLOWEST_NODE] =
        talp_series_leader(series, first, end, TALP_F_SLOWEST_NODE, &share);
    return sum;
}

static void add_global(talp_run *part, const talp_run *run, talp_row row) {
    static const talp_field_id constant[] = {TALP_F_RANKS, TALP_F_NODES, TALP_F_PROCESSES,
                                             TALP_F_AVG_CPUS, TALP_F_MEASUREMENTS};
    talp_row whole = talp_profile_global(run->profile);
    for (size_t at = 0; at < sizeof constant / sizeof *constant; at++)
        row.value[constant[at]] = whole.value[constant[at]];
    /* MPI's efficiencies need only the sum of OpenMP's parts. The table UNMEASURED hides this. */
    double *value = row.value;
    if (isnan(value[TALP_F_OMP_IMBALANCE])) {
        value[TALP_F_OMP_IMBALANCE] = value[TALP_F_OMP_SCHEDULING] = 0;
        value[TALP_F_OMP_SERIALIZATION] = value[TALP_F_CPUS] * value[TALP_F_ELAPSED] -
                                          value[TALP_F_USEFUL] - value[TALP_F_MPI] -
                                          fmax(value[TALP_F_GPU_RUNTIME], 0);
    }
    talp_pop_derive(&row);
    row.texts[0] = TALP_GLOBAL_NAME;
    talp_run_add(part, TALP_T_REGIONS, &row);
}

static void divide_others(const talp_series *series, const double *whole, const double *sum,
                          double others_cpu, double *job) {
    static const talp_field_id others[] = {
        TALP_F_OTHER_COMPUTE, TALP_F_OTHER_SPIN,  TALP_F_OTHER_RUNTIME, TALP_F_OTHER_IO,
        TALP_F_OTHER_SYSTEM,  TALP_F_OTHER_QUEUE, TALP_F_OTHER_BLOCKED, TALP_F_DELEGATED};
    double share = series->others == TALP_OTHERS_BY_CPU_TIME
                       ? others_cpu / series->others_cpu
                       : sum[TALP_F_ELAPSED] / length_of(series);
    for (size_t at = 0; at < sizeof others / sizeof *others; at++)
        job[others[at]] =
            series->others == TALP_OTHERS_UNKNOWN ? NAN : round(share * whole[others[at]]);
    if (series->others == TALP_OTHERS_UNKNOWN)
        job[TALP_F_DELEGATED] = whole[TALP_F_DELEGATED];
    job[TALP_F_DELEGATED] = fmin(job[TALP_F_DELEGATED], sum[TALP_F_BLOCKED]);
}

static void add_job(talp_run *part, const talp_series *series, const double *sum,
                    double others_cpu) {
    talp_row whole;
    if (!talp_profile_lookup(series->run->profile, TALP_T_JOB, 0, "", &whole))
        return;
    talp_row row;
    talp_row_clear(&row);
    memcpy(row.texts, whole.texts, sizeof row.texts);
    double *job = row.value;
    job[TALP_F_ALLOCATED_CPUS] = whole.value[TALP_F_ALLOCATED_CPUS];
    job[TALP_F_TEAM_CPUS] = whole.value[TALP_F_TEAM_CPUS];
    job[TALP_F_BOUND_CPUS] = whole.value[TALP_F_BOUND_CPUS];
    job[TALP_F_WALL] = sum[TALP_F_ELAPSED];
    job[TALP_F_STARTUP] = job[TALP_F_SHUTDOWN] = job[TALP_F_PAUSED] = 0;
    job[TALP_F_READY] = sum[TALP_F_PROCESS_CPU] + fmax(sum[TALP_F_RUN_QUEUE], 0);
    job[TALP_F_SPIN] = sum[TALP_F_SPIN];
    job[TALP_F_BYTES_READ] = sum[TALP_F_BYTES_READ];
    job[TALP_F_BYTES_WRITTEN] = sum[TALP_F_BYTES_WRITTEN];
    divide_others(series, whole.value, sum, others_cpu, job);
    talp_run_add(part, TALP_T_JOB, &row);
    talp_bill bill;
    if (talp_bill_of(part->profile, &bill)) {
        job[TALP_F_JOB_EFF] = bill.efficiency;
        talp_run_complete(part, TALP_T_JOB, &row);
    }
}

static void add_run(talp_run *part, const talp_run *run) {
    static const talp_field_id constant[] = {TALP_F_CPUS,      TALP_F_RANKS,      TALP_F_NODES,
                                             TALP_F_PROCESSES, TALP_F_WORLD_SIZE, TALP_F_GPUS};
    talp_row row;
    talp_row whole = talp_profile_only(run->profile, TALP_T_RUN);
    talp_row_clear(&row);
    row.texts[0] = whole.texts[0];
    for (size_t at = 0; at < sizeof constant / sizeof *constant; at++)
        row.value[constant[at]] = whole.value[constant[at]];
    talp_run_add(part, TALP_T_RUN, &row);
}

talp_run talp_series_part(const talp_series *series, size_t first, size_t end) {
    const talp_run *run = series->run;
    talp_run part = {.profile = talp_allocated(talp_profile_new(TALP_PROFILE_AS_STORED))};
    double others_cpu = 0;
    for (size_t at = first; at < end; at++) {
        talp_run_add(&part, TALP_T_OVER_TIME, &series->rows[at]);
        others_cpu += others_cpu_in(series, series->rows[at].value);
    }
    talp_row sum = sum_of(series, first, end);
    TALP_EACH_ROW(row, run->profile, TALP_T_UNMEASURED)
        talp_run_add(&part, TALP_T_UNMEASURED, &row);
    add_run(&part, run);
    add_global(&part, run, sum);
    add_job(&part, series, sum.value, others_cpu);
    return part;
}

static bool parse_duration(const char *text, double *ns) {
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ms", 1e6}, {"min", 60e9}, {"s", 1e9},
                 {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}};
    enum { UNITS = sizeof units / sizeof *units };
    *ns = 0;
    for (const char *at = text; *at;) {
        char *end = NULL;
        double count = strtod(at, &end);
        if (end == at || end != at + strspn(at, "0123456789."))
            return false;
        if (!*end && at == text) {
            *ns = count * 1e9;
            return true;
        }
        int unit = 0;
        while (unit < UNITS && strncmp(end, units[unit].name, strlen(units[unit].name)) != 0)
            unit++;
        if (unit == UNITS)
            return false;
        *ns += count * units[unit].ns;
        at = end + strlen(units[unit].name);
    }
    return *text;
}

bool talp_moment_parse(const char *option, const char *text, talp_moment *moment,
                       talp_problem *problem) {
    size_t digits = strspn(text, "0123456789.");
    char *end = NULL;
    *moment = (talp_moment){text, strtod(text, &end) / 100, strcmp(text + digits, "%") == 0};
    if (moment->is_share ? digits && end == text + digits && moment->value <= 1
                         : parse_duration(text, &moment->value))
        return true;
    return talp_fail(problem,
                     "--%s takes seconds, a duration or a share of the run, such as 90, 2m, 1h30m "
                     "or 25%%, not '%s'",
                     option, text);
}

static double time_of(const talp_series *series, const talp_moment *moment, double otherwise) {
    return !moment->text      ? otherwise
           : moment->is_share ? (double)series->rows->number + moment->value * length_of(series)
                              : moment->value;
}

/* The number of intervals whose middle lies before this time. */
static size_t boundary_near(const talp_series *series, double time) {
    size_t at = 0;
    while (at < series->count &&
           (double)series->rows[at].number + series->rows[at].value[TALP_F_ELAPSED] / 2 < time)
        at++;
    return at;
}

static bool choose(const talp_series *series, const talp_time_range *range, size_t *first,
                   size_t *end, talp_problem *problem) {
    const char *label = series->run->label;
    if (!series->count)
        return talp_fail_at(problem, label, 0, "%s, which --from and --to need",
                            talp_profile_count(series->run->profile, TALP_T_OVER_TIME)
                                ? "its overTime is not a series of intervals of all ranks"
                                : "like DLB's files and talp's older reports, it has no overTime");
    double last = series->rows[series->count - 1].value[TALP_F_END];
    double from = time_of(series, &range->from, 0);
    double to = time_of(series, &range->to, last);
    *first = boundary_near(series, from);
    *end = boundary_near(series, to);
    if (from >= last)
        return talp_fail_at(problem, label, 0, "--from %s leaves nothing: the run ends at %s",
                            range->from.text, talp_format_duration(last).text);
    if (from >= to)
        return talp_fail_at(problem, label, 0, "--to %s is not after %s%s", range->to.text,
                            range->from.text ? "--from " : "the start",
                            range->from.text ? range->from.text : "");
    return *first < *end ||
           talp_fail_at(problem, label, 0,
                        "the range from %s to %s is too short: the run is kept in intervals of %s",
                        talp_format_duration(from).text, talp_format_duration(to).text,
                        talp_format_duration(series->rows->value[TALP_F_ELAPSED]).text);
}

static void replace_by_part(talp_run *run, const talp_series *series, size_t first, size_t end) {
    static const talp_table_id timeless[] = {TALP_T_WARNINGS, TALP_T_METADATA, TALP_T_PLACEMENT,
                                             TALP_T_TOPOLOGIES, TALP_T_STATES};
    talp_run part = talp_series_part(series, first, end);
    for (size_t at = 0; at < sizeof timeless / sizeof *timeless; at++)
        TALP_EACH_ROW(row, run->profile, timeless[at])
            talp_run_add(&part, timeless[at], &row);
    talp_number from = talp_format_duration((double)series->rows[first].number);
    talp_number to = talp_format_duration(series->rows[end - 1].value[TALP_F_END]);
    const char *begin = series->rows[first].number ? from.text : "the start";
    talp_run_warn(&part, TALP_PART_REMARK " from %s to %s, of %s: intervals %zu to %zu of %zu.%s",
                  begin, to.text,
                  talp_format_duration(series->rows[series->count - 1].value[TALP_F_END]).text,
                  first + 1, end, series->count,
                  series->others == TALP_OTHERS_BY_CPU_TIME
                      ? " The share of threads outside OpenMP is estimated from the CPU time."
                      : "");
    run->is_part_of_mpmd = talp_profile_count(run->profile, TALP_T_PROGRAMS) > 1;
    talp_profile_free(run->profile);
    run->profile = part.profile;
    run->records = TALP_RECORDS_POP;
    char *label = talp_printed("%s (%s to %s)", run->label, begin, to.text);
    free(run->label);
    run->label = label;
}

bool talp_run_cut(talp_run *run, const talp_time_range *range, talp_problem *problem) {
    talp_series series = talp_series_of(run);
    size_t first = 0;
    size_t end = 0;
    bool found = choose(&series, range, &first, &end, problem) && first < end;
    if (found)
        replace_by_part(run, &series, first, end);
    free(series.rows);
    return found;
}
