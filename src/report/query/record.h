/* What a .cali file holds: records, which are lists of attributes' values. */
#ifndef TALP_QUERY_RECORD_H
#define TALP_QUERY_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "output/number.h"

typedef enum {
    TALP_ENTRY_TEXT,
    TALP_ENTRY_INTEGER,
    TALP_ENTRY_LARGE, /* an integer above INT64_MAX */
    TALP_ENTRY_REAL,
} talp_entry_kind;

typedef struct {
    uint32_t attribute; /* its index in the catalog */
    uint8_t kind;
    bool direct;   /* given in the record's own line, and not by a node */
    bool borrowed; /* its text is in the reader's line, and not in the catalog's pool */
    bool derived;  /* a copy of another entry, under the name that the query uses */
    union {
        const char *text;
        int64_t integer;
        uint64_t large;
        double real;
    };
} talp_entry;

/* An attribute that has several entries is a stack, whose outermost level comes first. */
typedef struct {
    const talp_entry *entries;
    size_t count;
} talp_record;

/* All zero is empty; free `entries` when done. */
typedef struct {
    talp_entry *entries;
    size_t count;
    size_t capacity;
} talp_entry_list;

/* Adds `count` entries, which are not yet set, and returns the first. */
talp_entry *talp_entries_extend(talp_entry_list *list, size_t count);

static inline void talp_entries_add(talp_entry_list *list, talp_entry entry) {
    if (list->count < list->capacity)
        list->entries[list->count++] = entry;
    else
        *talp_entries_extend(list, 1) = entry;
}

static inline talp_record talp_record_of(const talp_entry_list *list) {
    return (talp_record){list->entries, list->count};
}

/* The attribute's innermost entry, or NULL. */
const talp_entry *talp_record_find(talp_record record, uint32_t attribute);

/* These set the kind and the value, or are false if the text is no such number. */
bool talp_entry_parse_integer(talp_entry *entry, const char *text);
bool talp_entry_parse_real(talp_entry *entry, const char *text);

/* A long double holds every 64-bit integer exactly. */
long double talp_entry_number(const talp_entry *entry);

/* An integer, rounded towards zero, if `whole` and it fits; otherwise a real. */
talp_entry talp_entry_of_number(uint32_t attribute, long double number, bool whole);

/* Below, at or above 0. NaN comes before other numbers, and numbers before texts. */
int talp_entry_compare(const talp_entry *left, const talp_entry *right);

/* The value with all its digits, which are put in `digits` if it is a number. */
const char *talp_entry_text(const talp_entry *entry, talp_number *digits);

#endif
