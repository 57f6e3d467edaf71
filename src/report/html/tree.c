/* The region tree as a table in depth-first order, which the script folds and sorts. */
#include <stdlib.h>

#include "metrics/order.h"
#include "output/number.h"
#include "src/report/html/drawings.h"
#include "src/report/html/markup.h"

/* A tree that folds can show more than a table. */
enum { LEAST_PATH_LIMIT = 500 };

typedef struct {
    int64_t parent;
    size_t depth;
    bool shown;
} path;

/* A parent is an earlier row. NULL if no region is inside another. */
static path *paths_of(const talp_profile *profile, size_t count) {
    path *paths = talp_array(count, sizeof *paths);
    bool nested = false;
    for (size_t at = 0; at < count; at++) {
        talp_row row;
        talp_profile_get_raw(profile, TALP_T_TREE, at, &row);
        paths[at].parent = row.number;
        paths[at].depth = row.number < 0 ? 0 : paths[row.number].depth + 1;
        nested |= row.number >= 0;
    }
    if (nested)
        return paths;
    free(paths);
    return NULL;
}

/* Marks the longest paths with their ancestors, and counts them. */
static size_t choose(const talp_profile *profile, path *paths, size_t count, size_t limit) {
    size_t *order = talp_allocated(talp_order_by_field(profile, TALP_T_TREE, TALP_F_MAX_INCLUSIVE));
    size_t chosen = 0;
    for (size_t at = 0; at < count && chosen < limit; at++)
        for (int64_t up = (int64_t)order[at]; up >= 0 && !paths[up].shown; up = paths[up].parent) {
            paths[up].shown = true;
            chosen++;
        }
    free(order);
    return chosen;
}

static void put_path(FILE *out, const talp_row *row, size_t depth, double elapsed, bool ranks) {
    const double *value = row->value;
    double processes = value[TALP_F_PROCESSES];
    fprintf(out, "<tr style=--depth:%zu><td data-words>", depth);
    talp_html_text(out, row->texts[0]);
    fprintf(out, "<td>%s<td>%s<td>%s",
            talp_format_count(value[TALP_F_MEASUREMENTS] / processes).text,
            talp_format_duration(value[TALP_F_EXCLUSIVE] / processes).text,
            talp_format_duration(value[TALP_F_INCLUSIVE] / processes).text);
    talp_html_figure_cell(out, TALP_STYLE_PLAIN,
                          talp_format_percent(value[TALP_F_INCLUSIVE] / processes / elapsed).text);
    if (ranks)
        fprintf(out, "<td>%s<td>%s<td>%s", talp_format_duration(value[TALP_F_MIN_INCLUSIVE]).text,
                talp_format_duration(value[TALP_F_MAX_INCLUSIVE]).text,
                talp_format_fixed(value[TALP_F_SLOWEST_RANK], 0).text);
    fprintf(out, "<td%s>%s\n",
            talp_html_class(talp_style_of_efficiency(value[TALP_F_PARALLEL_EFF])),
            talp_format_fixed(value[TALP_F_PARALLEL_EFF], 2).text);
}

void talp_draw_tree(talp_view *view, const talp_run *run, size_t limit) {
    FILE *out = view->page.out;
    size_t count = talp_profile_count(run->profile, TALP_T_TREE);
    path *paths = paths_of(run->profile, count);
    if (!paths)
        return;
    size_t shown =
        choose(run->profile, paths, count, limit > LEAST_PATH_LIMIT ? limit : LEAST_PATH_LIMIT);
    talp_row whole;
    talp_run_region(run, TALP_GLOBAL_NAME, &whole);
    bool ranks = !(whole.value[TALP_F_RANKS] <= 1);

    talp_view_heading(view, "Region tree");
    fprintf(out,
            "<div class=scroll><table class=\"sortable tree\"><thead><tr><th data-words>Region"
            "<th>Calls<th>Exclusive<th>Inclusive<th>Of run%s<th>Efficiency<tbody>\n",
            ranks ? "<th>Least<th>Most<th>Slowest rank" : "");
    size_t *order = talp_allocated(talp_order_rows(run->profile, TALP_T_TREE));
    for (size_t at = 0; at < count; at++) {
        if (!paths[order[at]].shown)
            continue;
        talp_row row;
        talp_profile_get(run->profile, TALP_T_TREE, order[at], &row);
        put_path(out, &row, paths[order[at]].depth, whole.value[TALP_F_ELAPSED], ranks);
    }
    fputs("</table></div>\n", out);
    if (ranks)
        talp_view_say(view, TALP_STYLE_DIM,
                      "Calls and times are means over the ranks that entered; least and most are "
                      "inclusive. The slowest rank has the most time outside MPI.");
    if (shown < count)
        talp_view_note(view, "The %zu shortest of %zu paths are left out; --top 0 shows all.",
                       count - shown, count);
    free(order);
    free(paths);
}
