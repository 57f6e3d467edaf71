/* The summary's sections on regions: by time, as a tree, and their counters. */
#include <stdlib.h>
#include <string.h>

#include "metrics/order.h"
#include "output/summary.h"
#include "output/summary_cells.h"

static bool is_global(const talp_row *row) {
    return strcmp(row->texts[0], TALP_GLOBAL_NAME) == 0;
}

static bool was_entered(const talp_row *row) {
    return row->value[TALP_F_MEASUREMENTS] > 0 || row->value[TALP_F_ELAPSED] > 0;
}

/* Which columns would tell regions apart in this run. */
typedef struct {
    double elapsed;
    bool ranks;
    bool threads;
} run_shape;

static run_shape shape_of(const talp_report *report) {
    talp_row run;
    talp_report_run(report, &run);
    double ranks = run.value[TALP_F_RANKS];
    return (run_shape){.elapsed = talp_global_value(report, TALP_F_ELAPSED),
                       .ranks = ranks > 1 || isnan(ranks),
                       .threads = run.value[TALP_F_CPUS] > (ranks > 1 ? ranks : 1)};
}

double talp_calls_of(const talp_row *row) {
    double processes = row->value[TALP_F_PROCESSES];
    if (isnan(processes))
        processes = row->value[TALP_F_RANKS];
    return row->value[TALP_F_MEASUREMENTS] / (processes > 1 ? processes : 1);
}

static void add_region(talp_grid *grid, const talp_row *row, run_shape run) {
    const double *value = row->value;
    talp_cells_add_name(grid, row->texts[0]);
    talp_cells_add(grid, true, talp_format_count, talp_calls_of(row));
    talp_cells_add(grid, true, talp_format_duration, value[TALP_F_ELAPSED]);
    talp_cells_add(grid, true, talp_format_percent, value[TALP_F_ELAPSED] / run.elapsed);
    talp_grid_add_efficiency(grid, value[TALP_F_PARALLEL_EFF]);
    talp_cells_add_efficiency(grid, run.ranks, value[TALP_F_MPI_COMMUNICATION_EFF]);
    talp_cells_add_efficiency(grid, run.ranks, value[TALP_F_MPI_BALANCE]);
    talp_cells_add_efficiency(grid, run.threads, value[TALP_F_OMP_PARALLEL_EFF]);
}

void talp_summary_regions(talp_page *page, const talp_report *report, size_t limit) {
    size_t *order = talp_cells_order(page, report, TALP_T_REGIONS, TALP_F_ELAPSED);
    if (!order)
        return;
    run_shape run = shape_of(report);
    talp_grid grid = {.columns = "nrrrrrrr"};
    talp_cells_head(&grid, (const char *[]){"Region", "Calls", "Time", "Of run", "Eff", "Comm",
                                            "Balance", "OpenMP"});
    size_t found = 0;
    for (size_t at = 0; at < talp_profile_count(report->profile, TALP_T_REGIONS); at++) {
        talp_row row;
        talp_profile_get(report->profile, TALP_T_REGIONS, order[at], &row);
        if (!is_global(&row) && was_entered(&row) && found++ < limit)
            add_region(&grid, &row, run);
    }
    talp_cells_print(&grid, page, found > limit ? found - limit : 0, "region");
    free(order);
}

/* Depths count from 1; the paths that are not shown have 0. */
typedef uint32_t path_depth;

static int64_t parent_of(const talp_profile *profile, size_t index) {
    talp_row row;
    talp_profile_get_raw(profile, TALP_T_TREE, index, &row);
    return row.number;
}

static bool regions_nest(const talp_profile *profile) {
    for (size_t index = 0; index < talp_profile_count(profile, TALP_T_TREE); index++)
        if (parent_of(profile, index) >= 0)
            return true;
    return false;
}

/* Marks the longest paths. One whose parent is not shown yet gives its turn to its outermost
 * ancestor that is not, which matters only for equal times and for regions that overlap. */
static void choose_paths(const talp_profile *profile, const size_t *by_time, size_t limit,
                         path_depth *depths) {
    size_t chosen = 0;
    for (size_t at = 0; at < talp_profile_count(profile, TALP_T_TREE) && chosen < limit;) {
        size_t index = by_time[at];
        if (depths[index]) {
            at++;
            continue;
        }
        int64_t parent;
        while ((parent = parent_of(profile, index)) >= 0 && !depths[parent])
            index = (size_t)parent;
        depths[index] = (parent >= 0 ? depths[parent] : 0) + 1;
        chosen++;
    }
}

static void add_path(talp_grid *grid, const talp_row *row, path_depth depth, bool ranks) {
    enum { MAX_INDENTS = 16 };
    const double *value = row->value;
    double processes = value[TALP_F_PROCESSES];
    if (depth <= MAX_INDENTS)
        talp_grid_addf(grid, TALP_STYLE_PLAIN, "%*s%s", 2 * (int)depth, "", row->texts[0]);
    else
        talp_grid_addf(grid, TALP_STYLE_PLAIN, "%*s[%u] %s", 2 * MAX_INDENTS, "", depth,
                       row->texts[0]);
    talp_cells_add(grid, true, talp_format_count, talp_calls_of(row));
    talp_cells_add(grid, true, talp_format_duration, value[TALP_F_EXCLUSIVE] / processes);
    talp_cells_add(grid, true, talp_format_duration, value[TALP_F_INCLUSIVE] / processes);
    talp_cells_add(grid, ranks, talp_format_duration, value[TALP_F_MIN_INCLUSIVE]);
    talp_cells_add(grid, ranks, talp_format_duration, value[TALP_F_MAX_INCLUSIVE]);
    talp_cells_add(grid, ranks, talp_format_integer, value[TALP_F_SLOWEST_RANK]);
    talp_grid_add_efficiency(grid, value[TALP_F_PARALLEL_EFF]);
}

