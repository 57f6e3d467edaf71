#include "src/report/query/record.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "saved/process.h"
#include "src/report/support.h"

talp_entry *talp_entries_extend(talp_entry_list *list, size_t count) {
    if (!list->entries || list->count + count > list->capacity) {
        list->capacity = 2 * (list->count + count) + 1;
        list->entries =
            talp_allocated(reallocarray(list->entries, list->capacity, sizeof *list->entries));
    }
    list->count += count;
    return list->entries + list->count - count;
}

const talp_entry *talp_record_find(talp_record record, uint32_t attribute) {
    for (size_t at = record.count; at-- > 0;)
        if (record.entries[at].attribute == attribute)
            return &record.entries[at];
    return NULL;
}

static bool is_blank(const char *text) {
    while (*text == ' ' || *text == '\t')
        text++;
    return !*text;
}

/* Most of a trace is these, and strtoull takes several times as long. */
bool talp_entry_parse_integer(talp_entry *entry, const char *text) {
    bool negative = *text == '-';
    const char *first = text + negative;
    uint64_t size = 0;
    for (text = first; *text >= '0' && *text <= '9'; text++)
        if (__builtin_mul_overflow(size, 10, &size) ||
            __builtin_add_overflow(size, (unsigned)(*text - '0'), &size))
            return false;
    if (text == first || !is_blank(text) || (negative && size > (uint64_t)INT64_MAX + 1))
        return false;
    entry->kind = negative || size <= INT64_MAX ? TALP_ENTRY_INTEGER : TALP_ENTRY_LARGE;
    entry->large = negative ? -size : size;
    return true;
}

bool talp_entry_parse_real(talp_entry *entry, const char *text) {
    char *end;
    double real = strtod(text, &end);
    if (end == text || !is_blank(end))
        return false;
    entry->kind = TALP_ENTRY_REAL;
    entry->real = real;
    return true;
}

long double talp_entry_number(const talp_entry *entry) {
    if (entry->kind == TALP_ENTRY_INTEGER)
        return entry->integer;
    return entry->kind == TALP_ENTRY_LARGE ? (long double)entry->large : entry->real;
}

talp_entry talp_entry_of_number(uint32_t attribute, long double number, bool whole) {
    talp_entry entry = {.attribute = attribute, .direct = true};
    if (whole && number >= -0x1p63L && number < 0x1p63L) {
        entry.kind = TALP_ENTRY_INTEGER;
        entry.integer = (int64_t)number;
    } else if (whole && number > 0 && number < 0x1p64L) {
        entry.kind = TALP_ENTRY_LARGE;
        entry.large = (uint64_t)number;
    } else {
        entry.kind = TALP_ENTRY_REAL;
        entry.real = (double)number;
    }
    return entry;
}

int talp_entry_compare(const talp_entry *left, const talp_entry *right) {
    bool left_text = left->kind == TALP_ENTRY_TEXT;
    bool right_text = right->kind == TALP_ENTRY_TEXT;
    if (left_text || right_text)
        return left_text && right_text ? strcmp(left->text, right->text) : left_text - right_text;
    long double first = talp_entry_number(left);
    long double second = talp_entry_number(right);
    if (isnan(first) || isnan(second))
        return !isnan(first) - !isnan(second);
    return (first > second) - (first < second);
}

const char *talp_entry_text(const talp_entry *entry, talp_number *digits) {
    if (entry->kind == TALP_ENTRY_TEXT)
        return entry->text;
    if (entry->kind != TALP_ENTRY_REAL) {
        bool negative = entry->kind == TALP_ENTRY_INTEGER && entry->integer < 0;
        digits->text[0] = '-';
        talp_put_digits(digits->text + negative, negative ? -entry->large : entry->large);
    } else if (isfinite(entry->real)) {
        *digits = talp_format_real(entry->real);
    } else {
        snprintf(digits->text, sizeof digits->text, "%f", entry->real);
    }
    return digits->text;
}
