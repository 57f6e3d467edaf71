/* The summary's sections on what MPI and OpenMP spent their time in. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/summary.h"
#include "output/summary_cells.h"

static double total_call_time(const talp_profile *profile, talp_table_id table) {
    double total = 0;
    for (size_t index = 0; index < talp_profile_count(profile, table); index++) {
        talp_row row;
        talp_profile_get(profile, table, index, &row);
        total += row.value[TALP_F_CALL_TIME];
    }
    return total;
}

static void print_categories(talp_page *page, const talp_report *report) {
    size_t *order = talp_cells_order(page, report, TALP_T_MPI_CATEGORIES, TALP_F_CALL_TIME);
    if (!order)
        return;
    double total = total_call_time(report->profile, TALP_T_MPI_CATEGORIES);
    char list[512] = "";
    size_t length = 0;
    for (size_t at = 0; at < talp_profile_count(report->profile, TALP_T_MPI_CATEGORIES); at++) {
        talp_row row;
        talp_profile_get(report->profile, TALP_T_MPI_CATEGORIES, order[at], &row);
        double share = row.value[TALP_F_CALL_TIME] / total;
        if (share >= 0.0005 && length < sizeof list)
            length +=
                (size_t)snprintf(list + length, sizeof list - length, "%s %s %s", length ? "," : "",
                                 row.texts[0], talp_format_percent(share).text);
    }
    if (length)
        talp_page_say(page, TALP_STYLE_PLAIN, "MPI time by category:%s", list);
    free(order);
}

static void add_function(talp_grid *grid, const talp_row *row, double total, bool ranks) {
    const double *value = row->value;
    talp_cells_add_name(grid, row->texts[0]);
    talp_cells_add(grid, true, talp_format_count, value[TALP_F_MPI_CALLS]);
    talp_cells_add(grid, true, talp_format_duration, value[TALP_F_CALL_TIME]);
    talp_cells_add(grid, true, talp_format_percent, value[TALP_F_CALL_TIME] / total);
    talp_cells_add(grid, ranks, talp_format_duration, value[TALP_F_MIN_CALL_TIME]);
    talp_cells_add(grid, ranks, talp_format_duration, value[TALP_F_MAX_CALL_TIME]);
    talp_cells_add(grid, ranks, talp_format_integer, value[TALP_F_MAX_CALL_TIME_RANK]);
}

void talp_summary_mpi(talp_page *page, const talp_report *report, size_t limit) {
    size_t *order = talp_cells_order(page, report, TALP_T_MPI_FUNCTIONS, TALP_F_CALL_TIME);
    if (!order)
        return;
    double total = total_call_time(report->profile, TALP_T_MPI_FUNCTIONS);
    bool ranks = talp_global_value(report, TALP_F_RANKS) > 1;
    talp_grid grid = {.columns = "nrrrrrr"};
    talp_cells_head(&grid, (const char *[]){"MPI function", "Calls", "Time", "Of MPI", "Rank min",
                                            "Rank max", "Max on"});
    size_t found = 0;
    for (size_t at = 0; at < talp_profile_count(report->profile, TALP_T_MPI_FUNCTIONS); at++) {
        talp_row row;
        talp_profile_get(report->profile, TALP_T_MPI_FUNCTIONS, order[at], &row);
        if (row.value[TALP_F_CALL_TIME] > 0 && found++ < limit)
            add_function(&grid, &row, total, ranks);
    }
    talp_cells_print(&grid, page, found > limit ? found - limit : 0, "function");
    print_categories(page, report);
    free(order);
}

double talp_construct_cpu_time(const talp_row *construct) {
    const double *value = construct->value;
    return value[TALP_F_USEFUL] + value[TALP_F_MPI] + value[TALP_F_OMP_IMBALANCE] +
           value[TALP_F_OMP_SCHEDULING];
}

static void add_construct(talp_grid *grid, const talp_row *row) {
    const double *value = row->value;
    const char *slash = strrchr(row->texts[0], '/');
    double cpu_time = talp_construct_cpu_time(row);
    talp_grid_addf(grid, TALP_STYLE_PLAIN, "  %s+0x%" PRIx64, slash ? slash + 1 : row->texts[0],
                   (uint64_t)row->number);
    talp_cells_add(grid, true, talp_format_count, value[TALP_F_OMP_PARALLELS]);
    talp_cells_add(grid, true, talp_format_count, value[TALP_F_TEAM_SIZE]);
    talp_cells_add(grid, true, talp_format_duration, value[TALP_F_ELAPSED]);
    talp_cells_add(grid, true, talp_format_percent, value[TALP_F_USEFUL] / cpu_time);
    talp_cells_add(grid, true, talp_format_percent, value[TALP_F_OMP_IMBALANCE] / cpu_time);
    talp_cells_add(grid, true, talp_format_percent, value[TALP_F_OMP_SCHEDULING] / cpu_time);
}

void talp_summary_constructs(talp_page *page, const talp_report *report, size_t limit) {
    size_t *order = talp_cells_order(page, report, TALP_T_CONSTRUCTS, TALP_F_ELAPSED);
    if (!order)
        return;
    size_t count = talp_profile_count(report->profile, TALP_T_CONSTRUCTS);
    talp_grid grid = {.columns = "nrrrrrr"};
    talp_cells_head(&grid, (const char *[]){"OpenMP construct", "Calls", "Threads", "Time",
                                            "Useful", "Waiting", "Runtime"});
    for (size_t at = 0; at < count && at < limit; at++) {
        talp_row row;
        talp_profile_get(report->profile, TALP_T_CONSTRUCTS, order[at], &row);
        add_construct(&grid, &row);
    }
    talp_cells_print(&grid, page, count > limit ? count - limit : 0, "construct");
    free(order);
}
