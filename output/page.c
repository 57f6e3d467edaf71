#include "output/page.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

void talp_page_section(talp_page *page) {
    if (page->started)
        fputs(talp_page_markup(page)->separator, page->out);
    page->started = true;
    page->has_table = false;
}

talp_style talp_style_of_efficiency(double efficiency) {
    if (isnan(efficiency))
        return TALP_STYLE_DIM;
    /* Judged as it is shown, with two decimals. */
    if (efficiency >= 0.795)
        return TALP_STYLE_GOOD;
    return efficiency >= 0.595 ? TALP_STYLE_FAIR : TALP_STYLE_POOR;
}

void talp_page_text(talp_page *page, talp_text_kind kind, talp_style style, const char *format,
                    ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        page->failed = true;
        return;
    }
    talp_page_markup(page)->text(page, kind, style, text);
    free(text);
}
