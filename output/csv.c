/* The syntax of CSV. */
#include "output/escape.h"
#include "output/grid.h"

static void put_cell(const talp_grid *grid, const talp_grid_cell *cell) {
    char kind = grid->columns[grid->column];
    if (kind == 'r' || kind == 'k' || !(grid->headless || grid->in_body))
        fputs_unlocked(cell->text, grid->out);
    else
        talp_put_csv(grid->out, cell->text);
    if (grid->columns[grid->column + 1])
        putc_unlocked(',', grid->out);
    else
        fputs_unlocked(grid->newline, grid->out);
}

talp_grid talp_csv_grid(FILE *out, const char *columns, const char *newline) {
    return (talp_grid){.columns = columns, .stream = put_cell, .out = out, .newline = newline};
}
