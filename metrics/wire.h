/* Profiles as bytes: what ranks send each other and what a process saves when it cannot.
 * doc/formats.md gives the layout. It names its tables and fields, so a reader skips those that
 * it does not know and takes those that are missing as unmeasured. */
#ifndef TALP_METRICS_WIRE_H
#define TALP_METRICS_WIRE_H

#include "metrics/profile.h"

/* Takes the next bytes of a stream; false on failure, after which it is not called again. */
typedef bool talp_wire_sink(void *context, const void *bytes, size_t size);

/* The encoder allocates nothing, and is safe in a signal handler if its sink is. */
typedef struct {
    talp_wire_sink *sink;
    void *context;
    talp_table_set tables;   /* rows of other tables are left out */
    talp_table_set declared; /* tables whose columns the stream has named */
    int origin;              /* given to the rows that follow */
    bool failed;
    size_t used;
    unsigned char pending[512];
} talp_encoder;

void talp_encoder_begin(talp_encoder *encoder, talp_wire_sink *sink, void *context,
                        talp_table_set tables, int origin);

/* Where the number is a path, such as the parent in the table TREE, it is the position among this
 * stream's earlier TREE rows, or -1. TREE must then be among the tables. */
void talp_encoder_row(talp_encoder *encoder, talp_table_id table, const talp_row *row);

/* Every row of a profile. Its TREE rows must be the stream's only ones. */
void talp_encoder_profile(talp_encoder *encoder, const talp_profile *profile);

/* False if the sink failed at any point. */
bool talp_encoder_end(talp_encoder *encoder);

/* A stream in memory. All zero is empty; free `data` when done. */
typedef struct {
    unsigned char *data;
    size_t size;
    size_t capacity;
} talp_bytes;

/* The sink that appends to a talp_bytes. */
talp_wire_sink talp_bytes_append;

typedef enum {
    TALP_WIRE_OK,
    TALP_WIRE_FOREIGN,   /* not this format */
    TALP_WIRE_NEWER,     /* a later version of it */
    TALP_WIRE_DAMAGED,   /* cut short or garbled; nothing was merged */
    TALP_WIRE_NO_MEMORY, /* some rows may have been merged */
} talp_wire_status;

/* Merges the stream's rows of the given tables into a profile. */
talp_wire_status talp_wire_merge(talp_profile *profile, const void *bytes, size_t size,
                                 talp_table_set tables);

const char *talp_wire_status_text(talp_wire_status status);

#endif
