/* The syntax of JSON. */
#include <string.h>

#include "output/document.h"
#include "output/escape.h"

/* A value and what leads up to it go to the stream at once, which is several times as fast. */
enum { MOST_INDENT = 2 * TALP_DOCUMENT_MAX_DEPTH, MOST_COPIED = 64 };
typedef char line[sizeof ", \"\": " + MOST_INDENT + 2 * MOST_COPIED];

static char *flush(const talp_document *document, char *start, const char *end) {
    fwrite_unlocked(start, 1, (size_t)(end - start), document->out);
    return start;
}

/* This and the next two add to a line at `end`, and return its new end. */
static char *add(const talp_document *document, char *start, char *end, const char *text) {
    size_t length = strlen(text);
    if (length <= MOST_COPIED)
        return mempcpy(end, text, length);
    flush(document, start, end);
    fputs_unlocked(text, document->out);
    return start;
}

static char *break_line(const talp_document *document, talp_spacing spacing, char *end) {
    if (spacing == TALP_SPACING_INDENTED || spacing == TALP_SPACING_LINES)
        *end++ = '\n';
    memset(end, ' ', MOST_INDENT);
    return end + (spacing == TALP_SPACING_INDENTED ? 2 * document->indent
                                                   : spacing == TALP_SPACING_PADDED);
}

static char *add_key(const talp_document *document, char *start, char *end, const char *key) {
    const talp_document_level *parent = &document->levels[document->depth];
    if (parent->shape == TALP_SHAPE_MAP) {
        end = flush(document, start, end);
        talp_put_json(document->out, key);
    } else {
        *end++ = '"';
        end = add(document, start, end, key);
        *end++ = '"';
    }
    *end++ = ':';
    if (parent->spacing <= TALP_SPACING_PADDED)
        *end++ = ' ';
    return end;
}

static void start_value(talp_document *document, const char *key, const char *first) {
    const talp_document_level *parent = &document->levels[document->depth];
    line start;
    char *end = start;
    if (document->started)
        *end++ = ',';
    if (document->started && parent->spacing == TALP_SPACING_INLINE)
        *end++ = ' ';
    document->started = true;
    if (document->depth > 0)
        end = break_line(document, parent->spacing, end);
    if (parent->shape != TALP_SHAPE_LIST)
        end = add_key(document, start, end, key);
    flush(document, start, add(document, start, end, first));
}

static void open_level(talp_document *document, const char *key, talp_shape shape) {
    start_value(document, key, shape == TALP_SHAPE_LIST ? "[" : "{");
    document->indent += document->levels[document->depth + 1].spacing == TALP_SPACING_INDENTED;
    document->started = false;
}

static void close_level(talp_document *document, const talp_document_level *level) {
    document->indent -= level->spacing == TALP_SPACING_INDENTED;
    line start;
    if (document->started)
        flush(document, start, break_line(document, level->spacing, start));
    document->started = true;
    putc_unlocked(level->shape == TALP_SHAPE_LIST ? ']' : '}', document->out);
    if (document->depth == 0)
        putc_unlocked('\n', document->out);
}

static void put_text(talp_document *document, const char *key, const char *text) {
    start_value(document, key, "");
    talp_put_json(document->out, text);
}

static void put_literal(talp_document *document, const char *key, const char *text) {
    start_value(document, key, *text ? text : "null");
}

talp_document talp_json_document(FILE *out) {
    static const talp_syntax json = {open_level, close_level, put_text, put_literal};
    return (talp_document){.syntax = &json, .out = out};
}
