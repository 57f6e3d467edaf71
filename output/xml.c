/* The syntax of XML. A list or a map has no element of its own: its items repeat. An item of a map
 * is an element with the map's key, and begins with a <name>. */
#include "output/document.h"
#include "output/escape.h"

/* Most pieces are a few bytes, for which fputs takes several times as long. */
static void put(const talp_document *document, const char *text) {
    for (FILE *out = document->out; *text; text++)
        putc_unlocked(*text, out);
}

static void indent(const talp_document *document) {
    for (int column = 0; column < 2 * document->indent; column++)
        putc_unlocked(' ', document->out);
}

static bool is_in_map(const talp_document *document) {
    return document->levels[document->depth].shape == TALP_SHAPE_MAP;
}

/* NULL if it has no element. */
static const char *tag_of(const talp_document *document, const char *key, talp_shape shape) {
    if (is_in_map(document))
        return document->levels[document->depth].key;
    return shape == TALP_SHAPE_OBJECT ? key : NULL;
}

static void put_tag(const talp_document *document, const char *start, const char *name,
                    const char *end) {
    put(document, start);
    fputs_unlocked(name, document->out);
    put(document, end);
}

static void put_element(const talp_document *document, const char *tag, const char *text) {
    indent(document);
    put_tag(document, "<", tag, ">");
    talp_put_xml(document->out, text);
    put_tag(document, "</", tag, ">\n");
}

static void open_level(talp_document *document, const char *key, talp_shape shape) {
    const char *tag = tag_of(document, key, shape);
    if (!tag)
        return;
    indent(document);
    put_tag(document, "<", tag, ">\n");
    document->indent++;
    if (is_in_map(document))
        put_element(document, "name", key);
}

static void close_level(talp_document *document, const talp_document_level *level) {
    const char *tag = tag_of(document, level->key, level->shape);
    if (!tag)
        return;
    document->indent--;
    indent(document);
    put_tag(document, "</", tag, ">\n");
}

static void put_value(talp_document *document, const char *key, const char *text) {
    if (!is_in_map(document)) {
        put_element(document, key, text);
        return;
    }
    talp_document_open(document, key, TALP_SHAPE_OBJECT);
    put_element(document, "value", text);
    talp_document_close(document);
}

talp_document talp_xml_document(FILE *out) {
    static const talp_syntax xml = {open_level, close_level, put_value, put_value};
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\" ?>\n", out);
    return (talp_document){.syntax = &xml, .out = out};
}
