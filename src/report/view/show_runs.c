/* Runs for people: the findings, the library's summary, the regions and their spread. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "output/number.h"
#include "output/summary.h"
#include "output/summary_saved.h"
#include "src/report/code/place.h"
#include "src/report/spread.h"
#include "src/report/trace/show.h"
#include "src/report/view/findings.h"
#include "src/report/view/formats.h"

typedef struct {
    const talp_run *run;
    talp_report report;
    const talp_selection *selection;
    talp_region_list regions;
    talp_row region; /* the one whose hierarchy is being shown */
    bool drawn;      /* drawings take the place of the heading, the hierarchy and the tree */
} shown_run;

static char *name_crash(const void *run, const talp_row *crash) {
    talp_code_place place = talp_place_of(run, TALP_T_CRASHES, crash);
    char *text = place.text;
    place.text = NULL;
    talp_code_place_free(&place);
    return text;
}

static void print_heading(talp_page *page, const void *context) {
    const shown_run *shown = context;
    if (!shown->drawn)
        talp_summary_heading(page, &shown->report);
    talp_summary_saved(page, &shown->report, &(talp_place_namer){name_crash, shown->run});
}

static void print_hierarchy(talp_page *page, const void *context) {
    const shown_run *shown = context;
    if (!shown->drawn)
        talp_summary_efficiency(page, &shown->region);
    /* DLB's rounded factors do not multiply to its total, so they would give wrong seconds. Time
     * that a rank's figures lack would show as imbalance. */
    if (!shown->run->by_dlb && talp_saved_gap_ns(shown->run->profile, shown->region.texts[0]) == 0)
        talp_summary_losses(page, &shown->region);
}

static size_t row_limit(const shown_run *shown) {
    return shown->selection->top ? shown->selection->top : SIZE_MAX;
}

static void print_tree_and_calls(talp_page *page, const void *context) {
    const shown_run *shown = context;
    if (!shown->drawn)
        talp_summary_tree(page, &shown->report, row_limit(shown));
    talp_summary_mpi(page, &shown->report, row_limit(shown));
}

static void print_details(talp_page *page, const void *context) {
    const shown_run *shown = context;
    talp_summary_gpu(page, &shown->report, row_limit(shown));
    talp_summary_counters(page, &shown->report, row_limit(shown));
    talp_summary_placement(page, &shown->report);
    talp_summary_notes(page, &shown->report);
}

static void show_hierarchy(talp_view *view, const shown_run *shown) {
    if (view->drawings)
        view->drawings->hierarchy(view, shown->run, shown->region.texts[0]);
    view->markup->preformatted(&view->page, print_hierarchy, shown);
}

static void show_hierarchies(talp_view *view, shown_run *shown) {
    if (!shown->selection->pattern_count) {
        if (!talp_run_region(shown->run, TALP_GLOBAL_NAME, &shown->region))
            return;
        if (view->drawings)
            talp_view_heading(view, "Efficiencies");
        show_hierarchy(view, shown);
        return;
    }
    for (size_t at = 0; at < shown->regions.shown; at++) {
        talp_run_region(shown->run, shown->regions.names[at], &shown->region);
        talp_view_heading(view, "Region %s", shown->region.texts[0]);
        show_hierarchy(view, shown);
    }
}

static void add_efficiency(talp_sheet *sheet, const talp_page *page, bool wanted, double value) {
    talp_sheet_add(sheet, page->colour ? talp_style_of_efficiency(value) : TALP_STYLE_PLAIN,
                   wanted ? talp_format_fixed(value, 2).text : "");
}

static void show_regions(talp_view *view, const shown_run *shown) {
    talp_row whole;
    if (!shown->regions.shown || !talp_run_whole(shown->run, &whole))
        return;
    bool mpi = whole.value[TALP_F_RANKS] > 0 || whole.value[TALP_F_MPI_CALLS] > 0;
    bool openmp = whole.value[TALP_F_OMP_PARALLELS] > 0;
    bool whole_is_global = strcmp(whole.texts[0], TALP_GLOBAL_NAME) == 0;
    talp_sheet sheet = {.columns = "lrrrrrrrr"};
    talp_sheet_add_headings(&sheet, (const char *[]){"Region", "Time", "Share", "Calls", "Parallel",
                                                     "Balance", "Comm.", "OpenMP", "IPC"});
    for (size_t at = 0; at < shown->regions.shown; at++) {
        talp_row row;
        talp_run_region(shown->run, shown->regions.names[at], &row);
        const double *value = row.value;
        double share = value[TALP_F_ELAPSED] / whole.value[TALP_F_ELAPSED];
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN, row.texts[0]);
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN, talp_format_duration(value[TALP_F_ELAPSED]).text);
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN,
                       whole_is_global ? talp_format_percent(share).text : "");
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN, talp_format_count(talp_calls_of(&row)).text);
        add_efficiency(&sheet, &view->page, true, value[TALP_F_PARALLEL_EFF]);
        add_efficiency(&sheet, &view->page, mpi, value[TALP_F_MPI_BALANCE]);
        add_efficiency(&sheet, &view->page, mpi, value[TALP_F_MPI_COMMUNICATION_EFF]);
        add_efficiency(&sheet, &view->page, openmp, value[TALP_F_OMP_PARALLEL_EFF]);
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN,
                       isnan(value[TALP_F_IPC]) ? ""
                                                : talp_format_fixed(value[TALP_F_IPC], 2).text);
    }
    talp_view_heading(view, "Regions");
    talp_view_table(view, &sheet);
    talp_view_left_out(view, shown->regions.count - shown->regions.shown);
}

