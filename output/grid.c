#include "output/grid.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "output/escape.h"
#include "output/number.h"

enum { GAP = 2, LEAST_NAME_WIDTH = 16 };

static bool make_room(talp_grid *grid) {
    if (grid->count < grid->capacity)
        return true;
    size_t capacity = grid->capacity ? 2 * grid->capacity : 64;
    talp_grid_cell *cells = realloc(grid->cells, capacity * sizeof *cells);
    if (!cells)
        return false;
    grid->cells = cells;
    grid->capacity = capacity;
    return true;
}

void talp_grid_addf(talp_grid *grid, talp_style style, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (!grid->failed && make_room(grid) && vasprintf(&text, format, arguments) >= 0)
        grid->cells[grid->count++] = (talp_grid_cell){text, talp_terminal_width(text), style};
    else
        grid->failed = true;
    va_end(arguments);
}

void talp_grid_add_styled(talp_grid *grid, talp_style style, const char *text) {
    talp_grid_addf(grid, style, "%s", text);
}

void talp_grid_add(talp_grid *grid, const char *text) {
    talp_grid_add_styled(grid, TALP_STYLE_PLAIN, text);
}

void talp_grid_add_efficiency(talp_grid *grid, double efficiency) {
    talp_grid_add_styled(grid, talp_style_of_efficiency(efficiency),
                         talp_format_fixed(efficiency, 2).text);
}

/* The widest cell of a column that is no wider than `limit`; 0 if it has only a heading. */
static size_t column_width(const talp_grid *grid, size_t column, size_t limit) {
    size_t columns = strlen(grid->columns);
    size_t widest = 0;
    bool filled = column == 0;
    for (size_t at = column; at < grid->count; at += columns) {
        size_t width = grid->cells[at].width;
        filled |= width > 0 && (grid->headless || at >= columns);
        if (width > widest && width <= limit)
            widest = width;
    }
    return filled ? widest : 0;
}

static void measure(const talp_grid *grid, const talp_page *page, size_t *widths) {
    size_t others = 0;
    for (size_t column = 1; grid->columns[column]; column++) {
        widths[column] = column_width(grid, column, SIZE_MAX);
        others += widths[column] ? GAP + widths[column] : 0;
    }
    size_t room = page->width > others + LEAST_NAME_WIDTH ? page->width - others : LEAST_NAME_WIDTH;
    widths[0] = column_width(grid, 0, grid->columns[0] == 'n' ? room : SIZE_MAX);
}

static void put_cell(talp_page *page, const talp_grid_cell *cell, talp_style style, size_t limit) {
    if (style != TALP_STYLE_PLAIN)
        talp_page_style(page, style);
    talp_put_shortened(page->out, cell->text, limit);
    if (style != TALP_STYLE_PLAIN)
        talp_page_style(page, TALP_STYLE_PLAIN);
}

static void put_row(const talp_grid *grid, talp_page *page, size_t first, const size_t *widths) {
    size_t blanks = 0; /* owed, and written only before more text */
    for (size_t column = 0; grid->columns[column] && first + column < grid->count; column++) {
        if (column && !widths[column])
            continue;
        const talp_grid_cell *cell = &grid->cells[first + column];
        talp_style style = first == 0 && !grid->headless ? TALP_STYLE_BOLD : cell->style;
        if (cell->width > widths[column]) {
            put_cell(page, cell, style, page->whole_names ? SIZE_MAX : page->width);
            fputc('\n', page->out);
            blanks = widths[column] + GAP;
            continue;
        }
        size_t spare = widths[column] - cell->width;
        bool right = grid->columns[column] == 'r';
        blanks += right ? spare : 0;
        if (*cell->text) {
            fprintf(page->out, "%*s", (int)blanks, "");
            put_cell(page, cell, style, SIZE_MAX);
            blanks = 0;
        }
        blanks += (right ? 0 : spare) + GAP;
    }
    fputc('\n', page->out);
}

void talp_grid_print(talp_grid *grid, talp_page *page) {
    size_t columns = strlen(grid->columns);
    if (grid->failed || columns == 0 || columns > TALP_GRID_MAX_COLUMNS) {
        page->failed = true;
    } else if (page->typesetter) {
        page->typesetter->table(page->typesetter->context, grid);
    } else {
        size_t widths[TALP_GRID_MAX_COLUMNS] = {0};
        measure(grid, page, widths);
        for (size_t first = 0; first < grid->count; first += columns)
            put_row(grid, page, first, widths);
    }
    talp_grid_free(grid);
}

void talp_grid_free(talp_grid *grid) {
    for (size_t at = 0; at < grid->count; at++)
        free(grid->cells[at].text);
    free(grid->cells);
    *grid = (talp_grid){.columns = grid->columns, .headless = grid->headless};
}
