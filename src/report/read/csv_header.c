#include "src/report/read/csv_header.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TITLE_LINES = 100, LONGEST_HEADER = 1 << 20 };

static int column_of(const talp_csv_row *row, const char *name) {
    for (size_t at = 0; name && at < row->count; at++)
        if (strcasecmp(row->cells[at], name) == 0)
            return (int)at;
    return TALP_CSV_ABSENT;
}

static void find_columns(const talp_csv_row *row, talp_table_id table, talp_csv_layout *layout) {
    *layout = (talp_csv_layout){.table = table,
                                .width = row->count,
                                .number = column_of(row, talp_tables[table].number),
                                .id = table == TALP_T_TREE ? column_of(row, "id") : TALP_CSV_ABSENT,
                                .node_average = column_of(row, "NodeAvgUsefulTime"),
                                .by_dlb = column_of(row, "gpuRuntimeTime") != TALP_CSV_ABSENT};
    while (layout->width && !*row->cells[layout->width - 1])
        layout->width--;
    for (int text = 0; text < TALP_MAX_TEXTS; text++)
        layout->texts[text] = column_of(row, talp_tables[table].texts[text]);
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++) {
        const talp_field *about = &talp_fields[field];
        int *column = &layout->fields[field];
        *column = talp_table_has(table, field) ? column_of(row, about->key) : TALP_CSV_ABSENT;
        /* Up to DLB 3.7, process records have headings of their own. */
        if (*column == TALP_CSV_ABSENT && table == TALP_T_PROCESS_REGIONS && *about->column)
            *column = column_of(row, about->column);
    }
    for (int at = 0; at < TALP_DLB_KEY_COUNT; at++)
        layout->dlb_keys[at] = column_of(row, talp_dlb_keys[at].key);

    int *fields = layout->fields;
    if (table == TALP_T_PROCESS_REGIONS) {
        layout->texts[0] = column_of(row, "Region");
        layout->texts[1] = column_of(row, "Hostname");
        layout->texts[2] = column_of(row, "CpuSet");
        fields[TALP_F_PID] = column_of(row, "PID");
        fields[TALP_F_NODE_ID] = column_of(row, "NodeId");
    } else if (table == TALP_T_PROCESSES) {
        fields[TALP_F_PID] = column_of(row, "ProcessId");
        fields[TALP_F_USEFUL] = column_of(row, "ProcessUsefulTime");
        fields[TALP_F_MPI] = column_of(row, "ProcessMPITime");
    }
}

/* How many key columns show that this is the layout's table; 0 if it cannot be. */
static int evidence_for(const talp_csv_layout *layout) {
    const talp_table *table = &talp_tables[layout->table];
    const int *fields = layout->fields;
    if (layout->table == TALP_T_PROCESSES)
        return fields[TALP_F_PID] >= 0 && fields[TALP_F_NODE_ID] >= 0 && layout->node_average >= 0;
    bool timed = layout->table == TALP_T_REGIONS || layout->table == TALP_T_PROCESS_REGIONS;
    if ((timed && (fields[TALP_F_CPUS] < 0 || fields[TALP_F_ELAPSED] < 0)) ||
        (table->number && layout->number < 0) || (layout->table == TALP_T_TREE && layout->id < 0))
        return 0;
    int text_count = talp_table_text_count(layout->table);
    for (int text = 0; text < text_count; text++)
        if (layout->texts[text] < 0)
            return 0;
    int keys = text_count + (table->number != NULL);
    /* The keys of a replay's tables are too few and too common to tell. */
    for (talp_field_id field = 0; table->from_trace && field < TALP_FIELD_COUNT; field++)
        if (talp_table_has(layout->table, field) && fields[field] < 0)
            return 0;
    return keys + timed + table->from_trace;
}

/* Some tables have the same keys, and differ only in their fields. */
static int absent_fields(const talp_csv_layout *layout) {
    int count = 0;
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
        count += talp_table_has(layout->table, field) && layout->fields[field] < 0;
    return count;
}

bool talp_csv_layout_of(const talp_csv_row *row, talp_csv_layout *layout) {
    int best = 0;
    for (talp_table_id table = 0; table < TALP_TABLE_COUNT; table++) {
        talp_csv_layout candidate;
        find_columns(row, table, &candidate);
        int evidence = evidence_for(&candidate);
        if (evidence > best ||
            (evidence && evidence == best && !absent_fields(&candidate) && absent_fields(layout))) {
            best = evidence;
            *layout = candidate;
        }
    }
    return best > 0;
}

static bool stop_at_header(const talp_csv_row *row, void *found) {
    talp_csv_layout layout;
    *(bool *)found = talp_csv_layout_of(row, &layout);
    return false;
}

static bool is_header(const char *text, size_t size, char delimiter) {
    talp_problem ignored;
    char *line = talp_allocated(strndup(text, size));
    talp_input input = {.path = "", .text = line, .size = size, .problem = &ignored};
    bool found = false;
    talp_csv_each_row(&input, 0, 1, delimiter, stop_at_header, &found);
    free(line);
    return found;
}

/* Has the window hold the whole line at `offset`, and all before it. Returns the line's size. */
static size_t read_line(talp_input *input, size_t offset) {
    size_t size = talp_line_size(input->text + offset);
    while (offset + size == input->size && talp_input_extend(input, &(size_t){0}))
        size = talp_line_size(input->text + offset);
    return size;
}

bool talp_csv_find_header(talp_input *input, talp_csv_start *start) {
    size_t offset = 0;
    size_t size = 0;
    for (size_t line = 1; line <= MOST_TITLE_LINES && (size = read_line(input, offset)); line++) {
        for (const char *delimiter = ",;\t|"; *delimiter && size < LONGEST_HEADER; delimiter++) {
            if (is_header(input->text + offset, size, *delimiter)) {
                *start = (talp_csv_start){offset, line, *delimiter};
                return true;
            }
        }
        offset += size;
    }
    return talp_fail_at(input->problem, input->path, 1,
                        "this is neither JSON nor a CSV of talp or DLB, whose header has the "
                        "columns name, numCpus and elapsedTime; text and XML reports cannot be "
                        "read");
}
