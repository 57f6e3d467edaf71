/* The markup of pull requests: CommonMark with GitHub's tables. */
#include <stdlib.h>
#include <string.h>

#include "src/report/view/formats.h"

static void put_escaped(FILE *out, const char *text, talp_style style) {
    char *visible = talp_printable(text);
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

static void put_text(talp_page *page, talp_text_kind kind, talp_style style, char *text) {
    talp_page_section(page);
    fputs(kind == TALP_TEXT_HEADING ? "### " : "", page->out);
    put_escaped(page->out, text, style);
    fputc('\n', page->out);
}

static void put_table(talp_page *page, const talp_grid *grid) {
    size_t width = strlen(grid->columns);
    talp_page_section(page);
    for (size_t first = 0; first < grid->count; first += width) {
        for (size_t column = 0; column < width; column++) {
            const talp_grid_cell *cell = &grid->cells[first + column];
            if (!talp_grid_shows(grid, column))
                continue;
            fputs("| ", page->out);
            for (int level = 0; level < cell->indent; level++)
                fputs("&emsp;", page->out);
            put_escaped(page->out, cell->text, cell->style);
            fputc(' ', page->out);
        }
        fputs("|\n", page->out);
        if (first > 0)
            continue;
        for (size_t column = 0; column < width; column++)
            if (talp_grid_shows(grid, column))
                fputs(grid->columns[column] == 'r' ? "|--:" : "|:--", page->out);
        fputs("|\n", page->out);
    }
}

/* As a terminal shows it, in an indented code block: a name could close a fenced one. */
static void put_summary(talp_page *page, talp_summary_printer *print, const void *context) {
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

const talp_markup talp_markdown_markup = {"\n", put_text, put_table, put_summary};
