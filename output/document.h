/* The one layout that JSON and XML share. Each gives its syntax, and document.c walks the report.
 */
#ifndef TALP_OUTPUT_DOCUMENT_H
#define TALP_OUTPUT_DOCUMENT_H

#include <stdio.h>

#include "output/report.h"

typedef enum {
    TALP_SHAPE_OBJECT, /* members under keys of ours */
    TALP_SHAPE_LIST,   /* items */
    TALP_SHAPE_MAP,    /* items under names from the profile */
} talp_shape;

/* Where a value stands in its parent. */
typedef struct {
    const char *key;  /* in an object; for an item, what XML calls it */
    const char *name; /* in a map; otherwise NULL */
    bool is_item;     /* of a list or a map */
} talp_place;

typedef struct talp_document talp_document;

typedef struct {
    void (*open)(talp_document *document, talp_place place, talp_shape shape);
    void (*close)(talp_document *document, talp_place place, talp_shape shape);
    void (*text)(talp_document *document, talp_place place, const char *text);
    void (*number)(talp_document *document, talp_place place, const char *digits); /* "" if none */
} talp_syntax;

struct talp_document {
    const talp_syntax *syntax;
    FILE *out;
    int depth;
    bool with_gpu;
    bool empty; /* nothing has been written in what is open */
    talp_field_list fields[TALP_TABLE_COUNT];
};

/* Starts a line at the document's depth. */
static inline void talp_document_indent(const talp_document *document) {
    for (int column = 0; column < 2 * document->depth; column++)
        putc_unlocked(' ', document->out);
}

/* False without memory. */
bool talp_document_write(const talp_syntax *syntax, FILE *out, const talp_report *report);

#endif
