#include "output/document.h"

#include "output/listing.h"
#include "output/nodes.h"
#include "output/number.h"

static talp_place member(const char *key) {
    return (talp_place){.key = key};
}

static talp_place item(const char *key, const char *name) {
    return (talp_place){.key = key, .name = name, .is_item = true};
}

static void put_text(talp_document *document, const char *key, const char *text) {
    document->syntax->text(document, member(key), text);
}

static void put_integer(talp_document *document, const char *key, double value) {
    document->syntax->number(document, member(key), talp_format_integer(value).text);
}

static void put_field(talp_document *document, talp_field_id field, double value) {
    document->syntax->number(document, member(talp_fields[field].key),
                             talp_format_field(field, value).text);
}

static void put_fields(talp_document *document, talp_table_id table, const talp_row *row) {
    for (int column = 0; column < document->fields[table].count; column++) {
        talp_field_id field = document->fields[table].field[column];
        if ((document->with_gpu || !talp_field_is_of_gpu(field)) &&
            !(talp_fields[field].from_trace && isnan(row->value[field])))
            put_field(document, field, row->value[field]);
    }
}

static void put_texts(talp_document *document, talp_table_id table, const talp_row *row) {
    for (int text = 0; text < talp_table_text_count(table); text++)
        put_text(document, talp_tables[table].texts[text], row->texts[text]);
}

static void open_object(talp_document *document, talp_place place) {
    document->syntax->open(document, place, TALP_SHAPE_OBJECT);
}

static void close_object(talp_document *document, talp_place place) {
    document->syntax->close(document, place, TALP_SHAPE_OBJECT);
}

static void put_front(talp_document *document, const talp_report *report, const talp_row *run) {
    put_text(document, "dlbVersion", TALP_DLB_LAYOUT);
    put_text(document, "timestamp", report->timestamp ? report->timestamp : "");
    if (report->run_tag)
        put_text(document, "runTag", report->run_tag);

    open_object(document, member("resources"));
    put_field(document, TALP_F_CPUS, run->value[TALP_F_CPUS]);
    put_field(document, TALP_F_NODES, run->value[TALP_F_NODES]);
    put_field(document, TALP_F_RANKS, run->value[TALP_F_RANKS]);
    if (document->with_gpu)
        put_field(document, TALP_F_GPUS, run->value[TALP_F_GPUS]);
    close_object(document, member("resources"));

    if (report->hostname) {
        open_object(document, member("processInfo"));
        put_text(document, "hostname", report->hostname);
        put_field(document, TALP_F_PID, (double)report->pid);
        close_object(document, member("processInfo"));
    }
}

/* Each of these writes the items of one table. */
typedef void items_writer(talp_document *document, talp_listing *rows);

static void put_regions(talp_document *document, talp_listing *rows) {
    while (talp_listing_next(rows)) {
        talp_place region = item(talp_tables[rows->table].name, rows->row.texts[0]);
        open_object(document, region);
        put_fields(document, rows->table, &rows->row);
        close_object(document, region);
    }
}

static void put_process(talp_document *document, const talp_listing *rows) {
    talp_row process;
    talp_profile_lookup(rows->report->profile, TALP_T_PROCESSES, rows->row.number, "", &process);
    open_object(document, item("process", NULL));
    put_integer(document, talp_tables[rows->table].number, (double)rows->row.number);
    put_fields(document, TALP_T_PROCESSES, &process);
    /* DLB's two. The rest would repeat in every region, and stand once in `processes`. */
    for (int text = 0; text < 2; text++)
        put_text(document, talp_tables[TALP_T_PROCESSES].texts[text], process.texts[text]);
    put_fields(document, rows->table, &rows->row);
    close_object(document, item("process", NULL));
}

static void put_processes(talp_document *document, talp_listing *rows) {
    for (bool more = talp_listing_next(rows); more;) {
        talp_place region = item(talp_tables[rows->table].name, rows->row.texts[0]);
        document->syntax->open(document, region, TALP_SHAPE_LIST);
        /* A profile keeps each text once. */
        for (; more && rows->row.texts[0] == region.name; more = talp_listing_next(rows))
            put_process(document, rows);
        document->syntax->close(document, region, TALP_SHAPE_LIST);
    }
}

static void put_reasons(talp_document *document, talp_listing *rows) {
    while (talp_listing_next(rows))
        document->syntax->text(document, item(talp_tables[rows->table].name, rows->row.texts[0]),
                               rows->row.texts[1]);
}

