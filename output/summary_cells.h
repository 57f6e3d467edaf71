/* What the summary's tables share. A figure that no row has leaves its column empty, and the
 * grid then drops it. */
#ifndef TALP_OUTPUT_SUMMARY_CELLS_H
#define TALP_OUTPUT_SUMMARY_CELLS_H

#include "output/grid.h"
#include "output/number.h"
#include "output/report.h"

/* One heading for each of the grid's columns. */
void talp_cells_head(talp_grid *grid, const char *const *headings);

/* The first cell of a row, set in so that the heading stands out without colour too. */
void talp_cells_add_name(talp_grid *grid, const char *name);

/* The figure in the given format, or nothing if it is not wanted or not known. */
void talp_cells_add(talp_grid *grid, bool wanted, talp_number format(double), double value);

/* An efficiency, or nothing if it is not wanted. */
void talp_cells_add_efficiency(talp_grid *grid, bool wanted, double efficiency);

/* Prints the grid as a section if it has rows, and counts those that were left out. */
void talp_cells_print(talp_grid *grid, talp_page *page, size_t left_out, const char *noun);

/* Global's value of a field, or NaN. */
double talp_global_value(const talp_report *report, talp_field_id field);

/* Like talp_order_by_field; NULL for an empty table too. */
size_t *talp_cells_order(talp_page *page, const talp_report *report, talp_table_id table,
                         talp_field_id field);

#endif
