/* The format .cali. Profiles are written whole; event traces and queries write line by line. */
#ifndef TALP_OUTPUT_CALIPER_CALI_H
#define TALP_OUTPUT_CALIPER_CALI_H

#include "metrics/string_pool.h"
#include "output/caliper/records.h"

/* A node of the file. */
typedef int64_t talp_cali_id;

enum { TALP_CALI_NO_PARENT = -1 };

/* A value that a record's own line holds. */
typedef struct {
    talp_cali_id attribute;
    talp_cali_entry value;
} talp_cali_immediate;

/* The two kinds of line. A record's `kind` is ctx or globals; it refers to up to two nodes, or 0.
 */
void talp_cali_put_node(FILE *out, talp_cali_id id, talp_cali_id attribute, const char *text,
                        talp_cali_id parent);
void talp_cali_put_record(FILE *out, const char *kind, talp_cali_id node, talp_cali_id other_node,
                          const talp_cali_immediate *values, size_t count);

/* A new file, whose nodes are numbered as they come. A parent of 0 is none. */
typedef struct {
    FILE *out;
    talp_cali_id next_id;
    talp_cali_id alias;
    talp_cali_id unit;
    talp_string_pool names;
    talp_hash_map kinds;
    bool failed;
} talp_cali_stream;

void talp_cali_stream_begin(talp_cali_stream *stream, FILE *out);

/* Writes the globals. False if memory ran out at any point. */
bool talp_cali_stream_end(talp_cali_stream *stream, const talp_cali_globals *globals);

/* Declares an attribute. A name that is taken gets TALP_CALI_CLASH_PREFIX. */
talp_cali_id talp_cali_stream_attribute(talp_cali_stream *stream, talp_cali_declaration attribute);

/* The attribute for a kind of region, or with a prefix for its events, declared the first time.
 * The name is not copied, and prefixes are compared by address. */
talp_cali_id talp_cali_stream_kind(talp_cali_stream *stream, const char *prefix, const char *name);

talp_cali_id talp_cali_stream_node(talp_cali_stream *stream, talp_cali_id attribute,
                                   const char *text, talp_cali_id parent);

/* The node of a type as the table METADATA names it. */
talp_cali_fixed_id talp_cali_type_node_of(const char *type);

/* False without memory. At most two columns, or the Spot channel, may refer to nodes. */
bool talp_cali_write_cali(FILE *out, talp_cali_records *records);

#endif
