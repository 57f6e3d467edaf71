/* The table that every markup and CSV are written from. Cells are added row by row, and the first
 * row is the heading:
 *
 *     talp_grid grid = {.columns = "nr"};
 *     talp_grid_add_headings(&grid, (const char *[]){"Region", "Time"});
 *     talp_grid_add(&grid, name);
 *     talp_grid_add(&grid, talp_format_duration(ns).text);
 *     talp_grid_print(&grid, page);
 *
 * A page aligns columns and leaves out those that are empty below their heading, so its grids keep
 * a copy of each text. A CSV needs neither, and its grid passes each cell on at once. */
#ifndef TALP_OUTPUT_GRID_H
#define TALP_OUTPUT_GRID_H

#include <stdint.h>

#include "output/number.h"
#include "output/page.h"

enum { TALP_GRID_MAX_COLUMNS = 64 }; /* on a page */

typedef struct {
    const char *text; /* not escaped */
    talp_style style;
    uint32_t indent : 31; /* in levels */
    bool is_share : 1;    /* a percentage from 0 up, which HTML also shows as a bar */
    size_t width;         /* of the text in a terminal; set by the grid */
} talp_grid_cell;

struct talp_grid {
    /* A letter for each column: r for numbers, aligned right; l for text; k for keywords of ours,
     * which a CSV does not quote. The first may be n, for names: it takes what the others leave of
     * a terminal's width, and a longer name gets a line to itself. */
    const char *columns;
    bool headless;      /* the first row is one like the others */
    bool titled;        /* the first cell is the table's title */
    bool folds;         /* the indents are depths in a tree, which the reader of HTML can fold */
    const char *footer; /* a line below a titled table, or NULL */

    /* If set, it takes each cell and the grid keeps none. */
    void (*stream)(const talp_grid *grid, const talp_grid_cell *cell);
    FILE *out;
    const char *newline;

    talp_grid_cell *cells;
    size_t count;
    size_t capacity;
    size_t column;   /* of the next cell */
    bool in_body;    /* the first row is complete */
    uint64_t filled; /* a bit for each column with text below its heading */
    bool failed;
};

/* A grid that is written to `out` as it is filled, without allocating. */
talp_grid talp_csv_grid(FILE *out, const char *columns, const char *newline);

void talp_grid_add_cell(talp_grid *grid, talp_grid_cell cell);
void talp_grid_add(talp_grid *grid, const char *text);
void talp_grid_add_styled(talp_grid *grid, talp_style style, const char *text);
void talp_grid_addf(talp_grid *grid, talp_style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* One for each column. */
void talp_grid_add_headings(talp_grid *grid, const char *const *headings);

/* The figure in the given format, or an empty cell if it is not wanted or not known. */
void talp_grid_add_figure(talp_grid *grid, bool wanted, talp_number format(double), double value);

/* With two decimals and in the colour of its grade, or an empty cell if it is not wanted. */
void talp_grid_add_efficiency(talp_grid *grid, bool wanted, double efficiency);

/* A fraction as a percentage. */
void talp_grid_add_share(talp_grid *grid, double fraction, const char *if_unknown);

/* Whether there is more than a heading, or would be but for a lack of memory. */
bool talp_grid_has_rows(const talp_grid *grid);

/* Whether a page shows this column. */
static inline bool talp_grid_shows(const talp_grid *grid, size_t column) {
    return column == 0 || (grid->filled >> column & 1);
}

/* Prints the table and frees its cells. Without memory it sets the page's `failed` instead. */
void talp_grid_print(talp_grid *grid, talp_page *page);

/* The same below a heading. A table without rows is only freed. */
void talp_grid_print_under(talp_grid *grid, talp_page *page, const char *heading);

/* For a table that is not to be printed after all. */
void talp_grid_free(talp_grid *grid);

#endif
