/* The markup of terminals and text files. */
#include <string.h>

#include "output/grid.h"
#include "src/report/view/view.h"

static void heading(talp_page *page, const char *text) {
    talp_page_section(page);
    talp_page_say(page, TALP_STYLE_BOLD, "%s", text);
}

static void paragraph(talp_page *page, talp_style style, const char *text) {
    talp_page_say(page, style, "%s", text);
}

static void note(talp_page *page, const char *text) {
    talp_page_section(page);
    paragraph(page, TALP_STYLE_PLAIN, text);
}

static void table(talp_page *page, const talp_sheet *sheet) {
    char columns[TALP_GRID_MAX_COLUMNS + 1];
    snprintf(columns, sizeof columns, "n%s", sheet->columns + 1);
    talp_grid grid = {.columns = columns};
    for (const talp_cell *cell = sheet->cells; cell < sheet->cells + sheet->count; cell++)
        talp_grid_addf(&grid, cell->style, "%*s%s", 2 * cell->indent, "", cell->text);
    talp_grid_print(&grid, page);
}

static void preformatted(talp_page *page, talp_section_printer *print, const void *context) {
    print(page, context);
}

const talp_markup talp_text_markup = {heading, paragraph, note, table, preformatted};
