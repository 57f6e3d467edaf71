#include "output/document.h"

void talp_document_open_spaced(talp_document *document, const char *key, talp_shape shape,
                               talp_spacing spacing) {
    document->levels[document->depth + 1] = (talp_document_level){key, shape, spacing};
    document->syntax->open(document, key, shape);
    document->depth++;
}

void talp_document_open(talp_document *document, const char *key, talp_shape shape) {
    talp_spacing outer = document->levels[document->depth].spacing;
    talp_document_open_spaced(document, key, shape,
                              outer == TALP_SPACING_LINES ? TALP_SPACING_COMPACT : outer);
}

void talp_document_close(talp_document *document) {
    document->syntax->close(document, &document->levels[document->depth--]);
}

void talp_document_close_on_own_line(talp_document *document) {
    document->started = true;
    talp_document_close(document);
}

void talp_document_text(talp_document *document, const char *key, const char *text) {
    if (text)
        document->syntax->text(document, key, text);
    else
        talp_document_number(document, key, "");
}

void talp_document_number(talp_document *document, const char *key, const char *digits) {
    document->syntax->literal(document, key, digits);
}

void talp_document_integer(talp_document *document, const char *key, double value) {
    talp_document_number(document, key, talp_format_integer(value).text);
}

void talp_document_flag(talp_document *document, const char *key, bool flag) {
    document->syntax->literal(document, key, flag ? "true" : "false");
}
