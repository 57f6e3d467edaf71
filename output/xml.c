#include "output/document.h"
#include "output/escape.h"
#include "output/writers.h"

/* A list or a map has no element of its own: its items repeat. */
static bool has_element(talp_place place, talp_shape shape) {
    return shape == TALP_SHAPE_OBJECT || place.name;
}

static void put_tag(const talp_document *document, const char *start, const char *name,
                    const char *end) {
    fputs(start, document->out);
    fputs(name, document->out);
    fputs(end, document->out);
}

static void put_element(const talp_document *document, const char *tag, const char *text) {
    talp_document_indent(document);
    put_tag(document, "<", tag, ">");
    talp_put_xml(document->out, text);
    put_tag(document, "</", tag, ">\n");
}

static void open_xml(talp_document *document, talp_place place, talp_shape shape) {
    if (!has_element(place, shape))
        return;
    talp_document_indent(document);
    put_tag(document, "<", place.key, ">\n");
    document->depth++;
    if (place.name)
        put_element(document, "name", place.name);
}

static void close_xml(talp_document *document, talp_place place, talp_shape shape) {
    if (!has_element(place, shape))
        return;
    document->depth--;
    talp_document_indent(document);
    put_tag(document, "</", place.key, ">\n");
}

static void put_value(talp_document *document, talp_place place, const char *text) {
    if (!place.name) {
        put_element(document, place.key, text);
        return;
    }
    open_xml(document, place, TALP_SHAPE_OBJECT);
    put_element(document, "value", text);
    close_xml(document, place, TALP_SHAPE_OBJECT);
}

bool talp_write_xml(FILE *out, const talp_report *report) {
    static const talp_syntax xml = {open_xml, close_xml, put_value, put_value};
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\" ?>\n", out);
    return talp_document_write(&xml, out, report);
}
