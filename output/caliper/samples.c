#include "output/caliper/samples.h"

#include <stdlib.h>

#include "output/caliper/sample_layout.h"
#include "output/caliper/stream.h"
#include "output/caliper/writers.h"
#include "output/escape.h"
#include "output/number.h"

const char *const talp_cali_sample_columns[TALP_SAMPLE_COLUMN_COUNT] = {
    [TALP_SAMPLE_PATH] = "path",
    [TALP_SAMPLE_CALL_PATH] = "source.function#callpath.address",
    [TALP_SAMPLE_FUNCTION] = "source.function#cali.sampler.pc",
    [TALP_SAMPLE_MODULE] = "module#cali.sampler.pc",
    [TALP_SAMPLE_LINE] = "sourceloc#cali.sampler.pc",
};

static bool put_json(FILE *out, const talp_sample_layout *file) {
    const char *separator = "";
    fputc('[', out);
    for (talp_sample_record each = {0}; talp_sample_next(file, &each); separator = ",") {
        fprintf(out, "%s\n{\"count\":%s,\"time\":%s", separator,
                talp_format_integer(each.count).text, talp_format_real(each.seconds).text);
        if (file->samples->ranks)
            fprintf(out, ",\"" TALP_CALI_RANK "\":%s", talp_format_integer(each.rank).text);
        for (int column = 0; column < TALP_SAMPLE_COLUMN_COUNT; column++) {
            size_t node = talp_sample_node_of(file, each.ids[column]);
            if (!node)
                continue;
            fprintf(out, ",\"%s\":", talp_cali_sample_columns[column]);
            if (!talp_cali_put_json_path(out, file->nodes, node))
                return false;
        }
        fputc('}', out);
    }
    fputs("\n]\n", out);
    return true;
}

/* How json-split shows the columns, which is bent to what Hatchet can load. */
typedef struct {
    const char *names[TALP_SAMPLE_COLUMN_COUNT]; /* NULL for one that is left out */
    size_t no_region; /* if not 0, one more node, which stands for an empty path */
} split_form;

static split_form form_of(const talp_sample_layout *file) {
    split_form form = {0};
    bool has_regions = false;
    for (size_t node = 1; node < file->count; node++)
        has_regions |= file->columns[node] == TALP_SAMPLE_PATH;
    for (int column = 0; column < TALP_SAMPLE_COLUMN_COUNT; column++)
        form.names[column] =
            talp_sample_shows(file, column) ? talp_cali_sample_columns[column] : NULL;
    /* Hatchet fails on both trees together with lines that it knows by name. */
    bool has_all = form.names[TALP_SAMPLE_CALL_PATH] && form.names[TALP_SAMPLE_LINE];
    if (has_all && has_regions)
        form.names[TALP_SAMPLE_LINE] = "Source";
    else if (has_all)
        form.names[TALP_SAMPLE_PATH] = NULL;
    else if (!has_regions) /* and on a column of nothing but nulls */
        form.no_region = file->count;
    return form;
}

static void put_rows(FILE *out, const talp_sample_layout *file, const split_form *form) {
    const char *separator = "";
    for (talp_sample_record each = {0}; talp_sample_next(file, &each); separator = ",") {
        fprintf(out, "%s\n    [ %s, %s", separator, talp_format_integer(each.count).text,
                talp_format_real(each.seconds).text);
        if (file->samples->ranks)
            fprintf(out, ", %s", talp_format_integer(each.rank).text);
        for (int column = 0; column < TALP_SAMPLE_COLUMN_COUNT; column++) {
            size_t node = talp_sample_node_of(file, each.ids[column]);
            node = !node && column == TALP_SAMPLE_PATH ? form->no_region : node;
            if (form->names[column])
                fprintf(out, ", %s", node ? talp_format_integer((double)node - 1).text : "null");
        }
        fputs(" ]", out);
    }
}

static void put_columns(FILE *out, const split_form *form, bool with_ranks) {
    fprintf(out, "  \"columns\": [ \"count\", \"time\"%s",
            with_ranks ? ", \"" TALP_CALI_RANK "\"" : "");
    for (int column = 0; column < TALP_SAMPLE_COLUMN_COUNT; column++)
        if (form->names[column])
            fprintf(out, ", \"%s\"", form->names[column]);
    fprintf(out,
            " ],\n  \"column_metadata\": [ { \"is_value\": true }, { \"is_value\": true, "
            "\"attribute.alias\": \"time\", \"attribute.unit\": \"sec\" }%s",
            with_ranks ? ", { \"is_value\": true }" : "");
    for (int column = 0; column < TALP_SAMPLE_COLUMN_COUNT; column++)
        if (form->names[column])
            fputs(", { \"is_value\": false }", out);
    fputs(" ],\n", out);
}

