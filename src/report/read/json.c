/* Reads the JSON of talp, and of DLB from 3.5 on. Keys that it does not know are passed over. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/git.h"
#include "metrics/packed.h"
#include "src/report/read/json_cursor.h"
#include "src/report/read/records.h"

/* The members of a record that are fields. */
typedef struct {
    talp_field_list fields;
    const json_t *values[TALP_FIELD_COUNT];
} field_members;

typedef struct {
    talp_run *run;
    talp_run *nodes;
    bool is_report;
    /* Where the cursor is. */
    talp_table_id table;
    const char *region;
    talp_json_pattern pattern; /* has the record at hand */
    /* What that record has of each table in `listed`. A process record is of two. */
    talp_table_set listed;
    field_members of_process;
    field_members of_other;
} reader;

#define FAIL(cursor, ...)                                                                 \
    talp_fail_at((cursor)->input->problem, (cursor)->input->path, talp_json_line(cursor), \
                 __VA_ARGS__)

static bool get_number(talp_json_cursor *cursor, const json_t *value, const char *key,
                       talp_field_id field, double *number) {
    if (!value || json_is_null(value))
        return true;
    *number = json_number_value(value);
    const char *fault =
        json_is_number(value) ? talp_value_fault(field, *number) : "is not a number";
    return !fault || FAIL(cursor, "%s %s in the record that begins here", key, fault);
}

static bool find_fields(talp_json_cursor *cursor, const json_t *record, talp_table_id table,
                        field_members *found) {
    found->fields.count = 0;
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++) {
        const json_t *value =
            talp_table_has(table, field) ? json_object_get(record, talp_fields[field].key) : NULL;
        if (value) {
            found->values[found->fields.count] = value;
            found->fields.field[found->fields.count++] = (uint8_t)field;
        }
    }
    return json_is_object(record) ||
           FAIL(cursor, "expected a record of %s in braces", talp_tables[table].name);
}

static bool get_members(talp_json_cursor *cursor, const field_members *members, talp_row *row) {
    for (int at = 0; at < members->fields.count; at++) {
        talp_field_id field = members->fields.field[at];
        if (!get_number(cursor, members->values[at], talp_fields[field].key, field,
                        &row->value[field]))
            return false;
    }
    return true;
}

/* Of the record at hand. Its members are looked up once for all records that are like it. */
static bool get_fields(talp_json_cursor *cursor, reader *state, talp_table_id table,
                       talp_row *row) {
    field_members *members = table == TALP_T_PROCESSES ? &state->of_process : &state->of_other;
    if (!(state->listed & TALP_TABLE_BIT(table)) &&
        !find_fields(cursor, state->pattern.record, table, members))
        return false;
    state->listed |= TALP_TABLE_BIT(table);
    return get_members(cursor, members, row);
}

static bool get_index(talp_json_cursor *cursor, const json_t *record, const char *key,
                      int64_t *index) {
    const json_t *value = json_object_get(record, key);
    if (!json_is_number(value) || !talp_is_index(json_number_value(value)))
        return FAIL(cursor, "the record that begins here has no valid %s", key);
    *index = (int64_t)json_number_value(value);
    return true;
}

static const char *text_of(const json_t *record, const char *key) {
    const char *text = json_string_value(json_object_get(record, key));
    return text ? text : "";
}

static bool get_keys(talp_json_cursor *cursor, const json_t *record, talp_table_id id,
                     talp_row *row) {
    const talp_table *table = &talp_tables[id];
    for (int text = 0; text < talp_table_text_count(id); text++) {
        if (text < table->key_count && !json_is_string(json_object_get(record, table->texts[text])))
            return FAIL(cursor, "the record that begins here has no %s", table->texts[text]);
        row->texts[text] = text_of(record, table->texts[text]);
    }
    return !table->number || get_index(cursor, record, table->number, &row->number);
}

/* For a pop or process record whose fields have been read. */
static bool complete_times(talp_json_cursor *cursor, const json_t *record, talp_row *row) {
    static const talp_field_id required[] = {TALP_F_CPUS, TALP_F_ELAPSED};
    for (size_t at = 0; at < sizeof required / sizeof *required; at++)
        if (isnan(row->value[required[at]]))
            return FAIL(cursor, "the record that begins here has no %s",
                        talp_fields[required[at]].key);
    double given[TALP_DLB_KEY_COUNT];
    for (int at = 0; at < TALP_DLB_KEY_COUNT; at++) {
        given[at] = NAN;
        const char *key = talp_dlb_keys[at].key;
        if (!get_number(cursor, json_object_get(record, key), key, talp_dlb_keys[at].like,
                        &given[at]))
            return false;
    }
    talp_apply_dlb_keys(row, given);
    return true;
}

typedef bool record_taker(talp_json_cursor *cursor, const json_t *record, reader *state);

static bool with_value(talp_json_cursor *cursor, record_taker *take, reader *state) {
    if (!talp_json_record(cursor, &state->pattern))
        return false;
    if (!state->pattern.is_reused)
        state->listed = 0;
    return !take || take(cursor, state->pattern.record, state);
}

