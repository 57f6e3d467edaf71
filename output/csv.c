#include "output/escape.h"
#include "output/listing.h"
#include "output/nodes.h"
#include "output/number.h"
#include "output/writers.h"

typedef struct {
    FILE *out;
    const char *newline;
    bool in_row;
    bool with_replay;
} sheet;

static void start_cell(sheet *csv) {
    if (csv->in_row)
        fputc(',', csv->out);
    csv->in_row = true;
}

static void put_plain(sheet *csv, const char *text) {
    start_cell(csv);
    fputs(text, csv->out);
}

static void put_text(sheet *csv, const char *text) {
    start_cell(csv);
    talp_put_csv(csv->out, text);
}

static void put_integer(sheet *csv, double value) {
    put_plain(csv, talp_format_integer(value).text);
}

static void end_row(sheet *csv) {
    fputs(csv->newline, csv->out);
    csv->in_row = false;
}

/* The header of a field's column, or NULL if the table's CSV has none. */
static const char *column_of(talp_table_id table, talp_field_id field) {
    if (!talp_table_has(table, field) || talp_field_is_of_gpu(field) ||
        (table == TALP_T_REGIONS && !talp_fields[field].label))
        return NULL;
    return table == TALP_T_PROCESS_REGIONS ? talp_fields[field].column : talp_fields[field].key;
}

static void put_key_headers(sheet *csv, talp_table_id table) {
    if (table == TALP_T_PROCESS_REGIONS) {
        put_plain(csv, "Region,Rank,PID,NodeId,Hostname,CpuSet");
        return;
    }
    if (table == TALP_T_TREE)
        put_plain(csv, "id");
    if (talp_tables[table].number)
        put_plain(csv, talp_tables[table].number);
    for (int text = 0; text < talp_table_text_count(table); text++)
        put_plain(csv, talp_tables[table].texts[text]);
}

/* After the frozen columns: the headers, or a row's values. */
static void put_replay_columns(sheet *csv, const talp_row *row) {
    for (talp_field_id field = 0; csv->with_replay && field < TALP_FIELD_COUNT; field++)
        if (talp_fields[field].from_trace)
            put_plain(csv, row ? talp_format_field(field, row->value[field]).text
                               : talp_fields[field].key);
}

static void write_header(sheet csv, talp_table_id table) {
    if (table == TALP_T_PROCESSES) {
        put_plain(&csv, "NodeId,ProcessId,ProcessUsefulTime,ProcessMPITime,NodeAvgUsefulTime,"
                        "NodeAvgMPITime,NodeMaxUsefulTime,NodeMaxMPITime");
    } else {
        put_key_headers(&csv, table);
        for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
            if (column_of(table, field))
                put_plain(&csv, column_of(table, field));
    }
    put_replay_columns(&csv, NULL);
    end_row(&csv);
}

void talp_write_csv_header(FILE *out, talp_table_id table, const char *newline) {
    write_header((sheet){.out = out, .newline = newline}, table);
}

static void put_times(sheet *csv, talp_node_times times) {
    put_integer(csv, times.useful);
    put_integer(csv, times.mpi);
}

static void put_node(void *context, const talp_node *node) {
    sheet *csv = context;
    for (size_t at = 0; at < node->count; at++) {
        put_integer(csv, node->id);
        put_integer(csv, node->processes[at].pid);
        put_times(csv, node->processes[at].times);
        put_times(csv, node->average);
        put_times(csv, node->maximum);
        end_row(csv);
    }
}

static void put_process_keys(sheet *csv, const talp_profile *profile, const talp_row *row) {
    talp_row process;
    talp_profile_lookup(profile, TALP_T_PROCESSES, row->number, "", &process);
    put_text(csv, row->texts[0]);
    put_integer(csv, (double)row->number);
    put_integer(csv, process.value[TALP_F_PID]);
    put_integer(csv, process.value[TALP_F_NODE_ID]);
    put_text(csv, process.texts[0]);
    put_text(csv, process.texts[1]);
}

static void put_keys(sheet *csv, const talp_listing *rows) {
    if (rows->table == TALP_T_PROCESS_REGIONS) {
        put_process_keys(csv, rows->report->profile, &rows->row);
        return;
    }
    if (rows->table == TALP_T_TREE)
        put_integer(csv, (double)rows->position);
    if (talp_tables[rows->table].number)
        put_integer(csv, (double)rows->row.number);
    for (int text = 0; text < talp_table_text_count(rows->table); text++)
        put_text(csv, rows->row.texts[text]);
}

static bool write_rows(sheet csv, const talp_report *report, talp_table_id table) {
    if (table == TALP_T_PROCESSES)
        return talp_nodes_visit(report->profile, put_node, &csv);
    talp_listing rows;
    talp_listing_open(&rows, report, table);
    while (talp_listing_next(&rows)) {
        put_keys(&csv, &rows);
        for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
            if (column_of(table, field))
                put_plain(&csv, talp_format_field(field, rows.row.value[field]).text);
        put_replay_columns(&csv, &rows.row);
        end_row(&csv);
    }
    return talp_listing_close(&rows);
}

bool talp_write_csv_rows(FILE *out, const talp_report *report, talp_table_id table,
                         const char *newline) {
    return write_rows((sheet){.out = out, .newline = newline}, report, table);
}

bool talp_write_csv_regions(FILE *out, const talp_report *report, bool header, bool with_replay) {
    sheet csv = {.out = out, .newline = "\n", .with_replay = with_replay};
    if (header)
        write_header(csv, TALP_T_REGIONS);
    return write_rows(csv, report, TALP_T_REGIONS);
}
