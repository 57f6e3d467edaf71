/* A query's result as the records of output/caliper/records.h. */
#include <math.h>
#include <stdlib.h>

#include "src/report/query/write.h"

static bool is_value(const talp_columns *columns, const talp_column *column) {
    return talp_catalog_has(columns->catalog, column->attribute, TALP_PROPERTY_AS_VALUE);
}

static void set_column_count(talp_query_writer *writer, size_t count) {
    talp_cali_records *records = &writer->records;
    for (size_t *room = &writer->column_room; *room < count; ++*room) {
        records->columns = talp_array_grow(records->columns, *room, sizeof *records->columns);
        records->entries = talp_array_grow(records->entries, *room, sizeof *records->entries);
    }
    records->count = count;
}

/* As in Caliper's JSON, what labels a record is a string even if it is a number. */
static void set_entry(talp_cali_entry *into, const talp_columns *columns, talp_column *column) {
    const talp_entry *value = column->values.entries;
    into->node = 0;
    into->text = NULL;
    if (column->values.count > 1 || value->kind == TALP_ENTRY_TEXT || !is_value(columns, column))
        into->text = talp_column_text(column);
    else if (value->kind == TALP_ENTRY_REAL && !isfinite(value->real))
        into->number = (talp_number){"null"};
    else
        talp_entry_text(value, &into->number);
}

/* The list opens late, so that a query that fails on its first record prints nothing. */
static talp_document *json_list(talp_query_writer *writer) {
    if (!writer->json.out) {
        writer->json = talp_json_document(writer->out);
        talp_document_open_spaced(&writer->json, NULL, TALP_SHAPE_LIST, TALP_SPACING_LINES);
    }
    return &writer->json;
}

void talp_query_write_json(talp_query_writer *writer, talp_record record) {
    talp_columns *columns = &writer->columns;
    talp_columns_fill(columns, record);
    if (!columns->filled_count)
        return;
    set_column_count(writer, columns->filled_count);
    for (size_t at = 0; at < columns->filled_count; at++) {
        talp_column *column = &columns->columns[columns->filled[at]];
        writer->records.columns[at].key = talp_column_key(columns, column);
        set_entry(&writer->records.entries[at], columns, column);
    }
    talp_cali_put_json_record(json_list(writer), &writer->records,
                              columns->query->pretty ? TALP_SPACING_INDENTED
                                                     : TALP_SPACING_COMPACT);
}

void talp_query_write_json_end(talp_query_writer *writer) {
    talp_document_close_on_own_line(json_list(writer));
}

typedef struct {
    talp_cali_records records;
    talp_columns *columns;
    const talp_query_rows *rows;
    size_t next_row;
    size_t *order;   /* the query's column at each place */
    talp_trie nodes; /* an entry's attribute is its column's place */
    talp_number label;
} split;

static bool next_record(talp_cali_records *records) {
    split *source = (split *)records;
    do {
        if (source->next_row == source->rows->count)
            return false;
        talp_columns_fill(source->columns, talp_query_row(source->rows, source->next_row++));
    } while (!source->columns->filled_count);
    for (size_t place = 0; place < records->count; place++) {
        talp_column *column = &source->columns->columns[source->order[place]];
        talp_cali_entry *entry = &records->entries[place];
        *entry = (talp_cali_entry){0};
        if (column->values.count && !records->columns[place].has_nodes)
            set_entry(entry, source->columns, column);
        for (size_t at = 0; records->columns[place].has_nodes && at < column->values.count; at++) {
            talp_entry label = column->values.entries[at];
            label.attribute = (uint32_t)place;
            entry->node = talp_trie_child(&source->nodes, (uint32_t)entry->node, &label);
        }
    }
    records->node_count = source->nodes.count;
    return true;
}

static talp_cali_node node_at(talp_cali_records *records, size_t number) {
    split *source = (split *)records;
    const talp_trie_node *node = &source->nodes.nodes[number];
    return (talp_cali_node){.label = talp_entry_text(&node->entry, &source->label),
                            .parent = node->parent,
                            .column = node->entry.attribute};
}

/* The last value of each name, apart from the names that the format uses. */
static talp_cali_globals globals_of(const talp_query_writer *writer) {
    talp_cali_globals globals = {0};
    for (size_t at = writer->globals.count; at-- > 0;) {
        const talp_entry *entry = &writer->globals.entries[at];
        const char *name = writer->columns.catalog->attributes[entry->attribute].name;
        talp_number digits;
        if (!talp_cali_is_split_key(name))
            talp_cali_globals_add(&globals,
                                  (talp_cali_global){name, talp_entry_text(entry, &digits), ""});
    }
    if (globals.failed)
        talp_out_of_memory();
    return globals;
}

void talp_query_write_json_split(talp_query_writer *writer, const talp_query_rows *rows) {
    talp_columns *columns = &writer->columns;
    for (size_t row = 0; row < rows->count; row++)
        talp_columns_fill(columns, talp_query_row(rows, row));
    talp_columns_list_all(columns);
    set_column_count(writer, columns->count);
    talp_cali_globals globals = globals_of(writer);
    split source = {.records = {.columns = writer->records.columns,
                                .entries = writer->records.entries,
                                .globals = &globals,
                                .next = next_record,
                                .node = node_at},
                    .columns = columns,
                    .rows = rows,
                    .order = talp_array(columns->count, sizeof *source.order)};
    for (size_t at = 0; at < columns->count; at++) {
        const talp_column *column = &columns->columns[columns->filled[at]];
        if (!column->used)
            continue;
        source.order[source.records.count] = columns->filled[at];
        source.records.columns[source.records.count++] = (talp_cali_declaration){
            .key = talp_column_key(columns, column),
            .alias = talp_column_label(columns, column, TALP_ATTRIBUTE_ALIAS),
            .unit = talp_column_label(columns, column, TALP_ATTRIBUTE_UNIT),
            .has_nodes = !is_value(columns, column)};
    }
    talp_cali_write_json_split(writer->out, &source.records, TALP_SPACING_INLINE);
    free(source.order);
    talp_trie_free(&source.nodes);
    talp_cali_globals_free(&globals);
}