static bool take_region(talp_json_cursor *cursor, const json_t *record, reader *state) {
    talp_row row;
    talp_row_clear(&row);
    row.texts[0] = state->region;
    state->run->records |= TALP_RECORDS_POP;
    return get_fields(cursor, state, TALP_T_REGIONS, &row) &&
           complete_times(cursor, record, &row) &&
           (talp_run_add(state->run, TALP_T_REGIONS, &row) ||
            FAIL(cursor, "the region '%s' is listed twice", state->region));
}

static bool visit_region(talp_json_cursor *cursor, const char *name, void *context) {
    ((reader *)context)->region = name;
    return with_value(cursor, take_region, context);
}

static bool take_process(talp_json_cursor *cursor, const json_t *record, reader *state) {
    talp_row row;
    talp_row_clear(&row);
    row.texts[0] = state->region;
    return get_fields(cursor, state, TALP_T_PROCESS_REGIONS, &row) &&
           get_fields(cursor, state, TALP_T_PROCESSES, &row) &&
           complete_times(cursor, record, &row) && get_index(cursor, record, "rank", &row.number) &&
           (talp_add_process_record(state->run, &row, text_of(record, "hostname"),
                                    text_of(record, "cpuset")) ||
            FAIL(cursor, "rank %lld is listed twice in the region '%s'", (long long)row.number,
                 state->region));
}

static bool visit_process(talp_json_cursor *cursor, const char *key, void *context) {
    (void)key;
    return with_value(cursor, take_process, context);
}

static bool visit_process_region(talp_json_cursor *cursor, const char *name, void *context) {
    ((reader *)context)->region = name;
    return talp_json_each_item(cursor, visit_process, context);
}

static bool take_nodes(talp_json_cursor *cursor, const json_t *nodes, reader *state) {
    for (size_t node = 0; node < json_array_size(nodes); node++) {
        const json_t *processes = json_object_get(json_array_get(nodes, node), "process");
        for (size_t at = 0; at < json_array_size(processes); at++) {
            const json_t *process = json_array_get(processes, at);
            talp_row row;
            talp_row_clear(&row);
            field_members members;
            if (!find_fields(cursor, process, TALP_T_PROCESS_REGIONS, &members) ||
                !get_members(cursor, &members, &row) ||
                !get_number(cursor, json_object_get(process, "id"), "id", TALP_F_PID,
                            &row.value[TALP_F_PID]))
                return false;
            const char *id = text_of(json_array_get(nodes, node), "id");
            row.value[TALP_F_NODE_ID] = *id ? (double)strtol(id, NULL, 10) : (double)node;
            talp_add_node_record(state->nodes, &row);
        }
    }
    return true;
}

static bool take_row(talp_json_cursor *cursor, const json_t *record, reader *state) {
    talp_row row;
    talp_row_clear(&row);
    talp_table_id table = state->table;
    if (!get_fields(cursor, state, table, &row) || !get_keys(cursor, record, table, &row))
        return false;
    if (table == TALP_T_TREE) {
        int64_t id = 0;
        return get_index(cursor, record, "id", &id) &&
               (talp_add_tree_row(state->run, &row, id) || FAIL(cursor, TALP_TREE_ORDER_FAULT));
    }
    /* Process records name their processes too. */
    if (table == TALP_T_PROCESSES) {
        talp_run_complete(state->run, table, &row);
        return true;
    }
    /* TALP-Pages' metadata may have come first. */
    return talp_run_add(state->run, table, &row) ||
           (table == TALP_T_METADATA && strncmp(row.texts[0], "git", 3) == 0) ||
           FAIL(cursor, "this record of %s repeats an earlier one", talp_tables[table].name);
}

/* An older report that talp-report converted has one with nothing but nulls. */
static bool take_job(talp_json_cursor *cursor, const json_t *record, reader *state) {
    return json_is_null(json_object_get(record, talp_fields[TALP_F_WALL].key)) ||
           take_row(cursor, record, state);
}

static bool visit_row(talp_json_cursor *cursor, const char *key, void *context) {
    (void)key;
    return with_value(cursor, take_row, context);
}

static bool take_name(talp_json_cursor *cursor, const json_t *record, reader *state) {
    int64_t offset = 0;
    if (!get_index(cursor, record, "offset", &offset))
        return false;
    talp_run *run = state->run;
    TALP_APPEND(run->names, run->name_count,
                (talp_kept_name){talp_printed("%s", text_of(record, "moduleId")), offset,
                                 talp_printed("%s", text_of(record, "function"))});
    return true;
}

static bool visit_name(talp_json_cursor *cursor, const char *key, void *context) {
    (void)key;
    return with_value(cursor, take_name, context);
}

static bool take_unmeasured(talp_json_cursor *cursor, const json_t *reasons, reader *state) {
    if (!json_is_object(reasons))
        return FAIL(cursor, "expected what is unmeasured, and why, in braces");
    talp_row row;
    talp_row_clear(&row);
    const json_t *reason = NULL;
    json_object_foreach((json_t *)reasons, row.texts[0], reason) {
        row.texts[1] = json_is_string(reason) ? json_string_value(reason) : "";
        talp_run_add(state->run, TALP_T_UNMEASURED, &row);
    }
    return true;
}

