/* Iterates over the rows that a table for people shows: the greatest, up to a limit.
 *
 *     talp_top_rows top = talp_top_by(page, report, TALP_T_REGIONS, TALP_F_ELAPSED, NULL, 10);
 *     while (talp_top_next(&top))
 *         add_region(&grid, &top.row);
 *     talp_top_print(&top, &grid, page, "region");
 *
 * Without memory there are no rows, and the page's `failed` is set. */
#ifndef TALP_OUTPUT_TOP_ROWS_H
#define TALP_OUTPUT_TOP_ROWS_H

#include "output/grid.h"
#include "output/report.h"

typedef struct {
    talp_row row;
    uint32_t depth;  /* of that row in the tree, from 0 */
    size_t count;    /* of the rows within the limit */
    size_t left_out; /* by the limit */

    const talp_profile *profile;
    talp_table_id table;
    size_t *order;
    uint32_t *levels; /* by index: a path's depth plus 1, or 0 if it is not shown */
    size_t next;
} talp_top_rows;

typedef bool talp_row_filter(const talp_report *report, const talp_row *row);

/* Greatest `field` first. Without a filter, all rows count. */
talp_top_rows talp_top_by(talp_page *page, const talp_report *report, talp_table_id table,
                          talp_field_id field, talp_row_filter *wanted, size_t limit);

/* The longest paths of the tree with their ancestors, depth first; none unless regions nest. With
 * `may_exceed`, the last path is shown even if its ancestors pass the limit. */
talp_top_rows talp_top_paths(talp_page *page, const talp_profile *profile, size_t limit,
                             bool may_exceed);

/* Moves to the next row; false after the last. */
bool talp_top_next(talp_top_rows *top);

void talp_top_free(talp_top_rows *top);

/* Prints a grid of these rows as a section of the summary, if there are any, and says how many
 * were left out. Frees both. */
void talp_top_print(talp_top_rows *top, talp_grid *grid, talp_page *page, const char *noun);

#endif
