/* A stream of nested objects, lists and values, written as JSON or as XML:
 *
 *     talp_document document = talp_json_document(out);
 *     talp_document_open(&document, "root", TALP_SHAPE_OBJECT);
 *     talp_document_text(&document, "name", name);
 *     talp_document_close(&document);
 *
 * A value's key depends on what holds it. In an object it is a word of ours. In a map it is any
 * text. In a list it is only the name of XML's element. Nothing is allocated. */
#ifndef TALP_OUTPUT_DOCUMENT_H
#define TALP_OUTPUT_DOCUMENT_H

#include <stdio.h>

#include "output/number.h"

typedef enum { TALP_SHAPE_LIST, TALP_SHAPE_OBJECT, TALP_SHAPE_MAP } talp_shape;

/* Where JSON puts blanks and newlines. What is inside an object or a list inherits it. */
typedef enum {
    TALP_SPACING_INDENTED, /* each value on an indented line */
    TALP_SPACING_INLINE,   /* {"a": 1, "b": 2} */
    TALP_SPACING_PADDED,   /* { "a": 1, "b": 2 } */
    TALP_SPACING_COMPACT,  /* {"a":1,"b":2} */
    TALP_SPACING_LINES,    /* each value compact, on a line of its own */
} talp_spacing;

typedef struct talp_document talp_document;

typedef struct {
    const char *key;
    talp_shape shape;
    talp_spacing spacing;
} talp_document_level;

/* `open` is called before a level begins, and `close` after it has ended. */
typedef struct {
    void (*open)(talp_document *document, const char *key, talp_shape shape);
    void (*close)(talp_document *document, const talp_document_level *level);
    void (*text)(talp_document *document, const char *key, const char *text);
    void (*literal)(talp_document *document, const char *key, const char *text); /* "" if none */
} talp_syntax;

enum { TALP_DOCUMENT_MAX_DEPTH = 12 };

struct talp_document {
    const talp_syntax *syntax;
    FILE *out;
    int depth;
    talp_document_level levels[TALP_DOCUMENT_MAX_DEPTH + 1]; /* the first holds the root */
    int indent;                                              /* in levels */
    bool started;                                            /* the open level has a value */
};

talp_document talp_json_document(FILE *out);

/* Writes the XML declaration. */
talp_document talp_xml_document(FILE *out);

/* The key must last until the level is closed. */
void talp_document_open(talp_document *document, const char *key, talp_shape shape);
void talp_document_open_spaced(talp_document *document, const char *key, talp_shape shape,
                               talp_spacing spacing);
void talp_document_close(talp_document *document);

/* In JSON, this breaks the line even if the level is empty. */
void talp_document_close_on_own_line(talp_document *document);

/* NULL, an empty number and a value that is not finite are written as null. */
void talp_document_text(talp_document *document, const char *key, const char *text);
void talp_document_number(talp_document *document, const char *key, const char *digits);
void talp_document_integer(talp_document *document, const char *key, double value);
void talp_document_flag(talp_document *document, const char *key, bool flag);

#endif
