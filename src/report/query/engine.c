#include "src/report/query/engine.h"

#include <stdlib.h>

#include "src/report/query/cali_read.h"

enum { RECORDS_PER_UPDATE = 1024 };

void talp_query_open(talp_query_engine *engine) {
    engine->error.offset = SIZE_MAX;
    engine->writer.out = engine->out;
    talp_inputs_open(&engine->inputs, engine->catalog, engine->query);
    talp_groups_open(&engine->groups, engine->catalog, engine->query);
    talp_columns_open(&engine->writer.columns, engine->catalog, engine->query,
                      engine->subject != TALP_QUERY_MEASUREMENTS);
}

void talp_query_close(talp_query_engine *engine) {
    talp_inputs_close(&engine->inputs);
    talp_groups_close(&engine->groups);
    talp_query_rows_free(&engine->rows);
    talp_columns_close(&engine->writer.columns);
    talp_trie_free(&engine->writer.cali_nodes);
    free(engine->writer.globals.entries);
    free(engine->writer.cali_declarations);
    free(engine->writer.immediates);
    free(engine->writer.records.columns);
    free(engine->writer.records.entries);
}

static bool is_by_record(talp_calql_format format) {
    return format == TALP_CALQL_CALI || format == TALP_CALQL_JSON || format == TALP_CALQL_EXPAND;
}

static bool needs_rows(const talp_calql *query) {
    return !is_by_record(query->format) || query->clauses[TALP_CALQL_ORDER_BY].count;
}

bool talp_query_streams(const talp_calql *query) {
    return !query->aggregates && !needs_rows(query);
}

static void write_record(talp_query_engine *engine, talp_record record) {
    bool globals = engine->subject == TALP_QUERY_GLOBALS && !engine->query->aggregates;
    if (engine->query->format == TALP_CALQL_CALI)
        talp_query_write_cali(&engine->writer, globals ? "globals" : "ctx", record);
    else if (engine->query->format == TALP_CALQL_JSON)
        talp_query_write_json(&engine->writer, record);
    else
        talp_query_write_expand(&engine->writer, record);
}

static void emit(talp_query_engine *engine, talp_record record) {
    if (needs_rows(engine->query))
        talp_query_rows_add(&engine->rows, &engine->writer.columns, record);
    else
        write_record(engine, record);
}

static bool take(talp_query_engine *engine, talp_entry_list *entries) {
    talp_inputs_derive(&engine->inputs, entries);
    talp_record record = talp_record_of(entries);
    bool passes;
    if (!talp_inputs_filter(&engine->inputs, record, &passes, &engine->error))
        return false;
    if (passes && engine->query->aggregates)
        return talp_groups_add(&engine->groups, record, &engine->error);
    if (passes)
        emit(engine, record);
    return true;
}

static void keep_globals(talp_query_engine *engine, const talp_entry_list *record) {
    engine->writer.globals.count = 0;
    for (size_t at = 0; at < record->count; at++)
        talp_entries_add(&engine->writer.globals,
                         talp_catalog_keep(engine->catalog, record->entries[at]));
}

static void note(talp_query_engine *engine, char *text) {
    talp_progress_clear(&engine->progress);
    engine->note(text);
    free(text);
}

bool talp_query_read(talp_query_engine *engine, FILE *in, const char *name) {
    talp_cali_reader reader = {
        .in = in, .name = name, .catalog = engine->catalog, .problem = &engine->error.problem};
    talp_cali_step step = TALP_CALI_END;
    bool good = true;
    for (size_t records = 0; good && (step = talp_cali_next(&reader)) < TALP_CALI_END; records++) {
        if (step == TALP_CALI_GLOBALS && engine->subject == TALP_QUERY_MEASUREMENTS)
            keep_globals(engine, &reader.record);
        else if (engine->subject ==
                 (step == TALP_CALI_GLOBALS ? TALP_QUERY_GLOBALS : TALP_QUERY_MEASUREMENTS))
            good = take(engine, &reader.record);
        if (records % RECORDS_PER_UPDATE == 0)
            talp_progress_update(&engine->progress, engine->bytes + reader.bytes);
    }
    if (step == TALP_CALI_CUT)
        note(engine, talp_printed("%s:%zu: the file is cut short: its last line has no line "
                                  "break, and is left out",
                                  name, reader.line_number));
    engine->bytes += reader.bytes;
    talp_cali_close(&reader);
    return good && step != TALP_CALI_BAD;
}

