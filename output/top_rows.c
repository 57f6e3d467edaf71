#include "output/top_rows.h"

#include <stdlib.h>

#include "metrics/order.h"

talp_top_rows talp_top_by(talp_page *page, const talp_report *report, talp_table_id table,
                          talp_field_id field, talp_row_filter *wanted, size_t limit) {
    talp_top_rows top = {.profile = report->profile, .table = table};
    size_t rows = talp_profile_count(top.profile, table);
    top.order = rows ? talp_order_by_field(top.profile, table, field) : NULL;
    page->failed |= rows && !top.order;
    for (size_t at = 0; top.order && at < rows; at++) {
        if (wanted) {
            talp_profile_get(top.profile, table, top.order[at], &top.row);
            if (!wanted(report, &top.row))
                continue;
        }
        if (top.count < limit)
            top.order[top.count++] = top.order[at];
        else
            top.left_out++;
    }
    return top;
}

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

/* Marks a path's outermost ancestor that is not shown yet, or else the path itself. A parent comes
 * after its child in the order of time only for equal times and for regions that overlap. */
static void mark_outermost(talp_top_rows *top, size_t index) {
    int64_t parent;
    while ((parent = parent_of(top->profile, index)) >= 0 && !top->levels[parent])
        index = (size_t)parent;
    top->levels[index] = (parent >= 0 ? top->levels[parent] : 0) + 1;
    top->count++;
}

talp_top_rows talp_top_paths(talp_page *page, const talp_profile *profile, size_t limit,
                             bool may_exceed) {
    talp_top_rows top = {.profile = profile, .table = TALP_T_TREE};
    if (!regions_nest(profile))
        return top;
    size_t paths = talp_profile_count(profile, TALP_T_TREE);
    size_t *by_time = talp_order_by_field(profile, TALP_T_TREE, TALP_F_MAX_INCLUSIVE);
    top.order = talp_order_rows(profile, TALP_T_TREE);
    top.levels = calloc(paths, sizeof *top.levels);
    if (by_time && top.order && top.levels) {
        for (size_t at = 0; at < paths && top.count < limit; at++)
            while (!top.levels[by_time[at]] && (may_exceed || top.count < limit))
                mark_outermost(&top, by_time[at]);
        for (size_t at = 0, kept = 0; at < paths; at++)
            if (top.levels[top.order[at]])
                top.order[kept++] = top.order[at];
        top.left_out = paths - top.count;
    } else {
        page->failed = true;
    }
    free(by_time);
    return top;
}

bool talp_top_next(talp_top_rows *top) {
    if (top->next == top->count)
        return false;
    size_t index = top->order[top->next++];
    talp_profile_get(top->profile, top->table, index, &top->row);
    top->depth = top->levels ? top->levels[index] - 1 : 0;
    return true;
}

void talp_top_free(talp_top_rows *top) {
    free(top->order);
    free(top->levels);
}

void talp_top_print(talp_top_rows *top, talp_grid *grid, talp_page *page, const char *noun) {
    char footer[80];
    snprintf(footer, sizeof footer, "... and %zu more %s%s", top->left_out, noun,
             talp_plural((double)top->left_out));
    grid->footer = top->left_out ? footer : NULL;
    grid->titled = true;
    if (top->count) {
        talp_page_section(page);
        talp_grid_print(grid, page);
    }
    talp_grid_free(grid);
    talp_top_free(top);
}
