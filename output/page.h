/* Text for people: where it goes, and what the reader's terminal can show. */
#ifndef TALP_OUTPUT_PAGE_H
#define TALP_OUTPUT_PAGE_H

#include <stdbool.h>
#include <stdio.h>

enum { TALP_PAGE_WIDTH = 80 };

typedef enum {
    TALP_STYLE_PLAIN,
    TALP_STYLE_BOLD,
    TALP_STYLE_DIM,
    TALP_STYLE_GOOD,
    TALP_STYLE_FAIR,
    TALP_STYLE_POOR,
} talp_style;

typedef struct talp_grid talp_grid;

/* Takes a page's paragraphs and tables, unescaped, to set them in some other markup. */
typedef struct {
    void (*paragraph)(void *context, talp_style style, const char *text);
    void (*table)(void *context, const talp_grid *grid);
    void *context;
} talp_typesetter;

typedef struct {
    FILE *out;
    size_t width; /* in columns */
    bool colour;
    bool unicode;                      /* bars and trees may use more than ASCII */
    bool whole_names;                  /* a name wider than the page is not shortened */
    bool started;                      /* a section has been printed */
    bool failed;                       /* something was left out for lack of memory */
    const talp_typesetter *typesetter; /* NULL for plain text */
} talp_page;

/* A page on `out`, whose text will be shown on `fd`. It has colour only if that is a terminal and
 * NO_COLOR is unset or empty. */
talp_page talp_page_for(FILE *out, int fd);

/* Call before each section: it puts an empty line between two. */
void talp_page_section(talp_page *page);

/* Switches the style of what follows. Go back to TALP_STYLE_PLAIN before the line ends. */
void talp_page_style(talp_page *page, talp_style style);

/* Good from 0.8, fair from 0.6. */
talp_style talp_style_of_efficiency(double efficiency);

/* One paragraph, made terminal-safe and wrapped between words. */
void talp_page_say(talp_page *page, talp_style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
