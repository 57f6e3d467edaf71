/* The formats json and json-split. */
#include <stdlib.h>
#include <string.h>

#include "output/caliper/record.h"
#include "output/escape.h"

bool talp_cali_put_json_path(FILE *out, const talp_cali_node *nodes, size_t node) {
    size_t size = 0;
    for (size_t at = node; at; at = nodes[at].parent)
        size += strlen(nodes[at].label) + 1;
    char *path = malloc(size + 1);
    if (!path)
        return false;
    for (size_t at = node; at; at = nodes[at].parent) {
        size_t length = strlen(nodes[at].label);
        path[--size] = at == node ? '\0' : '/';
        size -= length;
        memcpy(path + size, nodes[at].label, length);
    }
    talp_put_json(out, path);
    free(path);
    return true;
}

bool talp_cali_write_json(FILE *out, const talp_cali_report *report) {
    const char *separator = "";
    fputc('[', out);
    for (talp_cali_record record = {0}; talp_cali_record_next(report, &record); separator = ",") {
        fprintf(out, "%s\n{", separator);
        if (record.node) {
            fputs("\"path\":", out);
            if (!talp_cali_put_json_path(out, report->outline->nodes, record.node))
                return false;
            fputc(',', out);
        }
        fprintf(out, "\"" TALP_CALI_ORDER_HEADING "\":%zu", record.node);
        if (report->ranks)
            fprintf(out, ",\"" TALP_CALI_RANK "\":%d", record.rank);
        for (size_t column = 0; column < report->columns.count; column++) {
            talp_number cell = talp_cali_record_cell(report, &record, column);
            if (*cell.text)
                fprintf(out, ",\"%s\":%s", report->columns.items[column]->heading, cell.text);
        }
        fputc('}', out);
    }
    fputs("\n]\n", out);
    return true;
}

static void put_row(FILE *out, const talp_cali_report *report, const talp_cali_record *record) {
    fprintf(out, "\n    [ %zu, ", record->node);
    if (report->ranks)
        fprintf(out, "%d, ", record->rank);
    for (size_t column = 0; column < report->columns.count; column++) {
        talp_number cell = talp_cali_record_cell(report, record, column);
        fprintf(out, "%s, ", *cell.text ? cell.text : "null");
    }
    if (record->node)
        fprintf(out, "%zu ]", record->node - 1);
    else
        fputs("null ]", out);
}

/* Hatchet takes the order of node k from row k, so each node's first record comes first. */
static void put_rows(FILE *out, const talp_cali_report *report) {
    const char *separator = "";
    for (int pass = 0; pass < 2; pass++) {
        size_t previous = SIZE_MAX;
        for (talp_cali_record record = {0}; talp_cali_record_next(report, &record);) {
            bool leads = record.node != previous;
            previous = record.node;
            if (leads != (pass == 0))
                continue;
            fputs(separator, out);
            put_row(out, report, &record);
            separator = ",";
        }
    }
}

static void put_columns(FILE *out, const talp_cali_report *report) {
    const talp_cali_columns *columns = &report->columns;
    fputs("  \"columns\": [ \"" TALP_CALI_ORDER_HEADING "\", ", out);
    if (report->ranks)
        fputs("\"" TALP_CALI_RANK "\", ", out);
    for (size_t column = 0; column < columns->count; column++)
        fprintf(out, "\"%s\", ", columns->items[column]->heading);
    fputs("\"path\" ],\n", out);

    fputs("  \"column_metadata\": [ { \"is_value\": true, \"attribute.alias\": "
          "\"" TALP_CALI_ORDER_HEADING "\" }, ",
          out);
    if (report->ranks)
        fputs("{ \"is_value\": true }, ", out);
    for (size_t column = 0; column < columns->count; column++)
        fprintf(out,
                "{ \"is_value\": true, \"attribute.alias\": \"%s\", \"attribute.unit\": \"%s\" }, ",
                columns->items[column]->heading,
                talp_cali_metrics[columns->items[column]->metric].unit);
    fputs("{ \"is_value\": false } ],\n", out);
}

void talp_cali_put_split_node(FILE *out, const talp_cali_node *nodes, size_t node,
                              const char *column) {
    fprintf(out, "%s\n    { \"label\": ", node > 1 ? "," : "");
    talp_put_json(out, nodes[node].label);
    fprintf(out, ", \"column\": \"%s\"", column);
    if (nodes[node].parent)
        fprintf(out, ", \"parent\": %zu", nodes[node].parent - 1);
    fputs(" }", out);
}

static bool is_key_of_the_format(const char *name) {
    return strcmp(name, "data") == 0 || strcmp(name, "columns") == 0 ||
           strcmp(name, "column_metadata") == 0 || strcmp(name, "nodes") == 0;
}

void talp_cali_put_split_end(FILE *out, const talp_cali_globals *globals) {
    fputs("\n  ]", out);
    talp_cali_global global;
    for (size_t index = 0; talp_cali_globals_get(globals, index, &global); index++) {
        fputs(",\n  ", out);
        if (is_key_of_the_format(global.name))
            fprintf(out, "\"" TALP_CALI_CLASH_PREFIX "%s\"", global.name);
        else
            talp_put_json(out, global.name);
        fputs(": ", out);
        talp_put_json(out, global.value);
    }
    fputs("\n}\n", out);
}

bool talp_cali_write_json_split(FILE *out, const talp_cali_report *report) {
    fputs("{\n  \"data\": [", out);
    put_rows(out, report);
    fputs("\n  ],\n", out);
    put_columns(out, report);
    fputs("  \"nodes\": [", out);
    for (size_t node = 1; node < report->outline->count; node++)
        talp_cali_put_split_node(out, report->outline->nodes, node, "path");
    talp_cali_put_split_end(out, report->globals);
    return true;
}
