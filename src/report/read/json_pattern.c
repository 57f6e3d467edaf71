#include "src/report/read/json_pattern.h"

#include <stdlib.h>
#include <string.h>

#include "src/report/read/plain_number.h"
#include "src/report/support.h"

/* Past the characters that stand for themselves in a string. */
static const char *skip_plain_text(const char *text) {
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
        text++;
    return text;
}

/* From the opening quote of a valid string to past the closing one. */
static const char *skip_string(const char *text) {
    for (text++; *text != '"'; text++)
        text += *text == '\\';
    return text + 1;
}

static bool is_flat_object(json_t *record) {
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(record, key, value) {
        if (json_is_object(value) || json_is_array(value))
            return false;
    }
    return json_is_object(record);
}

void talp_json_pattern_set(talp_json_pattern *pattern, json_t *value, const char *text,
                           size_t size) {
    talp_json_pattern_free(pattern);
    pattern->record = value;
    if (!is_flat_object(value))
        return;
    pattern->text = talp_allocated(strndup(text, size));
    pattern->size = size;
    pattern->spans = talp_array(json_object_size(value) + 1, sizeof *pattern->spans);
    size_t offset = 0;
    const char *at = text;
    const char *key = NULL;
    json_t *member = NULL;
    /* jansson keeps members in the order of the text. */
    json_object_foreach(value, key, member) {
        at = skip_string(strchr(at, '"'));
        const char *begin = at + strspn(at, ": \t\r\n");
        at = *begin == '"' ? skip_string(begin) : begin + strcspn(begin, ",} \t\r\n");
        bool is_text = *begin == '"' && skip_plain_text(begin + 1) + 1 == at;
        if (!is_text && !json_is_real(member))
            continue;
        pattern->spans[pattern->span_count++] =
            (talp_json_span){offset, (size_t)(begin + is_text - text) - offset, member};
        offset = (size_t)(at - is_text - text);
    }
    pattern->spans[pattern->span_count++] = (talp_json_span){offset, size - offset, NULL};
}

/* Returns the value's end, or NULL. */
static const char *take_value(json_t *value, const char *text) {
    if (json_is_real(value)) {
        double number = 0;
        const char *end = talp_read_plain_number(text, &number);
        return end && json_real_set(value, number) == 0 ? end : NULL;
    }
    size_t size = (size_t)(skip_plain_text(text) - text);
    bool is_same =
        json_string_length(value) == size && memcmp(json_string_value(value), text, size) == 0;
    return is_same || json_string_setn_nocheck(value, text, size) == 0 ? text + size : NULL;
}

size_t talp_json_pattern_match(talp_json_pattern *pattern, const char *text, size_t size) {
    const char *at = text;
    TALP_EACH(span, pattern->spans, pattern->span_count) {
        if (span->size > size - (size_t)(at - text) ||
            memcmp(at, pattern->text + span->offset, span->size) != 0)
            return 0;
        at += span->size;
        if (span->value && !(at = take_value(span->value, at)))
            return 0;
    }
    pattern->is_reused = at > text;
    return (size_t)(at - text);
}

void talp_json_pattern_free(talp_json_pattern *pattern) {
    json_decref(pattern->record);
    free(pattern->text);
    free(pattern->spans);
    *pattern = (talp_json_pattern){0};
}
