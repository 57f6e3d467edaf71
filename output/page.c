#include "output/page.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output/escape.h"

static bool is_set(const char *value) {
    return value && *value;
}

/* From the environment, since most applications never call setlocale. */
static bool reader_has_utf8(void) {
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t at = 0; at < sizeof variables / sizeof *variables; at++) {
        const char *locale = getenv(variables[at]);
        if (is_set(locale))
            return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
    }
    return false;
}

talp_page talp_page_for(FILE *out, int fd) {
    const char *terminal = getenv("TERM");
    bool dumb = terminal && strcmp(terminal, "dumb") == 0;
    return (talp_page){.out = out,
                       .width = TALP_PAGE_WIDTH,
                       .colour = isatty(fd) && !dumb && !is_set(getenv("NO_COLOR")),
                       .unicode = reader_has_utf8()};
}

void talp_page_section(talp_page *page) {
    if (page->started)
        fputc('\n', page->out);
    page->started = true;
}

void talp_page_style(talp_page *page, talp_style style) {
    static const int codes[] = {
        [TALP_STYLE_PLAIN] = 0, [TALP_STYLE_BOLD] = 1,  [TALP_STYLE_DIM] = 2,
        [TALP_STYLE_GOOD] = 32, [TALP_STYLE_FAIR] = 33, [TALP_STYLE_POOR] = 31};
    if (page->colour)
        fprintf(page->out, "\033[%dm", codes[style]);
}

talp_style talp_style_of_efficiency(double efficiency) {
    if (isnan(efficiency))
        return TALP_STYLE_DIM;
    /* Judged as it is shown, with two decimals. */
    if (efficiency >= 0.795)
        return TALP_STYLE_GOOD;
    return efficiency >= 0.595 ? TALP_STYLE_FAIR : TALP_STYLE_POOR;
}

static void put_wrapped(talp_page *page, char *text) {
    static const char continuation[] = "  ";
    size_t column = 0;
    for (const char *word; (word = strsep(&text, " "));) {
        size_t width = talp_terminal_width(word);
        if (column > strlen(continuation) && column + width > page->width) {
            fprintf(page->out, "\n%s", continuation);
            column = strlen(continuation);
        } else if (column) {
            fputc(' ', page->out);
        }
        talp_put_terminal(page->out, word);
        column += width + 1;
    }
}

void talp_page_say(talp_page *page, talp_style style, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        page->failed = true;
        return;
    }
    if (page->typesetter) {
        page->typesetter->paragraph(page->typesetter->context, style, text);
    } else {
        talp_page_style(page, style);
        put_wrapped(page, text);
        talp_page_style(page, TALP_STYLE_PLAIN);
        fputc('\n', page->out);
    }
    free(text);
}
