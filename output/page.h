/* A report for people: headings, paragraphs and tables, written in some markup. */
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

typedef enum {
    TALP_TEXT_HEADING,
    TALP_TEXT_PARAGRAPH,
    TALP_TEXT_NOTE, /* a paragraph that stands apart from what comes before it */
} talp_text_kind;

typedef struct talp_page talp_page;
typedef struct talp_grid talp_grid;

/* Puts sections of the library's summary on a page. */
typedef void talp_summary_printer(talp_page *page, const void *context);

/* The writer of one syntax. It escapes every text that it is given. */
typedef struct {
    const char *separator; /* between two sections */
    /* It may overwrite the text. */
    void (*text)(talp_page *page, talp_text_kind kind, talp_style style, char *text);
    void (*table)(talp_page *page, const talp_grid *grid);
    /* Calls `print` with the page that the summary has in this markup. */
    void (*summary)(talp_page *page, talp_summary_printer *print, const void *context);
} talp_markup;

extern const talp_markup talp_terminal_markup;

struct talp_page {
    FILE *out;
    size_t width;                         /* in columns */
    const talp_markup *markup;            /* NULL stands for the terminal's */
    const struct talp_drawings *drawings; /* talp-report's charts, if the markup can show them */
    bool colour;
    bool unicode;     /* bars and trees may use more than ASCII */
    bool whole_names; /* a name wider than the page is not shortened */
    bool started;     /* a section has been printed */
    bool has_table;   /* the current section has */
    bool failed;      /* something was left out for lack of memory */
};

static inline const talp_markup *talp_page_markup(const talp_page *page) {
    return page->markup ? page->markup : &talp_terminal_markup;
}

/* A terminal page on `out`, whose text will be shown on `fd`. It has colour only if that is a
 * terminal and NO_COLOR is unset or empty. */
talp_page talp_page_for(FILE *out, int fd);

/* On a terminal page, switches the style. Go back to TALP_STYLE_PLAIN before the line ends. */
void talp_page_style(talp_page *page, talp_style style);

/* Call before each section. */
void talp_page_section(talp_page *page);

/* Good from 0.8, fair from 0.6. */
talp_style talp_style_of_efficiency(double efficiency);

void talp_page_text(talp_page *page, talp_text_kind kind, talp_style style, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#define talp_page_say(page, ...) talp_page_text(page, TALP_TEXT_PARAGRAPH, __VA_ARGS__)
#define talp_page_heading(page, ...) \
    talp_page_text(page, TALP_TEXT_HEADING, TALP_STYLE_PLAIN, __VA_ARGS__)
#define talp_page_note(page, ...) \
    talp_page_text(page, TALP_TEXT_NOTE, TALP_STYLE_PLAIN, __VA_ARGS__)

#endif