static void add_duration(talp_sheet *sheet, double ns) {
    talp_sheet_add(sheet, TALP_STYLE_PLAIN, isnan(ns) ? "" : talp_format_duration(ns).text);
}

static void add_extent(talp_sheet *sheet, const char *region, const talp_extent *extent) {
    if (!(extent->count > 1) || isnan(extent->max))
        return;
    talp_sheet_add(sheet, TALP_STYLE_PLAIN, region);
    talp_sheet_add(sheet, TALP_STYLE_PLAIN, talp_format_count(extent->count).text);
    add_duration(sheet, extent->min);
    talp_sheet_add(sheet, TALP_STYLE_DIM, talp_format_integer(extent->min_id).text);
    add_duration(sheet, extent->median);
    add_duration(sheet, extent->mean);
    add_duration(sheet, extent->max);
    talp_sheet_add(sheet, TALP_STYLE_DIM, talp_format_integer(extent->max_id).text);
}

static talp_sheet spread_sheet(const char *members, const char *member) {
    talp_sheet sheet = {.columns = "lrrrrrrr"};
    talp_sheet_add_headings(&sheet, (const char *[]){"Region", members, "Least", member, "Median",
                                                     "Mean", "Most", member});
    return sheet;
}

static void show_spread_sheet(talp_view *view, talp_sheet *sheet, const char *members) {
    if (sheet->count > strlen(sheet->columns))
        talp_view_heading(view, "Spread over %s: time outside MPI per CPU", members);
    talp_view_table(view, sheet);
}

static void show_spread(talp_view *view, const shown_run *shown) {
    talp_sheet ranks = spread_sheet("Ranks", "on rank");
    talp_sheet nodes = spread_sheet("Nodes", "on node");
    for (size_t at = 0; at < shown->regions.shown; at++) {
        talp_spread spread = talp_spread_of(shown->run, shown->regions.names[at]);
        add_extent(&ranks, shown->regions.names[at], &spread.ranks);
        add_extent(&nodes, shown->regions.names[at], &spread.nodes);
    }
    show_spread_sheet(view, &ranks, "ranks");
    show_spread_sheet(view, &nodes, "nodes");
}

static void show_warnings(talp_view *view, const talp_profile *profile) {
    for (size_t at = 0; at < talp_profile_count(profile, TALP_T_WARNINGS); at++) {
        talp_row row;
        talp_profile_get(profile, TALP_T_WARNINGS, at, &row);
        talp_view_note(view, "Note: %s", row.texts[0]);
    }
}

void talp_show_runs(talp_view *view, const talp_runs *runs, const talp_selection *selection) {
    for (talp_run *run = runs->items; run < runs->items + runs->count; run++) {
        shown_run shown = {
            .run = run,
            .report = talp_run_report(run),
            .selection = selection,
            .drawn = view->drawings != NULL,
            .regions = talp_select_regions(selection, &(talp_runs){.items = run, .count = 1}, 1)};
        if (runs->count > 1)
            talp_view_heading(view, "Run %td of %zu: %s", run - runs->items + 1, runs->count,
                              run->label);
        if (view->drawings)
            view->drawings->run(view, run);
        view->markup->preformatted(&view->page, print_heading, &shown);
        talp_show_findings(view, run, selection);
        show_hierarchies(view, &shown);
        if (view->drawings)
            view->drawings->regions(view, run, selection, &shown.regions);
        show_regions(view, &shown);
        show_spread(view, &shown);
        /* What is not about single regions is left out when the user asks for some. */
        if (!selection->pattern_count) {
            talp_show_replay(view, run, row_limit(&shown));
            view->markup->preformatted(&view->page, print_tree_and_calls, &shown);
            talp_show_places(view, run, selection);
        }
        view->markup->preformatted(&view->page, print_details, &shown);
        show_warnings(view, run->profile);
        free(shown.regions.names);
    }
}
