/* The file around a view: its head, its style sheet and its script. */
#include "src/report/html/bars.h"
#include "src/report/html/drawings.h"
#include "src/report/html/html.h"
#include "src/report/html/markup.h"

/* In characters: a wider study is cut into several tables, which fit a sheet of paper. */
enum { TABLE_WIDTH = 145 };

/* Made by embed.py. */
extern const char talp_report_css[];
extern const char talp_report_js[];

static void draw_regions(talp_view *view, const talp_run *run, const talp_selection *selection,
                         const talp_region_list *regions) {
    talp_draw_ranks(view, run, regions);
    if (!selection->pattern_count)
        talp_draw_tree(view, run, selection->top ? selection->top : SIZE_MAX);
}

static const talp_drawings drawings = {
    .run = talp_draw_run,
    .diagnosis = talp_draw_diagnosis,
    .hierarchy = talp_draw_hierarchy,
    .regions = draw_regions,
    .scaling = talp_draw_scaling,
    .changes = talp_draw_changes,
    .effects = talp_draw_effects,
};

static void begin(talp_view *view, const char *title, const talp_run *first, bool with_command) {
    FILE *out = view->page.out;
    view->drawings = &drawings;
    view->page.colour = true;
    view->page.width = TABLE_WIDTH;
    /* The policy keeps the page off the network, and the icon keeps browsers from seeking one. */
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
            "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
            "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
            "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
            "<link rel=icon href=\"data:,\">\n<title>%s: ",
            title);
    talp_html_text(out, first->label);
    fprintf(out, "</title>\n<style>\n%s</style>\n<body>\n", talp_report_css);
    talp_chart_patterns(out);
    fprintf(out, "<header><h1>%s</h1>", title);
    if (with_command)
        talp_draw_command(out, first);
    fputs("</header>\n<main>\n<section>", out);
}

/* The views name such runs only at their end, which is far down on a page. */
static void warn_if_incomplete(talp_view *view, const talp_setups *lists, size_t list_count) {
    size_t count = 0;
    for (const talp_setups *setups = lists; setups < lists + list_count; setups++)
        for (const talp_setup *setup = setups->items; setup < setups->items + setups->count;
             setup++)
            for (size_t at = 0; at < setup->run_count; at++)
                count += talp_run_is_incomplete(setup->runs[at]);
    if (count)
        talp_view_say(view, TALP_STYLE_POOR,
                      "Incomplete: %zu of these runs lacked ranks or did not finish. The notes at "
                      "the end say which.",
                      count);
}

static void end(talp_view *view) {
    fprintf(view->page.out,
            "</section>\n</main>\n<footer>Made by talp-report " TALP_VERSION_STRING
            ". n/a stands for what was not measured.</footer>\n<script>\n%s</script>\n</html>\n",
            talp_report_js);
}

void talp_html_runs(talp_view *view, const talp_runs *runs, const talp_selection *selection) {
    begin(view, "Performance report", runs->items, false);
    talp_show_runs(view, runs, selection);
    end(view);
}

void talp_html_study(talp_view *view, const talp_study *study) {
    begin(view, "Scaling report", study->setups.items->runs[0], true);
    warn_if_incomplete(view, &study->setups, 1);
    talp_show_study(view, study);
    end(view);
}

void talp_html_comparison(talp_view *view, const talp_comparison *comparison) {
    begin(view, "Before and after", comparison->side[TALP_NEW].items->runs[0], true);
    warn_if_incomplete(view, comparison->side, TALP_SIDE_COUNT);
    talp_show_comparison(view, comparison);
    end(view);
}
