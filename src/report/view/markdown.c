/* The markup of pull requests: CommonMark with GitHub's tables. */
#include <stdlib.h>
#include <string.h>

#include "output/escape.h"
#include "src/report/support.h"
#include "src/report/view/view.h"

/* Terminal escapes make at most \x1b of one byte. */
enum { ESCAPE_GROWTH = 4 };

static void put_text(FILE *out, const char *text, talp_style style) {
    size_t size = ESCAPE_GROWTH * strlen(text) + 1;
    char *visible = talp_array(size, 1);
    talp_copy_terminal(visible, size, text);
    const char *emphasis =
        *text && (style == TALP_STYLE_BOLD || style == TALP_STYLE_POOR) ? "**" : "";
    fputs(emphasis, out);
    for (const char *at = visible; *at; at++) {
        if (strchr("\\`*_[]<>|&~$#@!", *at))
            fputc('\\', out);
        fputc(*at, out);
        /* A backslash does not stop GitHub from notifying @name or linking #12; a joiner does. */
        if (*at == '@' || *at == '#')
            fputs("&#8288;", out);
    }
    fputs(emphasis, out);
    free(visible);
}

static void heading(talp_page *page, const char *text) {
    talp_page_section(page);
    fputs("### ", page->out);
    put_text(page->out, text, TALP_STYLE_PLAIN);
    fputc('\n', page->out);
}

static void paragraph(talp_page *page, talp_style style, const char *text) {
    talp_page_section(page);
    put_text(page->out, text, style);
    fputc('\n', page->out);
}

static void note(talp_page *page, const char *text) {
    paragraph(page, TALP_STYLE_PLAIN, text);
}

static bool is_filled(const talp_sheet *sheet, size_t column) {
    size_t width = strlen(sheet->columns);
    for (size_t at = width + column; at < sheet->count; at += width)
        if (*sheet->cells[at].text)
            return true;
    return false;
}

static void table(talp_page *page, const talp_sheet *sheet) {
    size_t width = strlen(sheet->columns);
    bool *filled = talp_array(width, sizeof *filled);
    for (size_t column = 0; column < width; column++)
        filled[column] = column == 0 || is_filled(sheet, column);
    talp_page_section(page);
    for (size_t first = 0; first < sheet->count; first += width) {
        for (size_t column = 0; column < width; column++) {
            const talp_cell *cell = &sheet->cells[first + column];
            if (!filled[column])
                continue;
            fputs("| ", page->out);
            for (int level = 0; level < cell->indent; level++)
                fputs("&emsp;", page->out);
            put_text(page->out, cell->text, cell->style);
            fputc(' ', page->out);
        }
        fputs("|\n", page->out);
        if (first > 0)
            continue;
        for (size_t column = 0; column < width; column++)
            if (filled[column])
                fputs(sheet->columns[column] == 'r' ? "|--:" : "|:--", page->out);
        fputs("|\n", page->out);
    }
    free(filled);
}

/* An indented block, because no text inside can end one as it could end a fence. */
static void preformatted(talp_page *page, talp_section_printer *print, const void *context) {
    char *text = NULL;
    size_t size = 0;
    talp_page block = {.out = talp_allocated(open_memstream(&text, &size)),
                       .width = TALP_PAGE_WIDTH,
                       .unicode = true};
    print(&block, context);
    if (fclose(block.out) != 0 || block.failed)
        talp_out_of_memory();
    if (size)
        talp_page_section(page);
    for (size_t at = 0; at < size; at++) {
        if ((at == 0 || text[at - 1] == '\n') && text[at] != '\n')
            fputs("    ", page->out);
        fputc(text[at], page->out);
    }
    free(text);
}

const talp_markup talp_markdown_markup = {heading, paragraph, note, table, preformatted};
