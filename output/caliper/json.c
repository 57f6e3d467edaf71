/* The formats json and json-split. */
#include "output/caliper/records.h"

#include <stdlib.h>
#include <string.h>

#include "output/caliper/cali.h"

const talp_cali_declaration talp_cali_rank_column = {.key = TALP_CALI_RANK,
                                                     .name = TALP_CALI_RANK,
                                                     .type = TALP_CALI_INT_NODE,
                                                     .properties = TALP_CALI_AS_RANK};

/* The labels down to a node, joined by slashes. */
static bool put_path(talp_document *json, const char *key, talp_cali_records *records,
                     size_t last) {
    talp_cali_node node;
    size_t size = 0;
    for (size_t at = last; at; at = node.parent) {
        node = records->node(records, at);
        size += strlen(node.label) + 1;
    }
    char *path = malloc(size);
    if (!path)
        return false;
    for (size_t at = last; at; at = node.parent) {
        node = records->node(records, at);
        size_t length = strlen(node.label);
        path[--size] = at == last ? '\0' : '/';
        size -= length;
        memcpy(path + size, node.label, length);
    }
    talp_document_text(json, key, path);
    free(path);
    return true;
}

bool talp_cali_put_json_record(talp_document *json, talp_cali_records *records,
                               talp_spacing spacing) {
    talp_document_open_spaced(json, NULL, TALP_SHAPE_MAP, spacing);
    for (size_t column = 0; column < records->count; column++) {
        const char *key = records->columns[column].key;
        const talp_cali_entry *entry = &records->entries[column];
        if (!key)
            continue;
        if (entry->text)
            talp_document_text(json, key, entry->text);
        else if (!entry->node && *entry->number.text)
            talp_document_number(json, key, entry->number.text);
        else if (entry->node && !put_path(json, key, records, entry->node))
            return false;
    }
    talp_document_close(json);
    return true;
}

static bool write_json(FILE *out, talp_cali_records *records) {
    talp_document json = talp_json_document(out);
    talp_document_open_spaced(&json, NULL, TALP_SHAPE_LIST, TALP_SPACING_LINES);
    while (records->next(records))
        if (!talp_cali_put_json_record(&json, records, TALP_SPACING_COMPACT))
            return false;
    talp_document_close_on_own_line(&json);
    return true;
}

/* json-split counts nodes from 0. */
static void put_split_data(talp_document *json, talp_cali_records *records, talp_spacing spacing) {
    talp_document_open_spaced(json, "data", TALP_SHAPE_LIST, TALP_SPACING_INDENTED);
    while (records->next(records)) {
        talp_document_open_spaced(json, NULL, TALP_SHAPE_LIST, spacing);
        for (size_t column = 0; column < records->count; column++) {
            const talp_cali_entry *entry = &records->entries[column];
            if (!records->columns[column].key)
                continue;
            if (entry->text)
                talp_document_text(json, NULL, entry->text);
            else if (entry->node)
                talp_document_integer(json, NULL, (double)(entry->node - 1));
            else
                talp_document_number(json, NULL, entry->number.text);
        }
        talp_document_close(json);
    }
    talp_document_close_on_own_line(json);
}

static void put_split_columns(talp_document *json, const talp_cali_records *records,
                              talp_spacing spacing) {
    const talp_cali_declaration *end = records->columns + records->count;
    talp_document_open_spaced(json, "columns", TALP_SHAPE_LIST, spacing);
    for (const talp_cali_declaration *column = records->columns; column < end; column++)
        if (column->key)
            talp_document_text(json, NULL, column->key);
    talp_document_close(json);

    talp_document_open_spaced(json, "column_metadata", TALP_SHAPE_LIST,
                              spacing == TALP_SPACING_PADDED ? spacing : TALP_SPACING_INDENTED);
    for (const talp_cali_declaration *column = records->columns; column < end; column++) {
        if (!column->key)
            continue;
        talp_document_open_spaced(json, NULL, TALP_SHAPE_OBJECT, spacing);
        talp_document_flag(json, "is_value", !column->has_nodes);
        if (column->alias)
            talp_document_text(json, "attribute.alias", column->alias);
        if (column->unit)
            talp_document_text(json, "attribute.unit", column->unit);
        talp_document_close(json);
    }
    talp_document_close_on_own_line(json);
}

static void put_split_nodes(talp_document *json, talp_cali_records *records, talp_spacing spacing) {
    talp_document_open_spaced(json, "nodes", TALP_SHAPE_LIST, TALP_SPACING_INDENTED);
    for (size_t number = 1; number <= records->node_count; number++) {
        talp_cali_node node = records->node(records, number);
        talp_document_open_spaced(json, NULL, TALP_SHAPE_OBJECT, spacing);
        talp_document_text(json, "label", node.label);
        talp_document_text(json, "column", records->columns[node.column].key);
        if (node.parent)
            talp_document_integer(json, "parent", (double)(node.parent - 1));
        talp_document_close(json);
    }
    talp_document_close_on_own_line(json);
}

bool talp_cali_is_split_key(const char *name) {
    return strcmp(name, "data") == 0 || strcmp(name, "columns") == 0 ||
           strcmp(name, "column_metadata") == 0 || strcmp(name, "nodes") == 0;
}

void talp_cali_write_json_split(FILE *out, talp_cali_records *records, talp_spacing spacing) {
    talp_document json = talp_json_document(out);
    talp_document_open_spaced(&json, NULL, TALP_SHAPE_MAP, TALP_SPACING_INDENTED);
    put_split_data(&json, records, spacing);
    put_split_columns(&json, records, spacing);
    put_split_nodes(&json, records, spacing);
    talp_cali_global global;
    for (size_t index = 0; talp_cali_globals_get(records->globals, index, &global); index++) {
        char prefixed[32];
        if (talp_cali_is_split_key(global.name)) {
            snprintf(prefixed, sizeof prefixed, TALP_CALI_CLASH_PREFIX "%s", global.name);
            global.name = prefixed;
        }
        talp_document_text(&json, global.name, global.value);
    }
    talp_document_close(&json);
}

bool talp_cali_write_records(FILE *out, talp_cali_records *records, talp_cali_format format) {
    if (format == TALP_CALI_JSON)
        return write_json(out, records);
    if (format != TALP_CALI_JSON_SPLIT)
        return talp_cali_write_cali(out, records);
    talp_cali_write_json_split(out, records, TALP_SPACING_PADDED);
    return true;
}
