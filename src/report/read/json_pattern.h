/* The records of a table differ only in their numbers and texts, yet jansson takes a microsecond to
 * build each member anew. So a record that it has parsed serves as a pattern for the next: if the
 * same bytes stand around plain values, those are put into the same object. Only jansson judges
 * JSON: whatever does not match goes to it. */
#ifndef TALP_REPORT_READ_JSON_PATTERN_H
#define TALP_REPORT_READ_JSON_PATTERN_H

#include <jansson.h>
#include <stdbool.h>

/* Bytes that must repeat, and the number or string that follows them. */
typedef struct {
    size_t offset;
    size_t size;
    json_t *value; /* NULL after the last */
} talp_json_span;

/* All zero matches nothing. */
typedef struct {
    json_t *record;
    bool is_reused; /* the record has matched since it was set; its members are the same json_t */
    char *text;
    size_t size;
    talp_json_span *spans;
    size_t span_count;
} talp_json_pattern;

/* Takes over a value that was parsed from `text`, with duplicate keys refused and integers as
 * reals. It matches nothing unless it is an object with no other object or array in it. */
void talp_json_pattern_set(talp_json_pattern *pattern, json_t *value, const char *text,
                           size_t size);

/* Gives the record the values of the one that `text` begins with, and returns the size of that.
 * Returns 0 if it does not match, and the record's values are then void. `text` ends with a NUL. */
size_t talp_json_pattern_match(talp_json_pattern *pattern, const char *text, size_t size);

void talp_json_pattern_free(talp_json_pattern *pattern);

#endif