static void put_rows(talp_document *document, talp_listing *rows) {
    const talp_table *table = &talp_tables[rows->table];
    while (talp_listing_next(rows)) {
        open_object(document, item(table->name, NULL));
        if (rows->table == TALP_T_TREE)
            put_integer(document, "id", (double)rows->position);
        if (table->number)
            put_integer(document, table->number, (double)rows->row.number);
        put_texts(document, rows->table, &rows->row);
        put_fields(document, rows->table, &rows->row);
        close_object(document, item(table->name, NULL));
    }
}

static bool put_table(talp_document *document, const talp_report *report, talp_table_id table,
                      talp_shape shape, items_writer *put_items) {
    talp_listing rows;
    talp_listing_open(&rows, report, table);
    document->syntax->open(document, member(talp_tables[table].name), shape);
    put_items(document, &rows);
    document->syntax->close(document, member(talp_tables[table].name), shape);
    return talp_listing_close(&rows);
}

static void put_times(talp_document *document, talp_place place, const double *id,
                      talp_node_times times) {
    open_object(document, place);
    if (id)
        put_integer(document, "id", *id);
    put_field(document, TALP_F_USEFUL, times.useful);
    put_field(document, TALP_F_MPI, times.mpi);
    close_object(document, place);
}

static void put_node(void *context, const talp_node *node) {
    talp_document *document = context;
    open_object(document, item("node", NULL));
    put_text(document, "id", talp_format_integer(node->id).text);
    document->syntax->open(document, member("process"), TALP_SHAPE_LIST);
    for (size_t at = 0; at < node->count; at++)
        put_times(document, item("process", NULL), &node->processes[at].pid,
                  node->processes[at].times);
    document->syntax->close(document, member("process"), TALP_SHAPE_LIST);
    put_times(document, member("nodeAvg"), NULL, node->average);
    put_times(document, member("nodeMax"), NULL, node->maximum);
    close_object(document, item("node", NULL));
}

static bool put_records(talp_document *document, const talp_report *report) {
    bool whole = true;
    if (talp_report_has_records(report, TALP_T_REGIONS))
        whole &= put_table(document, report, TALP_T_REGIONS, TALP_SHAPE_MAP, put_regions);
    if (talp_report_has_records(report, TALP_T_PROCESSES)) {
        document->syntax->open(document, member("node"), TALP_SHAPE_LIST);
        whole &= talp_nodes_visit(report->profile, put_node, document);
        document->syntax->close(document, member("node"), TALP_SHAPE_LIST);
    }
    if (talp_report_has_records(report, TALP_T_PROCESS_REGIONS))
        whole &= put_table(document, report, TALP_T_PROCESS_REGIONS, TALP_SHAPE_MAP, put_processes);
    return whole;
}

static bool put_our_keys(talp_document *document, const talp_report *report, const talp_row *run) {
    put_text(document, "generator", "talp " TALP_VERSION_STRING);
    put_integer(document, "formatVersion", TALP_FORMAT_VERSION);
    bool whole = put_table(document, report, TALP_T_UNMEASURED, TALP_SHAPE_MAP, put_reasons);

    open_object(document, member(talp_tables[TALP_T_RUN].name));
    put_texts(document, TALP_T_RUN, run);
    put_fields(document, TALP_T_RUN, run);
    close_object(document, member(talp_tables[TALP_T_RUN].name));

    const talp_table_set written = TALP_TABLE_BIT(TALP_T_RUN) | TALP_TABLE_BIT(TALP_T_UNMEASURED) |
                                   TALP_TABLE_BIT(TALP_T_REGIONS) |
                                   TALP_TABLE_BIT(TALP_T_PROCESS_REGIONS);
    for (talp_table_id table = 0; table < TALP_TABLE_COUNT; table++)
        if (!(written & TALP_TABLE_BIT(table)) &&
            (!talp_tables[table].from_trace || talp_profile_count(report->profile, table)))
            whole &= put_table(document, report, table, TALP_SHAPE_LIST, put_rows);
    return whole;
}

bool talp_document_write(const talp_syntax *syntax, FILE *out, const talp_report *report) {
    talp_document document = {.syntax = syntax, .out = out, .empty = true};
    for (talp_table_id table = 0; table < TALP_TABLE_COUNT; table++)
        document.fields[table] = talp_table_fields(table);
    talp_row run;
    talp_report_run(report, &run);
    /* DLB writes zeros for a run without a GPU. */
    document.with_gpu = run.value[TALP_F_GPUS] > 0 || !isnan(run.value[TALP_F_GPU_DROPPED]) ||
                        talp_profile_unmeasured(report->profile, TALP_SOURCE_GPU);
    open_object(&document, item("root", NULL));
    put_front(&document, report, &run);
    bool whole = put_records(&document, report) && put_our_keys(&document, report, &run);
    if (report->append)
        report->append(&document, report->append_context);
    close_object(&document, item("root", NULL));
    return whole;
}
