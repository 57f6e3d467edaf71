#include "output/document.h"
#include "output/escape.h"
#include "output/writers.h"

static void start_line(const talp_document *document) {
    fputc('\n', document->out);
    talp_document_indent(document);
}

static void start_value(talp_document *document, talp_place place) {
    if (!document->empty)
        fputc(',', document->out);
    document->empty = false;
    if (document->depth > 0)
        start_line(document);
    if (place.name) {
        talp_put_json(document->out, place.name);
        fputs(": ", document->out);
    } else if (!place.is_item) {
        fputc('"', document->out);
        fputs(place.key, document->out);
        fputs("\": ", document->out);
    }
}

static void open_json(talp_document *document, talp_place place, talp_shape shape) {
    start_value(document, place);
    fputc(shape == TALP_SHAPE_LIST ? '[' : '{', document->out);
    document->depth++;
    document->empty = true;
}

static void close_json(talp_document *document, talp_place place, talp_shape shape) {
    (void)place;
    document->depth--;
    if (!document->empty)
        start_line(document);
    document->empty = false;
    fputc(shape == TALP_SHAPE_LIST ? ']' : '}', document->out);
}

static void put_text(talp_document *document, talp_place place, const char *text) {
    start_value(document, place);
    talp_put_json(document->out, text);
}

static void put_number(talp_document *document, talp_place place, const char *digits) {
    start_value(document, place);
    fputs(*digits ? digits : "null", document->out);
}

bool talp_write_json(FILE *out, const talp_report *report) {
    static const talp_syntax json = {open_json, close_json, put_text, put_number};
    bool whole = talp_document_write(&json, out, report);
    fputc('\n', out);
    return whole;
}
