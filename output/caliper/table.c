/* runtime-report's table. Scripts read it, so it keeps Caliper's spacing at any width. */
#include <string.h>

#include "output/caliper/writers.h"
#include "output/escape.h"
#include "output/number.h"

enum { INDENT = 2, DECIMALS = 6, AVERAGE_COUNT_DECIMALS = 2 };

static const char path_heading[] = "Path";

static talp_number cell_of(const talp_cali_report *report, size_t node, size_t column) {
    const talp_cali_column *about = report->columns.items[column];
    double value = talp_cali_outline_value(report->outline, node, TALP_CALI_ALL_RANKS, about);
    if (!talp_cali_metrics[about->metric].whole || isnan(value))
        return talp_format_fixed(value, DECIMALS);
    return talp_format_fixed(value, value == (double)(int64_t)value ? 0 : AVERAGE_COUNT_DECIMALS);
}

static size_t indent_of(const talp_cali_node *node) {
    return INDENT * (size_t)(node->depth - 1);
}

static size_t path_width(const talp_cali_node *node) {
    return indent_of(node) + talp_terminal_width(node->label);
}

static void widen(size_t *width, size_t needed) {
    if (needed > *width)
        *width = needed;
}

bool talp_cali_write_table(FILE *out, const talp_cali_report *report) {
    const talp_cali_outline *outline = report->outline;
    const talp_cali_columns *columns = &report->columns;
    size_t paths = strlen(path_heading);
    size_t widths[TALP_CALI_MAX_COLUMNS] = {0};
    for (size_t node = 1; node < outline->count; node++) {
        widen(&paths, path_width(&outline->nodes[node]));
        for (size_t column = 0; column < columns->count; column++)
            widen(&widths[column], strlen(cell_of(report, node, column).text));
    }

    fprintf(out, "%-*s ", (int)paths, path_heading);
    for (size_t column = 0; column < columns->count; column++) {
        widen(&widths[column], strlen(columns->items[column]->heading));
        fprintf(out, "%-*s ", (int)widths[column], columns->items[column]->heading);
    }
    fputc('\n', out);

    for (size_t node = 1; node < outline->count; node++) {
        const talp_cali_node *each = &outline->nodes[node];
        fprintf(out, "%*s", (int)indent_of(each), "");
        talp_put_terminal(out, each->label);
        fprintf(out, "%*s ", (int)(paths - path_width(each)), "");
        for (size_t column = 0; column < columns->count; column++)
            fprintf(out, "%*s ", (int)widths[column], cell_of(report, node, column).text);
        fputc('\n', out);
    }
    return true;
}
