/* A report for people as headings, paragraphs and tables, whatever the markup. */
#ifndef TALP_REPORT_VIEW_VIEW_H
#define TALP_REPORT_VIEW_VIEW_H

#include "output/page.h"

typedef struct {
    char *text;
    talp_style style;
    int indent; /* levels */
} talp_cell;

/* Cells are added row by row, and the first row is the heading. The first column holds names. A
 * column that is empty below its heading is left out. */
typedef struct {
    const char *columns; /* a letter for each: l is aligned left and r right */
    talp_cell *cells;
    size_t count;
} talp_sheet;

void talp_sheet_add(talp_sheet *sheet, talp_style style, const char *text);
void talp_sheet_addf(talp_sheet *sheet, talp_style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void talp_sheet_add_indented(talp_sheet *sheet, int indent, const char *text);

/* Adds a heading for each of the columns. */
void talp_sheet_add_headings(talp_sheet *sheet, const char *const *headings);

/* Prints sections of the library's summary on a page. */
typedef void talp_section_printer(talp_page *page, const void *context);

/* Each function makes the texts that it is given safe for its markup. */
typedef struct {
    void (*heading)(talp_page *page, const char *text);
    void (*paragraph)(talp_page *page, talp_style style, const char *text);
    void (*note)(talp_page *page, const char *text);
    void (*table)(talp_page *page, const talp_sheet *sheet);
    void (*preformatted)(talp_page *page, talp_section_printer *print, const void *context);
} talp_markup;

extern const talp_markup talp_text_markup;
extern const talp_markup talp_markdown_markup;

typedef struct talp_drawings talp_drawings;

typedef struct {
    const talp_markup *markup;
    talp_page page;
    const talp_drawings *drawings; /* NULL for a markup without graphics */
} talp_view;

void talp_view_heading(talp_view *view, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void talp_view_say(talp_view *view, talp_style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A paragraph that stands apart from what comes before it. */
void talp_view_note(talp_view *view, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the table, and frees its cells. */
void talp_view_table(talp_view *view, talp_sheet *sheet);

/* Says how many regions --top left out, if any. */
void talp_view_left_out(talp_view *view, size_t count);

#endif
