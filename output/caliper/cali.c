/* A profile as a .cali file: hatchet-region-profile's, and spot's. */
#include <stdlib.h>
#include <string.h>

#include "output/caliper/record.h"
#include "output/caliper/stream.h"

/* Returns the id of each node, to free; NULL without memory. */
static talp_cali_id *put_nodes(talp_cali_stream *stream, const talp_cali_outline *outline) {
    talp_cali_kinds kinds = {0};
    talp_cali_id *ids = calloc(outline->count, sizeof *ids);
    for (size_t at = 1; ids && at < outline->count; at++) {
        const talp_cali_node *node = &outline->nodes[at];
        ids[at] = talp_cali_stream_node(stream, talp_cali_stream_kind(stream, &kinds, node->kind),
                                        node->label, ids[node->parent]);
    }
    free(kinds.items);
    return ids;
}

static talp_cali_id declare_column(talp_cali_stream *stream, const talp_cali_column *column) {
    bool whole = talp_cali_column_is_whole(column);
    return talp_cali_stream_attribute(
        stream, (talp_cali_declaration){.name = column->attribute,
                                        .type = whole ? TALP_CALI_UINT_NODE : TALP_CALI_DOUBLE_NODE,
                                        .properties = TALP_CALI_AS_METRIC,
                                        .alias = column->heading,
                                        .unit = talp_cali_metrics[column->metric].unit});
}

/* `label` is a node that every record refers to, or 0. */
static void put_records(talp_cali_stream *stream, const talp_cali_report *report,
                        const char *order_name, talp_cali_id label) {
    talp_cali_id attributes[TALP_CALI_MAX_COLUMNS];
    for (size_t column = 0; column < report->columns.count; column++)
        attributes[column] = declare_column(stream, report->columns.items[column]);
    talp_cali_id order = talp_cali_stream_attribute(
        stream, (talp_cali_declaration){.name = order_name,
                                        .type = TALP_CALI_UINT_NODE,
                                        .properties = TALP_CALI_AS_METRIC,
                                        .alias = TALP_CALI_ORDER_HEADING});
    talp_cali_id rank = report->ranks ? talp_cali_stream_rank(stream) : 0;
    talp_cali_id *nodes = put_nodes(stream, report->outline);
    stream->failed |= !nodes;

    for (talp_cali_record record = {0}; nodes && talp_cali_record_next(report, &record);) {
        talp_number cells[TALP_CALI_MAX_COLUMNS];
        talp_cali_entry entries[TALP_CALI_MAX_COLUMNS + 2];
        size_t count = 0;
        talp_number rank_text = talp_format_integer(record.rank);
        talp_number order_text = talp_format_integer((double)record.node);
        if (rank)
            entries[count++] = (talp_cali_entry){rank, rank_text.text};
        for (size_t column = 0; column < report->columns.count; column++) {
            cells[column] = talp_cali_record_cell(report, &record, column);
            if (*cells[column].text)
                entries[count++] = (talp_cali_entry){attributes[column], cells[column].text};
        }
        entries[count++] = (talp_cali_entry){order, order_text.text};
        talp_cali_stream_record(stream, nodes[record.node], label, entries, count);
    }
    free(nodes);
}

bool talp_cali_write_cali(FILE *out, const talp_cali_report *report) {
    talp_cali_stream stream;
    talp_cali_stream_begin(&stream, out);
    put_records(&stream, report, "min#aggregate.slot", 0);
    return talp_cali_stream_end(&stream, report->globals);
}

static const char spot_order[] = "min#min#aggregate.slot";
static const char spot_channel[] = "regionprofile";

static void add_spot_globals(talp_cali_globals *globals, const talp_cali_columns *columns) {
    enum { LONGEST_ATTRIBUTE = 64 };
    char metrics[(TALP_CALI_MAX_COLUMNS + 1) * LONGEST_ATTRIBUTE];
    char *end = metrics;
    for (size_t column = 0; column < columns->count; column++)
        end = stpcpy(stpcpy(end, columns->items[column]->attribute), ",");
    memcpy(end, spot_order, sizeof spot_order);
    talp_cali_globals_add(globals, (talp_cali_global){"spot.metrics", metrics, "string"});
    talp_cali_globals_add(globals, (talp_cali_global){"spot.timeseries.metrics", "", "string"});
    talp_cali_globals_add(globals, (talp_cali_global){"spot.format.version", "2", "int"});
    talp_cali_globals_add(globals, (talp_cali_global){"spot.channels", spot_channel, "string"});
}

bool talp_cali_write_spot(FILE *out, const talp_cali_report *report) {
    talp_cali_globals globals = {0};
    add_spot_globals(&globals, &report->columns);
    talp_cali_globals_add_all(&globals, report->globals->store);

    talp_cali_stream stream;
    talp_cali_stream_begin(&stream, out);
    talp_cali_id channel = talp_cali_stream_attribute(
        &stream, (talp_cali_declaration){.name = "spot.channel",
                                         .type = TALP_CALI_STRING_NODE,
                                         .properties = TALP_CALI_AS_LABEL});
    put_records(&stream, report, spot_order,
                talp_cali_stream_node(&stream, channel, spot_channel, 0));
    bool whole = talp_cali_stream_end(&stream, &globals) && !globals.failed;
    talp_cali_globals_free(&globals);
    return whole;
}
