/* The lines of Caliper's tables and trees. Unlike a grid, they are written as they come, since a
 * query's table may have millions of cells. The caller has measured the columns. */
#ifndef TALP_OUTPUT_CALIPER_TEXT_LINE_H
#define TALP_OUTPUT_CALIPER_TEXT_LINE_H

#include <stdbool.h>

#include "output/escape.h"

enum { TALP_CALI_INDENT = 2 }; /* for each level of a tree */

typedef struct {
    FILE *out;
    size_t gap;    /* after each cell */
    size_t blanks; /* due before the next text */
} talp_text_line;

/* Makes a column wide enough for an indented text. */
static inline void talp_text_widen(size_t *width, size_t indent, const char *text) {
    size_t needed = indent + talp_terminal_width(text);
    if (needed > *width)
        *width = needed;
}

static inline void talp_text_put_blanks(talp_text_line *line) {
    for (; line->blanks > 0; line->blanks--)
        putc_unlocked(' ', line->out);
}

static inline void talp_text_put_cell(talp_text_line *line, const char *text, size_t width,
                                      bool right) {
    size_t own = talp_terminal_width(text);
    size_t spare = width > own ? width - own : 0;
    line->blanks += right ? spare : 0;
    if (*text) {
        talp_text_put_blanks(line);
        talp_put_terminal(line->out, text);
    }
    line->blanks += (right ? 0 : spare) + line->gap;
}

/* Drops the blanks that are due. */
static inline void talp_text_end_line(talp_text_line *line) {
    putc_unlocked('\n', line->out);
    line->blanks = 0;
}

#endif
