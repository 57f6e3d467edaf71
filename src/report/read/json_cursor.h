/* Steps through the outer objects and arrays of a JSON text, and has jansson parse each record.
 * A whole document as jansson's tree would take many times the file's size, and knows no lines. */
#ifndef TALP_REPORT_READ_JSON_CURSOR_H
#define TALP_REPORT_READ_JSON_CURSOR_H

#include <jansson.h>

#include "src/report/read/input.h"
#include "src/report/read/json_pattern.h"

typedef struct {
    talp_input *input;
    size_t at;
    size_t value_start; /* where the latest value began */
} talp_json_cursor;

/* Called with the cursor before a value, which it must consume. `key` is NULL in an array. */
typedef bool talp_json_visitor(talp_json_cursor *cursor, const char *key, void *context);

/* The next character that is no white space; 0 at the end. */
char talp_json_peek(talp_json_cursor *cursor);

/* These return false or NULL once they have described a problem. */
bool talp_json_each_member(talp_json_cursor *cursor, talp_json_visitor *visit, void *context);
bool talp_json_each_item(talp_json_cursor *cursor, talp_json_visitor *visit, void *context);
json_t *talp_json_value(talp_json_cursor *cursor);

/* The next value as the pattern's record, which is quick if it is like the one before. */
bool talp_json_record(talp_json_cursor *cursor, talp_json_pattern *pattern);

/* Passes over a value without parsing it: only its quotes and brackets must close. The input must
 * be in memory as a whole. */
bool talp_json_skip(talp_json_cursor *cursor);

/* The line on which the latest value began. */
size_t talp_json_line(const talp_json_cursor *cursor);

#endif