static bool put_json_split(FILE *out, const talp_sample_layout *file) {
    split_form form = form_of(file);
    fputs("{\n  \"data\": [", out);
    put_rows(out, file, &form);
    fputs("\n  ],\n", out);
    put_columns(out, &form, file->samples->ranks);
    fputs("  \"nodes\": [", out);
    for (size_t node = 1; node < file->count; node++)
        talp_cali_put_split_node(out, file->nodes, node, form.names[file->columns[node]]);
    if (form.no_region)
        fprintf(out, "%s\n    { \"label\": \"[no region]\", \"column\": \"path\" }",
                file->count > 1 ? "," : "");
    talp_cali_put_split_end(out, file->samples->globals);
    return true;
}

static bool put_cali(FILE *out, const talp_sample_layout *file) {
    talp_cali_stream stream;
    talp_cali_stream_begin(&stream, out);
    talp_cali_id count = talp_cali_stream_attribute(
        &stream, (talp_cali_declaration){.name = "count",
                                         .type = TALP_CALI_UINT_NODE,
                                         .properties = TALP_CALI_AS_METRIC});
    talp_cali_id time = talp_cali_stream_attribute(
        &stream, (talp_cali_declaration){.name = "scount",
                                         .type = TALP_CALI_DOUBLE_NODE,
                                         .properties = TALP_CALI_AS_METRIC,
                                         .alias = "time",
                                         .unit = "sec"});
    talp_cali_id rank = file->samples->ranks ? talp_cali_stream_rank(&stream) : 0;
    talp_cali_id attributes[TALP_SAMPLE_COLUMN_COUNT] = {0};
    for (int column = TALP_SAMPLE_CALL_PATH; column < TALP_SAMPLE_COLUMN_COUNT; column++)
        if (talp_sample_shows(file, column))
            attributes[column] = talp_cali_stream_attribute(
                &stream, (talp_cali_declaration){.name = talp_cali_sample_columns[column],
                                                 .type = TALP_CALI_STRING_NODE,
                                                 .properties = column == TALP_SAMPLE_CALL_PATH
                                                                   ? TALP_CALI_AS_LABEL
                                                                   : TALP_CALI_AS_VALUE});
    talp_cali_kinds kinds = {0};
    talp_cali_id *ids = calloc(file->count, sizeof *ids);
    stream.failed |= !ids;
    for (size_t at = 1; ids && at < file->count; at++) {
        const talp_cali_node *node = &file->nodes[at];
        talp_cali_sample_column column = file->columns[at];
        if (column <= TALP_SAMPLE_CALL_PATH)
            ids[at] = talp_cali_stream_node(
                &stream,
                column ? attributes[column] : talp_cali_stream_kind(&stream, &kinds, node->kind),
                node->label, ids[node->parent]);
    }
    for (talp_sample_record each = {0}; ids && talp_sample_next(file, &each);) {
        talp_number cells[] = {talp_format_integer(each.count), talp_format_real(each.seconds),
                               talp_format_integer(each.rank)};
        talp_cali_entry entries[3 + TALP_SAMPLE_COLUMN_COUNT] = {
            {count, cells[0].text}, {time, cells[1].text}, {rank, cells[2].text}};
        size_t size = rank ? 3 : 2;
        for (int column = TALP_SAMPLE_FUNCTION; column < TALP_SAMPLE_COLUMN_COUNT; column++) {
            const char *label = file->nodes[talp_sample_node_of(file, each.ids[column])].label;
            if (label)
                entries[size++] = (talp_cali_entry){attributes[column], label};
        }
        talp_cali_stream_record(&stream, ids[talp_sample_node_of(file, each.ids[TALP_SAMPLE_PATH])],
                                ids[talp_sample_node_of(file, each.ids[TALP_SAMPLE_CALL_PATH])],
                                entries, size);
    }
    free(ids);
    free(kinds.items);
    return talp_cali_stream_end(&stream, file->samples->globals);
}

bool talp_cali_write_samples_json(FILE *out, const talp_cali_samples *samples) {
    return talp_sample_write_with(put_json, out, samples);
}

bool talp_cali_write_samples_json_split(FILE *out, const talp_cali_samples *samples) {
    return talp_sample_write_with(put_json_split, out, samples);
}

bool talp_cali_write_samples_cali(FILE *out, const talp_cali_samples *samples) {
    return talp_sample_write_with(put_cali, out, samples);
}
