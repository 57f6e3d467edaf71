/* The syntax of JSON. */
#include "output/document.h"
#include "output/escape.h"

static void break_line(const talp_document *document, talp_spacing spacing) {
    if (spacing == TALP_SPACING_INDENTED || spacing == TALP_SPACING_LINES)
        putc_unlocked('\n', document->out);
    if (spacing == TALP_SPACING_INDENTED)
        talp_document_indent(document);
    else if (spacing == TALP_SPACING_PADDED)
        putc_unlocked(' ', document->out);
}

static void start_value(talp_document *document, const char *key) {
    FILE *out = document->out;
    const talp_document_level *parent = &document->levels[document->depth];
    if (document->started)
        talp_document_put(document, parent->spacing == TALP_SPACING_INLINE ? ", " : ",");
    document->started = true;
    if (document->depth > 0)
        break_line(document, parent->spacing);
    if (parent->shape == TALP_SHAPE_LIST)
        return;
    if (parent->shape == TALP_SHAPE_MAP) {
        talp_put_json(out, key);
    } else {
        putc_unlocked('"', out);
        talp_document_put(document, key);
        putc_unlocked('"', out);
    }
    putc_unlocked(':', out);
    if (parent->spacing <= TALP_SPACING_PADDED)
        putc_unlocked(' ', out);
}

static void open_level(talp_document *document, const char *key, talp_shape shape) {
    start_value(document, key);
    putc_unlocked(shape == TALP_SHAPE_LIST ? '[' : '{', document->out);
    document->indent += document->levels[document->depth + 1].spacing == TALP_SPACING_INDENTED;
    document->started = false;
}

static void close_level(talp_document *document, const talp_document_level *level) {
    document->indent -= level->spacing == TALP_SPACING_INDENTED;
    if (document->started)
        break_line(document, level->spacing);
    document->started = true;
    putc_unlocked(level->shape == TALP_SHAPE_LIST ? ']' : '}', document->out);
    if (document->depth == 0)
        putc_unlocked('\n', document->out);
}

static void put_text(talp_document *document, const char *key, const char *text) {
    start_value(document, key);
    talp_put_json(document->out, text);
}

static void put_literal(talp_document *document, const char *key, const char *text) {
    start_value(document, key);
    talp_document_put(document, *text ? text : "null");
}

talp_document talp_json_document(FILE *out) {
    static const talp_syntax json = {open_level, close_level, put_text, put_literal};
    return (talp_document){.syntax = &json, .out = out};
}
