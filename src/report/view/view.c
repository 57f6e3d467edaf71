#include "src/report/view/view.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "src/report/support.h"

/* In a function whose last named parameter is `format`: declares the formatted text, to free. */
#define FORMAT_INTO(text)                          \
    va_list arguments;                             \
    va_start(arguments, format);                   \
    char *text = talp_vprinted(format, arguments); \
    va_end(arguments)

void talp_sheet_addf(talp_sheet *sheet, talp_style style, const char *format, ...) {
    FORMAT_INTO(text);
    sheet->cells = talp_grown(sheet->cells, sheet->count, sizeof *sheet->cells);
    sheet->cells[sheet->count++] = (talp_cell){.text = text, .style = style};
}

void talp_sheet_add(talp_sheet *sheet, talp_style style, const char *text) {
    talp_sheet_addf(sheet, style, "%s", text);
}

void talp_sheet_add_indented(talp_sheet *sheet, int indent, const char *text) {
    talp_sheet_add(sheet, TALP_STYLE_PLAIN, text);
    sheet->cells[sheet->count - 1].indent = indent;
}

void talp_sheet_add_headings(talp_sheet *sheet, const char *const *headings) {
    for (size_t at = 0; at < strlen(sheet->columns); at++)
        talp_sheet_add(sheet, TALP_STYLE_PLAIN, headings[at]);
}

void talp_view_heading(talp_view *view, const char *format, ...) {
    FORMAT_INTO(text);
    view->markup->heading(&view->page, text);
    free(text);
}

void talp_view_say(talp_view *view, talp_style style, const char *format, ...) {
    FORMAT_INTO(text);
    view->markup->paragraph(&view->page, style, text);
    free(text);
}

void talp_view_note(talp_view *view, const char *format, ...) {
    FORMAT_INTO(text);
    view->markup->note(&view->page, text);
    free(text);
}

void talp_view_table(talp_view *view, talp_sheet *sheet) {
    if (sheet->count > strlen(sheet->columns))
        view->markup->table(&view->page, sheet);
    while (sheet->count)
        free(sheet->cells[--sheet->count].text);
    free(sheet->cells);
    sheet->cells = NULL;
}

void talp_view_left_out(talp_view *view, size_t count) {
    if (count)
        talp_view_note(view, "%zu more %s left out; --top 0 shows all.", count,
                       count == 1 ? "region is" : "regions are");
}
