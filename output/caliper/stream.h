/* The records of a .cali file. */
#ifndef TALP_OUTPUT_CALIPER_STREAM_H
#define TALP_OUTPUT_CALIPER_STREAM_H

#include <stdio.h>

#include "metrics/string_pool.h"
#include "output/caliper/globals.h"

/* A node of the file; 0 stands for none, as no node that we write or hang under has that id. */
typedef uint64_t talp_cali_id;

/* The nodes that every reader knows. */
typedef enum {
    TALP_CALI_INT_NODE = 1,
    TALP_CALI_UINT_NODE = 2,
    TALP_CALI_STRING_NODE = 3,
    TALP_CALI_DOUBLE_NODE = 5,
    TALP_CALI_BOOL_NODE = 6,
} talp_cali_type_node;

/* The sets of property bits that readers expect. */
enum {
    TALP_CALI_AS_LABEL = 84,    /* thread scope, no events */
    TALP_CALI_AS_VALUE = 85,    /* the same, stored in the record */
    TALP_CALI_AS_PATH = 276,    /* nested */
    TALP_CALI_AS_GLOBAL = 1612, /* process scope, global, unaligned, no events */
    TALP_CALI_AS_METRIC = 2113, /* stored in the record, aggregatable, no events */
};

typedef struct {
    const char *prefix; /* of the name; may be NULL, like the alias and the unit */
    const char *name;
    talp_cali_type_node type;
    int properties;
    const char *alias;
    const char *unit;
} talp_cali_declaration;

typedef struct {
    FILE *out;
    talp_cali_id next_id;
    talp_cali_id alias;
    talp_cali_id unit;
    talp_string_pool names;
    bool failed;
} talp_cali_stream;

void talp_cali_stream_begin(talp_cali_stream *stream, FILE *out);

/* Writes the globals. False if memory ran out at any point. */
bool talp_cali_stream_end(talp_cali_stream *stream, const talp_cali_globals *globals);

/* Declares an attribute. A name that is taken gets TALP_CALI_CLASH_PREFIX. */
talp_cali_id talp_cali_stream_attribute(talp_cali_stream *stream, talp_cali_declaration attribute);

/* Declares the attribute of a record's MPI rank. */
talp_cali_id talp_cali_stream_rank(talp_cali_stream *stream);

/* All zero is empty; free `items` when done. */
typedef struct {
    struct talp_cali_kind *items;
    size_t count;
} talp_cali_kinds;

/* The nested attribute for a kind of region, declared the first time. The name is not copied. */
talp_cali_id talp_cali_stream_kind(talp_cali_stream *stream, talp_cali_kinds *kinds,
                                   const char *name);

talp_cali_id talp_cali_stream_node(talp_cali_stream *stream, talp_cali_id attribute,
                                   const char *text, talp_cali_id parent);

typedef struct {
    talp_cali_id attribute;
    const char *text;
} talp_cali_entry;

/* A measurement: up to two nodes with their ancestors, and at least one direct value. */
void talp_cali_stream_record(talp_cali_stream *stream, talp_cali_id node, talp_cali_id other_node,
                             const talp_cali_entry *entries, size_t count);

/* The node of a type as the table METADATA names it. */
talp_cali_type_node talp_cali_type_node_of(const char *type);

#endif
