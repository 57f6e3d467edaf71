#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/escape.h"
#include "src/report/query/write.h"

static bool is_value(const talp_columns *columns, const talp_column *column) {
    return talp_catalog_has(columns->catalog, column->attribute, TALP_PROPERTY_AS_VALUE);
}

/* As in Caliper's JSON, what labels a record is a string even if it is a number. */
static void put_cell(talp_query_writer *writer, const talp_column *column) {
    const talp_entry *entry = column->values.entries;
    const char *text = talp_column_text(&writer->columns, column);
    if (column->values.count > 1 || entry->kind == TALP_ENTRY_TEXT ||
        !is_value(&writer->columns, column))
        talp_put_json(writer->out, text);
    else
        fputs(entry->kind == TALP_ENTRY_REAL && !isfinite(entry->real) ? "null" : text,
              writer->out);
}

void talp_query_write_json(talp_query_writer *writer, talp_record record) {
    talp_columns *columns = &writer->columns;
    bool pretty = columns->query->pretty;
    talp_columns_fill(columns, record);
    if (!columns->filled_count)
        return;
    fputs(writer->written++ ? ",\n{" : "[\n{", writer->out);
    for (size_t at = 0; at < columns->filled_count; at++) {
        const talp_column *column = &columns->columns[columns->filled[at]];
        if (at)
            fputc(',', writer->out);
        if (pretty)
            fputs("\n  ", writer->out);
        talp_put_json(writer->out, talp_column_key(columns, column));
        fputs(pretty ? ": " : ":", writer->out);
        put_cell(writer, column);
    }
    fputs(pretty ? "\n}" : "}", writer->out);
}

void talp_query_write_json_end(talp_query_writer *writer) {
    fputs(writer->written ? "\n]\n" : "[\n]\n", writer->out);
}

/* The columns of a json-split, and the nodes that its cells point to. */
typedef struct {
    talp_query_writer *writer;
    size_t *order;
    size_t count;
    talp_trie nodes; /* an entry's attribute is its column's number */
} split;

static const talp_column *column_at(const split *file, size_t place) {
    return &file->writer->columns.columns[file->order[place]];
}

static void put_split_cell(split *file, size_t place) {
    const talp_column *column = column_at(file, place);
    if (!column->values.count) {
        fputs("null", file->writer->out);
    } else if (is_value(&file->writer->columns, column)) {
        put_cell(file->writer, column);
    } else {
        uint32_t node = 0;
        for (size_t at = 0; at < column->values.count; at++) {
            talp_entry label = column->values.entries[at];
            label.attribute = (uint32_t)place;
            node = talp_trie_child(&file->nodes, node, &label);
        }
        fprintf(file->writer->out, "%u", node - 1);
    }
}

static void put_data(split *file, const talp_query_rows *rows) {
    FILE *out = file->writer->out;
    fputs("{\n  \"data\": [", out);
    for (size_t row = 0; row < rows->count; row++) {
        talp_columns_fill(&file->writer->columns, talp_query_row(rows, row));
        if (!file->writer->columns.filled_count)
            continue;
        fputs(file->writer->written++ ? ",\n    [" : "\n    [", out);
        for (size_t place = 0; place < file->count; place++) {
            fputs(place ? ", " : "", out);
            put_split_cell(file, place);
        }
        fputc(']', out);
    }
    fputs("\n  ]", out);
}

static const char *name_at(const split *file, size_t place) {
    return talp_column_key(&file->writer->columns, column_at(file, place));
}

static void put_member(FILE *out, const char *before, const char *key, const char *text) {
    fputs(before, out);
    talp_put_json(out, key);
    fputs(": ", out);
    talp_put_json(out, text);
}

static void put_columns(const split *file) {
    FILE *out = file->writer->out;
    const talp_columns *columns = &file->writer->columns;
    fputs(",\n  \"columns\": [", out);
    for (size_t place = 0; place < file->count; place++) {
        fputs(place ? ", " : "", out);
        talp_put_json(out, name_at(file, place));
    }
    fputs("],\n  \"column_metadata\": [", out);
    for (size_t place = 0; place < file->count; place++) {
        const talp_column *column = column_at(file, place);
        fprintf(out, "%s\n    {\"is_value\": %s", place ? "," : "",
                is_value(columns, column) ? "true" : "false");
        for (uint32_t label = TALP_ATTRIBUTE_ALIAS; label <= TALP_ATTRIBUTE_UNIT; label++) {
            const char *text = talp_column_label(columns, column, label);
            if (text)
                put_member(out, ", ", columns->catalog->attributes[label].name, text);
        }
        fputc('}', out);
    }
    fputs("\n  ]", out);
}

static void put_nodes(const split *file) {
    FILE *out = file->writer->out;
    fputs(",\n  \"nodes\": [", out);
    for (uint32_t number = 1; number <= file->nodes.count; number++) {
        const talp_trie_node *node = &file->nodes.nodes[number];
        talp_number digits;
        put_member(out, number > 1 ? ",\n    {" : "\n    {", "label",
                   talp_entry_text(&node->entry, &digits));
        put_member(out, ", ", "column", name_at(file, node->entry.attribute));
        if (node->parent)
            fprintf(out, ", \"parent\": %u", node->parent - 1);
        fputc('}', out);
    }
    fputs("\n  ]", out);
}

static void put_globals(const talp_query_writer *writer) {
    static const char *const taken[] = {"data", "columns", "column_metadata", "nodes"};
    talp_string_pool keys = {0};
    for (size_t at = 0; at < sizeof taken / sizeof *taken; at++)
        talp_remember(&keys, taken[at]);
    for (size_t at = writer->globals.count; at-- > 0;) {
        const talp_entry *entry = &writer->globals.entries[at];
        const char *name = writer->columns.catalog->attributes[entry->attribute].name;
        talp_number digits;
        if (talp_remember(&keys, name))
            put_member(writer->out, ",\n  ", name, talp_entry_text(entry, &digits));
    }
    talp_string_pool_free(&keys);
}

void talp_query_write_json_split(talp_query_writer *writer, const talp_query_rows *rows) {
    talp_columns *columns = &writer->columns;
    for (size_t row = 0; row < rows->count; row++)
        talp_columns_fill(columns, talp_query_row(rows, row));
    talp_columns_list_all(columns);
    split file = {.writer = writer, .order = talp_array(columns->count, sizeof *file.order)};
    for (size_t at = 0; at < columns->count; at++)
        if (columns->columns[columns->filled[at]].used)
            file.order[file.count++] = columns->filled[at];
    put_data(&file, rows);
    put_columns(&file);
    put_nodes(&file);
    put_globals(writer);
    fputs("\n}\n", writer->out);
    free(file.order);
    talp_trie_free(&file.nodes);
}
