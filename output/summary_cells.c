#include "output/summary_cells.h"

#include <string.h>

#include "metrics/order.h"

void talp_cells_head(talp_grid *grid, const char *const *headings) {
    for (size_t column = 0; grid->columns[column]; column++)
        talp_grid_add(grid, headings[column]);
}

void talp_cells_add_name(talp_grid *grid, const char *name) {
    talp_grid_addf(grid, TALP_STYLE_PLAIN, "  %s", name);
}

void talp_cells_add(talp_grid *grid, bool wanted, talp_number format(double), double value) {
    talp_grid_add(grid, wanted && isfinite(value) ? format(value).text : "");
}

void talp_cells_add_efficiency(talp_grid *grid, bool wanted, double efficiency) {
    if (wanted)
        talp_grid_add_efficiency(grid, efficiency);
    else
        talp_grid_add(grid, "");
}

void talp_cells_print(talp_grid *grid, talp_page *page, size_t left_out, const char *noun) {
    if (grid->count <= strlen(grid->columns) && !grid->failed) {
        talp_grid_free(grid);
        return;
    }
    talp_page_section(page);
    talp_grid_print(grid, page);
    if (left_out) {
        talp_page_style(page, TALP_STYLE_DIM);
        fprintf(page->out, "  ... and %zu more %s%s", left_out, noun, left_out == 1 ? "" : "s");
        talp_page_style(page, TALP_STYLE_PLAIN);
        fputc('\n', page->out);
    }
}

double talp_global_value(const talp_report *report, talp_field_id field) {
    talp_row global;
    talp_profile_lookup(report->profile, TALP_T_REGIONS, 0, TALP_GLOBAL_NAME, &global);
    return global.value[field];
}

size_t *talp_cells_order(talp_page *page, const talp_report *report, talp_table_id table,
                         talp_field_id field) {
    if (talp_profile_count(report->profile, table) == 0)
        return NULL;
    size_t *order = talp_order_by_field(report->profile, table, field);
    page->failed |= !order;
    return order;
}