static bool take_format_version(talp_json_cursor *cursor, const json_t *value, reader *state) {
    state->run->has_version = true;
    if (!json_is_number(value))
        return FAIL(cursor, "formatVersion is not a number");
    return json_number_value(value) <= TALP_FORMAT_VERSION ||
           FAIL(cursor,
                "formatVersion %g is newer than the %d that talp-report " TALP_VERSION_STRING
                " reads; use a newer talp-report",
                json_number_value(value), TALP_FORMAT_VERSION);
}

static bool take_timestamp(talp_json_cursor *cursor, const json_t *value, reader *state) {
    (void)cursor;
    if (json_is_string(value))
        snprintf(state->run->timestamp, sizeof state->run->timestamp, "%s",
                 json_string_value(value));
    return true;
}

static bool take_process_info(talp_json_cursor *cursor, const json_t *record, reader *state) {
    free(state->run->hostname);
    state->run->hostname = talp_printed("%s", text_of(record, "hostname"));
    return get_index(cursor, record, "pid", &state->run->pid);
}

/* What TALP-Pages adds to a file. Its word for what it could not find is spelt so. */
static bool take_revision(talp_json_cursor *cursor, const json_t *record, reader *state) {
    static const char *const keys[][2] = {{TALP_GIT_COMMIT, "commit"},
                                          {TALP_GIT_BRANCH, "branch"},
                                          {TALP_GIT_TIMESTAMP, "timestamp"}};
    (void)cursor;
    for (size_t at = 0; at < sizeof keys / sizeof *keys; at++) {
        talp_row row;
        talp_row_clear(&row);
        row.texts[0] = keys[at][0];
        row.texts[1] = text_of(record, keys[at][json_object_get(record, keys[at][0]) == NULL]);
        row.texts[2] = "string";
        if (*row.texts[1] && strncmp(row.texts[1], "unkown ", strlen("unkown ")) != 0)
            talp_run_add(state->run, TALP_T_METADATA, &row);
    }
    return true;
}

static const struct {
    const char *key;
    record_taker *take;
} whole_values[] = {
    {"formatVersion", take_format_version},
    {"timestamp", take_timestamp},
    {"processInfo", take_process_info},
    {"node", take_nodes},
    {"unmeasured", take_unmeasured},
    {"run", take_row},
    {"job", take_job},
    {"metadata", take_revision},
    {"git", take_revision},
};

static bool visit_top(talp_json_cursor *cursor, const char *key, void *context) {
    reader *state = context;
    int table = talp_table_find(key);
    bool is_shown = table >= 0 && table < TALP_TABLE_COUNT && table != TALP_T_GPU;
    state->table = is_shown ? (talp_table_id)table : TALP_T_RUN;
    state->listed = 0;
    state->is_report |= table == TALP_T_REGIONS || strcmp(key, "dlbVersion") == 0;
    for (size_t at = 0; at < sizeof whole_values / sizeof *whole_values; at++)
        if (strcmp(key, whole_values[at].key) == 0)
            return with_value(cursor, whole_values[at].take, state);
    if (strcmp(key, "functionNames") == 0)
        return talp_json_each_item(cursor, visit_name, state);
    if (table == TALP_T_REGIONS)
        return talp_json_each_member(cursor, visit_region, state);
    if (table == TALP_T_PROCESS_REGIONS)
        return talp_json_each_member(cursor, visit_process_region, state);
    return is_shown ? talp_json_each_item(cursor, visit_row, state)
                    : with_value(cursor, NULL, state);
}

static bool visit_report(talp_json_cursor *cursor, const char *key, void *runs) {
    (void)key;
    talp_runs nodes = {0};
    reader state = {.run = talp_runs_append(runs, cursor->input->path),
                    .nodes = talp_runs_append(&nodes, "")};
    talp_json_peek(cursor);
    size_t line = talp_json_line(cursor);
    bool ok = talp_json_each_member(cursor, visit_top, &state) &&
              (state.is_report ||
               talp_fail_at(cursor->input->problem, cursor->input->path, line,
                            "this JSON is no report of talp or DLB: it has no \"dlbVersion\" or "
                            "\"Application\""));
    talp_json_pattern_free(&state.pattern);
    talp_join_node_records(state.run, state.nodes);
    state.run->by_dlb = !state.run->has_version;
    talp_runs_free(&nodes);
    talp_profile_pack(state.run->profile);
    return ok;
}

bool talp_read_json(talp_input *input, talp_runs *runs) {
    talp_json_cursor cursor = {.input = input};
    bool ok = talp_json_peek(&cursor) == '[' ? talp_json_each_item(&cursor, visit_report, runs)
                                             : visit_report(&cursor, NULL, runs);
    return ok && (!talp_json_peek(&cursor) || FAIL(&cursor, "more text follows the report"));
}
