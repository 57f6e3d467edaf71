#include "src/report/html/markup.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "output/escape.h"
#include "output/grid.h"
#include "src/report/html/html.h"

void talp_html_shortened(FILE *out, const char *text, size_t columns) {
    char *visible = NULL;
    size_t size = 0;
    FILE *stream = talp_allocated(open_memstream(&visible, &size));
    talp_put_shortened(stream, text, columns);
    if (fclose(stream) != 0)
        talp_out_of_memory();
    talp_put_xml(out, visible);
    free(visible);
}

void talp_html_text(FILE *out, const char *text) {
    talp_html_shortened(out, text, SIZE_MAX);
}

const char *talp_html_class(talp_style style) {
    static const char *const attributes[] = {
        [TALP_STYLE_PLAIN] = "",           [TALP_STYLE_BOLD] = " class=bold",
        [TALP_STYLE_DIM] = " class=dim",   [TALP_STYLE_GOOD] = " class=good",
        [TALP_STYLE_FAIR] = " class=fair", [TALP_STYLE_POOR] = " class=poor"};
    return attributes[style];
}

void talp_html_element(FILE *out, const char *tag, talp_style style, const char *text) {
    fprintf(out, "<%s%s>", tag, talp_html_class(style));
    talp_html_text(out, text);
    fprintf(out, "</%s>", tag);
}

void talp_html_figure_cell(FILE *out, talp_style style, const char *text) {
    size_t digits = strspn(text, "0123456789.");
    fprintf(out, "<td%s", talp_html_class(style));
    if (digits > 0 && strcmp(text + digits, "%") == 0)
        fprintf(out, " data-share style=--share:%s", text);
    fputc('>', out);
    talp_html_text(out, text);
}

/* A section is always open, and the style sheet hides an empty one. */
static void heading(talp_page *page, const char *text) {
    fputs("</section>\n<section>", page->out);
    talp_html_element(page->out, "h2", TALP_STYLE_PLAIN, text);
}

static void paragraph(talp_page *page, talp_style style, const char *text) {
    talp_html_element(page->out, "p", style, text);
    fputc('\n', page->out);
}

static void put_between_sections(talp_page *page, talp_style style, const char *text) {
    fputs("</section>\n", page->out);
    talp_html_element(page->out, "aside", style, text);
    fputs("\n<section>", page->out);
}

static void note(talp_page *page, const char *text) {
    put_between_sections(page, TALP_STYLE_PLAIN, text);
}

static void put_cell(FILE *out, const talp_cell *cell, bool is_heading, char alignment) {
    if (!is_heading && alignment == 'r') {
        talp_html_figure_cell(out, cell->style, cell->text);
        return;
    }
    fputs(is_heading ? "<th" : "<td", out);
    fputs(talp_html_class(cell->style), out);
    if (alignment != 'r')
        fputs(" data-words", out);
    if (cell->indent)
        fprintf(out, " style=--depth:%d", cell->indent);
    fputc('>', out);
    talp_html_text(out, cell->text);
}

static void table(talp_page *page, const talp_sheet *sheet) {
    size_t width = strlen(sheet->columns);
    bool *filled = talp_array(width, sizeof *filled);
    bool is_hierarchy = false; /* whose order has a meaning */
    for (size_t at = width; at < sheet->count; at++) {
        filled[at % width] |= at % width == 0 || *sheet->cells[at].text;
        is_hierarchy |= sheet->cells[at].indent > 0;
    }
    fprintf(page->out, "<div class=scroll><table%s>", is_hierarchy ? "" : " class=sortable");
    for (size_t first = 0; first < sheet->count; first += width) {
        fputs(first ? "<tr>" : "<thead><tr>", page->out);
        for (size_t column = 0; column < width; column++)
            if (filled[column])
                put_cell(page->out, &sheet->cells[first + column], !first, sheet->columns[column]);
        fputs(first ? "\n" : "<tbody>\n", page->out);
    }
    fputs("</table></div>\n", page->out);
    free(filled);
}

/* Sections of the library's summary, on their way to the page. */
typedef struct {
    talp_page *page;
    FILE *loose; /* takes what a section prints beside its tables and paragraphs */
    char *loose_text;
    size_t loose_size;
    size_t loose_done;
    bool below_table; /* and still in its section */
} transcript;

static void put_loose_lines(transcript *from) {
    if (fflush(from->loose) != 0)
        talp_out_of_memory();
    char *rest = from->loose_text + from->loose_done;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (*line)
            paragraph(from->page, TALP_STYLE_DIM, line + strspn(line, " "));
        else if (rest) /* an empty line parts two sections */
            from->below_table = false;
    }
    from->loose_done = from->loose_size;
}

static void set_paragraph(void *context, talp_style style, const char *text) {
    transcript *from = context;
    put_loose_lines(from);
    if (from->below_table)
        paragraph(from->page, style, text);
    else
        put_between_sections(from->page, style, text);
}

/* The summary's tables have no titles but their first cells, and set their names in. */
static void set_table(void *context, const talp_grid *grid) {
    static const char inset[] = "  ";
    transcript *from = context;
    put_loose_lines(from);
    size_t width = strlen(grid->columns);
    talp_sheet sheet = {.columns = grid->columns};
    if (!grid->headless)
        heading(from->page, grid->cells[0].text);
    while (grid->headless && sheet.count < width)
        talp_sheet_add(&sheet, TALP_STYLE_PLAIN, "");
    for (size_t at = 0, column = 0; at < grid->count; at++) {
        const char *text = at || grid->headless ? grid->cells[at].text : "";
        bool set_in = column == 0 && strncmp(text, inset, strlen(inset)) == 0;
        column = column + 1 < width ? column + 1 : 0;
        talp_sheet_add(&sheet, grid->cells[at].style, set_in ? text + strlen(inset) : text);
    }
    talp_view_table(&(talp_view){.markup = &talp_html_markup, .page = *from->page}, &sheet);
    from->below_table = true;
}

static void preformatted(talp_page *page, talp_section_printer *print, const void *context) {
    transcript from = {.page = page};
    from.loose = talp_allocated(open_memstream(&from.loose_text, &from.loose_size));
    talp_page block = {.out = from.loose,
                       .width = page->width,
                       .unicode = true,
                       .typesetter = &(talp_typesetter){set_paragraph, set_table, &from}};
    print(&block, context);
    put_loose_lines(&from);
    if (fclose(from.loose) != 0 || block.failed)
        talp_out_of_memory();
    free(from.loose_text);
}

const talp_markup talp_html_markup = {heading, paragraph, note, table, preformatted};
