#include "src/report/read/json_cursor.h"

#include <limits.h>
#include <string.h>

size_t talp_json_line(const talp_json_cursor *cursor) {
    return talp_input_line(cursor->input, cursor->value_start);
}

static bool read_on(talp_json_cursor *cursor) {
    bool has_read = talp_input_extend(cursor->input, &cursor->at);
    cursor->value_start = cursor->at;
    return has_read;
}

char talp_json_peek(talp_json_cursor *cursor) {
    do
        cursor->at += strspn(cursor->input->text + cursor->at, " \t\r\n");
    while (!cursor->input->text[cursor->at] && read_on(cursor));
    cursor->value_start = cursor->at;
    return cursor->input->text[cursor->at];
}

static bool fail_cut(talp_json_cursor *cursor) {
    const talp_input *input = cursor->input;
    cursor->value_start = input->size - 1;
    return talp_fail_at(input->problem, input->path, talp_json_line(cursor),
                        "the JSON ends too early: the file is cut short");
}

/* jansson looks a character ahead, so nothing that it says near the window's end is final. */
static json_t *parse(talp_json_cursor *cursor, json_error_t *error) {
    enum { MARGIN = 8 };
    for (;; read_on(cursor)) {
        size_t rest = cursor->input->size - cursor->at;
        /* Integers as reals, since sums of CPU time can exceed 64 bits. */
        json_t *value =
            json_loadb(cursor->input->text + cursor->at, rest < INT_MAX ? rest : INT_MAX,
                       JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL |
                           JSON_REJECT_DUPLICATES,
                       error);
        if (!cursor->input->file || (size_t)error->position + MARGIN < rest)
            return value;
        json_decref(value);
    }
}

json_t *talp_json_value(talp_json_cursor *cursor) {
    const talp_input *input = cursor->input;
    talp_json_peek(cursor);
    json_error_t error;
    json_t *value = parse(cursor, &error);
    size_t rest = input->size - cursor->at;
    if (value)
        cursor->at += (size_t)error.position;
    else if (json_error_code(&error) == json_error_premature_end_of_input ||
             (size_t)error.position >= rest ||
             /* The cut may fall within a character. */
             (json_error_code(&error) == json_error_invalid_utf8 &&
              (size_t)error.position + 3 >= rest))
        fail_cut(cursor);
    else
        talp_fail_at(input->problem, input->path, talp_json_line(cursor) + (size_t)error.line - 1,
                     "invalid JSON: %s", error.text);
    return value;
}

bool talp_json_record(talp_json_cursor *cursor, talp_json_pattern *pattern) {
    const talp_input *input = cursor->input;
    talp_json_peek(cursor);
    if (input->size - cursor->at < 2 * pattern->size)
        read_on(cursor);
    size_t size =
        talp_json_pattern_match(pattern, input->text + cursor->at, input->size - cursor->at);
    cursor->at += size;
    if (size)
        return true;
    json_t *value = talp_json_value(cursor);
    if (value)
        talp_json_pattern_set(pattern, value, input->text + cursor->value_start,
                              cursor->at - cursor->value_start);
    return value != NULL;
}

bool talp_json_skip(talp_json_cursor *cursor) {
    char first = talp_json_peek(cursor);
    if (first != '{' && first != '[') {
        json_t *value = talp_json_value(cursor);
        bool is_valid = value != NULL;
        json_decref(value);
        return is_valid;
    }
    const char *at = cursor->input->text + cursor->at;
    bool in_string = false;
    size_t depth = 0;
    do {
        if (!*at)
            return fail_cut(cursor);
        if (*at == '"')
            in_string = !in_string;
        else if (in_string)
            at += *at == '\\' && at[1];
        else if (*at == '{' || *at == '[')
            depth++;
        else if (*at == '}' || *at == ']')
            depth--;
        at++;
    } while (depth);
    cursor->at = (size_t)(at - cursor->input->text);
    return true;
}

static bool expect(talp_json_cursor *cursor, char wanted) {
    char found = talp_json_peek(cursor);
    if (!found)
        return fail_cut(cursor);
    if (found != wanted)
        return talp_fail_at(cursor->input->problem, cursor->input->path, talp_json_line(cursor),
                            "invalid JSON for a report: expected '%c' but found '%c'", wanted,
                            found);
    cursor->at++;
    return true;
}

static bool visit_member(talp_json_cursor *cursor, talp_json_visitor *visit, void *context) {
    if (talp_json_peek(cursor) != '"')
        return expect(cursor, '"');
    json_t *key = talp_json_value(cursor);
    bool ok = key && expect(cursor, ':') && visit(cursor, json_string_value(key), context);
    json_decref(key);
    return ok;
}

static bool each(talp_json_cursor *cursor, const char brackets[2], talp_json_visitor *visit,
                 void *context) {
    if (!expect(cursor, brackets[0]))
        return false;
    for (bool first = true; talp_json_peek(cursor) != brackets[1]; first = false) {
        if (!first && !expect(cursor, ','))
            return false;
        if (!(brackets[0] == '{' ? visit_member(cursor, visit, context)
                                 : visit(cursor, NULL, context)))
            return false;
    }
    cursor->at++;
    return true;
}

bool talp_json_each_member(talp_json_cursor *cursor, talp_json_visitor *visit, void *context) {
    return each(cursor, "{}", visit, context);
}

bool talp_json_each_item(talp_json_cursor *cursor, talp_json_visitor *visit, void *context) {
    return each(cursor, "[]", visit, context);
}
