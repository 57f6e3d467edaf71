/* A table of aligned text. Cells are added row by row, and the first row is the heading:
 *
 *     talp_grid grid = {.columns = "nr"};
 *     talp_grid_add(&grid, "Region");
 *     talp_grid_add(&grid, "Time");
 *     talp_grid_add(&grid, name);
 *     talp_grid_add(&grid, talp_format_duration(ns).text);
 *     talp_grid_print(&grid, page);
 *
 * Texts are copied and made terminal-safe. A column that is empty below its heading is left out. */
#ifndef TALP_OUTPUT_GRID_H
#define TALP_OUTPUT_GRID_H

#include "output/page.h"

enum { TALP_GRID_MAX_COLUMNS = 64 };

typedef struct {
    char *text;
    size_t width;
    talp_style style;
} talp_grid_cell;

struct talp_grid {
    /* A letter for each column: l is aligned left and r right. The first may be n, for names: it
     * takes what the others leave of the page, and a longer name gets a line to itself. */
    const char *columns;
    bool headless; /* the first row is one like the others */

    talp_grid_cell *cells;
    size_t count;
    size_t capacity;
    bool failed;
};

void talp_grid_add(talp_grid *grid, const char *text);
void talp_grid_add_styled(talp_grid *grid, talp_style style, const char *text);
void talp_grid_addf(talp_grid *grid, talp_style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* With two decimals, in the colour that it deserves. */
void talp_grid_add_efficiency(talp_grid *grid, double efficiency);

/* Prints the table and frees its cells. Without memory it sets the page's `failed` instead. */
void talp_grid_print(talp_grid *grid, talp_page *page);

/* For a table that is not to be printed after all. */
void talp_grid_free(talp_grid *grid);

#endif