static void print_paths(talp_page *page, const talp_report *report, const size_t *order,
                        const path_depth *depths, size_t left_out) {
    bool ranks = shape_of(report).ranks;
    talp_grid grid = {.columns = "nrrrrrrr"};
    talp_cells_head(&grid,
                    (const char *[]){"Region tree", "Calls", "Excl", ranks ? "Incl avg" : "Incl",
                                     "min", "max", "Slowest", "Eff"});
    for (size_t at = 0; at < talp_profile_count(report->profile, TALP_T_TREE); at++) {
        if (!depths[order[at]])
            continue;
        talp_row row;
        talp_profile_get(report->profile, TALP_T_TREE, order[at], &row);
        add_path(&grid, &row, depths[order[at]], ranks);
    }
    talp_cells_print(&grid, page, left_out, "path");
}

void talp_summary_tree(talp_page *page, const talp_report *report, size_t limit) {
    const talp_profile *profile = report->profile;
    if (!regions_nest(profile))
        return;
    size_t paths = talp_profile_count(profile, TALP_T_TREE);
    size_t *by_time = talp_order_by_field(profile, TALP_T_TREE, TALP_F_MAX_INCLUSIVE);
    size_t *order = talp_order_rows(profile, TALP_T_TREE);
    path_depth *depths = calloc(paths, sizeof *depths);
    if (by_time && order && depths) {
        choose_paths(profile, by_time, limit, depths);
        print_paths(page, report, order, depths, paths > limit ? paths - limit : 0);
    } else {
        page->failed = true;
    }
    free(by_time);
    free(order);
    free(depths);
}

enum { MAX_EVENTS = 32 };

/* The events that were counted in Global, which are all there are. */
static size_t find_events(const talp_profile *profile, const char **events) {
    size_t count = 0;
    for (size_t index = 0;
         index < talp_profile_count(profile, TALP_T_COUNTERS) && count < MAX_EVENTS; index++) {
        talp_row row;
        talp_profile_get_raw(profile, TALP_T_COUNTERS, index, &row);
        if (is_global(&row))
            events[count++] = row.texts[1];
    }
    return count;
}

static double event_count(const talp_profile *profile, const char *region, const char *event) {
    talp_row row;
    talp_row_clear(&row);
    row.texts[0] = region;
    row.texts[1] = event;
    int64_t index = talp_profile_find(profile, TALP_T_COUNTERS, &row);
    if (index >= 0)
        talp_profile_get(profile, TALP_T_COUNTERS, (size_t)index, &row);
    return row.value[TALP_F_EVENT_COUNT];
}

/* From the counts, since DLB's files and CSVs have no rates. */
static void add_rates(talp_grid *grid, const double *value) {
    bool counted = value[TALP_F_CYCLES] > 0;
    talp_cells_add(grid, counted, talp_format_rounded,
                   value[TALP_F_INSTRUCTIONS] / value[TALP_F_CYCLES]);
    talp_cells_add(grid, counted, talp_format_rounded, value[TALP_F_CYCLES] / value[TALP_F_USEFUL]);
    talp_cells_add(grid, counted, talp_format_count, value[TALP_F_INSTRUCTIONS]);
}

void talp_summary_counters(talp_page *page, const talp_report *report, size_t limit) {
    enum { FIXED_COLUMNS = 4 };
    const char *headings[FIXED_COLUMNS + MAX_EVENTS] = {"Counters in useful time", "IPC", "GHz",
                                                        "Instructions"};
    const char **events = headings + FIXED_COLUMNS;
    size_t count = find_events(report->profile, events);
    if (!count && !(talp_global_value(report, TALP_F_CYCLES) > 0))
        return;
    size_t *order = talp_cells_order(page, report, TALP_T_REGIONS, TALP_F_ELAPSED);
    if (!order)
        return;
    char columns[FIXED_COLUMNS + MAX_EVENTS + 1] = "n";
    memset(columns + 1, 'r', FIXED_COLUMNS - 1 + count);
    talp_grid grid = {.columns = columns};
    talp_cells_head(&grid, headings);
    size_t found = 0;
    for (size_t at = 0; at < talp_profile_count(report->profile, TALP_T_REGIONS); at++) {
        talp_row row;
        talp_profile_get(report->profile, TALP_T_REGIONS, order[at], &row);
        if (!talp_report_lists(report, row.texts[0]) || !was_entered(&row) || found++ >= limit)
            continue;
        talp_cells_add_name(&grid, row.texts[0]);
        add_rates(&grid, row.value);
        for (size_t event = 0; event < count; event++)
            talp_grid_add(
                &grid,
                talp_format_count(event_count(report->profile, row.texts[0], events[event])).text);
    }
    talp_cells_print(&grid, page, found > limit ? found - limit : 0, "region");
    free(order);
}