static bool take_attributes(talp_query_engine *engine) {
    static const char *const types[TALP_CALI_FIRST_FREE_ID] = {
        "usr", "int", "uint", "string", "addr", "double", "bool", "type", "", "", "", "ptr"};
    talp_catalog *catalog = engine->catalog;
    talp_entry_list record = {0};
    bool good = true;
    for (size_t at = 0; good && at < catalog->declared_count; at++) {
        const talp_attribute *attribute = &catalog->attributes[catalog->declared[at]];
        record.count = 0;
        talp_entries_add(&record, talp_catalog_text(catalog, TALP_ATTRIBUTE_NAME, attribute->name));
        talp_entries_add(&record,
                         talp_catalog_text(catalog, TALP_ATTRIBUTE_TYPE, types[attribute->type]));
        talp_entries_add(
            &record, talp_entry_of_number(TALP_ATTRIBUTE_PROPERTIES, attribute->properties, true));
        for (size_t item = 0; item < attribute->metadata.count; item++)
            talp_entries_add(&record, attribute->metadata.entries[item]);
        good = take(engine, &record);
    }
    free(record.entries);
    return good;
}

static bool check_term(talp_query_engine *engine, talp_calql_clause clause,
                       const talp_calql_term *term) {
    talp_calql_error error;
    bool built_in = engine->subject == TALP_QUERY_ATTRIBUTES && term->input <= TALP_ATTRIBUTE_UNIT;
    if (!built_in && !talp_inputs_check(&engine->inputs, term, &error)) {
        /* Asking for the records that lack something is in order where all do. */
        if (clause != TALP_CALQL_WHERE || !term->reversed) {
            engine->error = error;
            return false;
        }
        note(engine, talp_printed("%s", error.problem.text));
    }
    bool shown = clause == TALP_CALQL_SELECT || clause == TALP_CALQL_ORDER_BY;
    if (shown && engine->query->aggregates && term->function == TALP_CALQL_VALUE &&
        !talp_groups_have(&engine->groups, term->input))
        note(engine, talp_printed("the groups have no '%s'; add it to group by",
                                  engine->catalog->attributes[term->input].name));
    return true;
}

static bool check_names(talp_query_engine *engine) {
    const talp_calql *query = engine->query;
    for (talp_calql_clause clause = 0; clause < TALP_CALQL_CLAUSE_COUNT; clause++)
        for (TALP_EACH_TERM(term, query, clause))
            if (!check_term(engine, clause, term))
                return false;
    if (query->clauses[TALP_CALQL_GROUP_BY].count && !query->aggregates)
        note(engine, talp_printed("group by does nothing without a function such as count()"));
    return true;
}

bool talp_query_finish(talp_query_engine *engine) {
    talp_progress_clear(&engine->progress);
    if ((engine->subject == TALP_QUERY_ATTRIBUTES && !take_attributes(engine)) ||
        !check_names(engine))
        return false;
    talp_groups_finish(&engine->groups);
    for (size_t group = 0; group < engine->groups.count; group++)
        emit(engine, talp_groups_record(&engine->groups, group));

    talp_query_writer *writer = &engine->writer;
    talp_calql_format format = engine->query->format;
    talp_query_rows_sort(&engine->rows, &writer->columns);
    for (size_t row = 0; is_by_record(format) && row < engine->rows.count; row++)
        write_record(engine, talp_query_row(&engine->rows, row));
    if (format == TALP_CALQL_TABLE)
        talp_query_write_table(writer, &engine->rows);
    else if (format == TALP_CALQL_TREE)
        talp_query_write_tree(writer, &engine->rows);
    else if (format == TALP_CALQL_JSON_SPLIT)
        talp_query_write_json_split(writer, &engine->rows);
    else if (format == TALP_CALQL_JSON)
        talp_query_write_json_end(writer);
    else if (format == TALP_CALQL_CALI && writer->globals.count)
        talp_query_write_cali(writer, "globals", talp_record_of(&writer->globals));
    return true;
}
