/* Reads one CSV of talp, or of DLB from 3.5 on. Appended runs come out one by one. */
#include <stdlib.h>
#include <string.h>

#include "metrics/packed.h"
#include "output/escape.h"
#include "src/report/read/cell.h"
#include "src/report/read/csv_header.h"
#include "src/report/read/records.h"

typedef struct {
    const talp_input *input;
    talp_runs *runs;
    talp_csv_layout layout;
    char *first_heading; /* NULL before the header */
    size_t line;
    size_t earlier_runs; /* in the list, from other files */
    talp_run *run;       /* the last of the list; NULL before the first record */
    size_t run_line;
    bool rounded; /* a number of the record at hand lost digits */
    double node;  /* of the last node record */
    double node_average;
} reader;

#define FAIL(state, ...) \
    talp_fail_at((state)->input->problem, (state)->input->path, (state)->line, __VA_ARGS__)

static bool get_number(reader *state, const char *cell, const char *key, talp_field_id field,
                       double *value) {
    talp_cell_number number = talp_parse_cell(cell, talp_fields[field].unit < TALP_UNIT_AVERAGE);
    const char *fault = number.fault;
    if (!fault && !isnan(number.value))
        fault = talp_value_fault(field, number.value);
    if (!fault && isnan(number.value) && (field == TALP_F_CPUS || field == TALP_F_ELAPSED))
        fault = "is empty";
    *value = number.value;
    state->rounded |= number.rounded;
    return !fault || FAIL(state, "%s '%.40s' %s", key, cell, fault);
}

static bool get_index(reader *state, const char *cell, const char *name, int64_t *index) {
    talp_cell_number number = talp_parse_cell(cell, true);
    if (!talp_is_index(number.value))
        return FAIL(state, "%s '%.40s' %s", name, cell,
                    number.fault ? number.fault : "is not a valid index");
    *index = (int64_t)number.value;
    return true;
}

static bool get_row(reader *state, char *const *cells, talp_row *row) {
    const talp_csv_layout *layout = &state->layout;
    talp_row_clear(row);
    for (int text = 0; text < TALP_MAX_TEXTS; text++)
        if (layout->texts[text] != TALP_CSV_ABSENT)
            row->texts[text] = talp_csv_unguard(cells[layout->texts[text]]);
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
        if (layout->fields[field] != TALP_CSV_ABSENT &&
            !get_number(state, cells[layout->fields[field]], talp_fields[field].key, field,
                        &row->value[field]))
            return false;
    double given[TALP_DLB_KEY_COUNT];
    for (int at = 0; at < TALP_DLB_KEY_COUNT; at++) {
        given[at] = NAN;
        if (layout->dlb_keys[at] != TALP_CSV_ABSENT &&
            !get_number(state, cells[layout->dlb_keys[at]], talp_dlb_keys[at].key,
                        talp_dlb_keys[at].like, &given[at]))
            return false;
    }
    talp_apply_dlb_keys(row, given);
    return layout->number == TALP_CSV_ABSENT ||
           get_index(state, cells[layout->number], talp_tables[layout->table].number, &row->number);
}

static bool is_by_region(const reader *state) {
    talp_table_id table = state->layout.table;
    return table == TALP_T_REGIONS || table == TALP_T_PROCESS_REGIONS || table == TALP_T_GPU;
}

/* Nothing marks where a run ends, but each lists its keys once and in order. */
static bool starts_run(reader *state, char *const *cells, const talp_row *row) {
    talp_table_id table = state->layout.table;
    if (table == TALP_T_PROCESSES) {
        double node = row->value[TALP_F_NODE_ID];
        double average = talp_parse_cell(cells[state->layout.node_average], true).value;
        bool starts = !state->run || node < state->node ||
                      (node == state->node && fabs(average - state->node_average) > 0);
        state->node = node;
        state->node_average = average;
        return starts;
    }
    if (!state->run || talp_profile_find(state->run->profile, table, row) >= 0)
        return true;
    if (table == TALP_T_TREE)
        return talp_parse_cell(cells[state->layout.id], true).value == 0;
    talp_row last;
    const talp_profile *profile = state->run->profile;
    talp_profile_get_raw(profile, table, talp_profile_count(profile, table) - 1, &last);
    double longer = row->value[TALP_F_CALL_TIME] - last.value[TALP_F_CALL_TIME];
    /* Files are listed longest first. */
    if (table == TALP_T_FILES && fabs(longer) > 0)
        return longer > 0;
    for (int text = 0; text < talp_tables[table].key_count; text++)
        if (strcmp(row->texts[text], last.texts[text]) != 0)
            return strcmp(row->texts[text], last.texts[text]) < 0;
    return row->number < last.number;
}

static bool has_global(const reader *state, const talp_run *run) {
    TALP_EACH_RAW_ROW(row, run->profile, state->layout.table)
        if (strcmp(row.texts[0], TALP_GLOBAL_NAME) == 0)
            return true;
    return false;
}

/* Rows that only broke the order, and repeat no key, belong to the run before them. */
static bool end_run(reader *state) {
    if (!is_by_region(state) || state->runs->count < state->earlier_runs + 2)
        return true;
    talp_table_id table = state->layout.table;
    talp_run *previous = state->run - 1;
    TALP_EACH_RAW_ROW(row, state->run->profile, table) {
        if (talp_profile_find(previous->profile, table, &row) < 0)
            continue;
        return !has_global(state, previous) || has_global(state, state->run) ||
               talp_fail_at(state->input->problem, state->input->path, state->run_line,
                            "the region '%.100s' comes again, in a run without " TALP_GLOBAL_NAME
                            "; if the rows of several runs were sorted, restore their order",
                            row.texts[0]);
    }
    talp_run_absorb(previous, state->run);
    talp_runs_drop_last(state->runs);
    return true;
}

static bool is_in_hundredths(const talp_row *row) {
    for (talp_field_id field = 0; field < TALP_FIELD_COUNT; field++)
        if (talp_fields[field].unit == TALP_UNIT_EFFICIENCY &&
            fabs(round(100 * row->value[field]) / 100 - row->value[field]) > 0)
            return false;
    return true;
}

/* DLB 3.5 has our columns, but it rounds, which shows unless the exact figure is round too. */
static bool is_rounded_by_dlb(const talp_row *row) {
    const double *value = row->value;
    double exact = value[TALP_F_USEFUL] / (value[TALP_F_CPUS] * value[TALP_F_ELAPSED]);
    return is_in_hundredths(row) && fabs(exact - value[TALP_F_PARALLEL_EFF]) > 1e-5;
}

static bool add_row(reader *state, char *const *cells, talp_row *row) {
    talp_run *run = state->run;
    talp_table_id table = state->layout.table;
    if (table == TALP_T_PROCESSES) {
        talp_add_node_record(run, row);
    } else if (table == TALP_T_PROCESS_REGIONS) {
        talp_add_process_record(run, row, row->texts[1], row->texts[2]);
    } else if (table == TALP_T_TREE) {
        int64_t id = 0;
        if (!get_index(state, cells[state->layout.id], "id", &id))
            return false;
        return talp_add_tree_row(run, row, id) || FAIL(state, TALP_TREE_ORDER_FAULT);
    } else {
        talp_run_add(run, table, row);
    }
    if (table == TALP_T_REGIONS) {
        run->records |= TALP_RECORDS_POP;
        run->by_dlb |= state->layout.by_dlb || is_rounded_by_dlb(row);
    }
    return true;
}

static bool take_record(reader *state, char *const *cells) {
    talp_row row;
    state->rounded = false;
    if (!get_row(state, cells, &row))
        return false;
    if (is_by_region(state) && !*row.texts[0])
        return FAIL(state, "the row has no region's name");
    if (starts_run(state, cells, &row)) {
        if (!end_run(state))
            return false;
        /* The last run may still take rows that only broke the order. */
        if (state->runs->count >= state->earlier_runs + 2)
            talp_profile_pack(state->runs->items[state->runs->count - 2].profile);
        state->run_line = state->line;
        state->run = talp_runs_append(state->runs, state->input->path);
    }
    if (state->rounded)
        talp_run_warn(state->run, "Some numbers have lost digits to an exponent, as when a "
                                  "spreadsheet saves them.");
    return add_row(state, cells, &row);
}

/* Cuts DLB 3.5's "12.0" into 1 CPU and an average of 2.0. Of the places to cut, which lie a factor
 * of ten apart, the right one is nearest to the CPUs that the record's own times fill. */
static size_t cpu_digits(const reader *state, char *const *cells, const char *glued) {
    static const talp_field_id parts[] = {TALP_F_USEFUL, TALP_F_MPI, TALP_F_OMP_IMBALANCE,
                                          TALP_F_OMP_SCHEDULING, TALP_F_OMP_SERIALIZATION};
    const int *fields = state->layout.fields;
    double cpu_time = 0;
    for (size_t at = 0; at < sizeof parts / sizeof *parts; at++)
        if (fields[parts[at]] != TALP_CSV_ABSENT)
            cpu_time += talp_parse_cell(cells[fields[parts[at]]], true).value;
    double cpus = cpu_time / talp_parse_cell(cells[fields[TALP_F_ELAPSED]], true).value;
    size_t digits = strspn(glued, "0123456789");
    if (digits < 2)
        return 0;
    size_t best = 1;
    for (double leading = glued[0] - '0'; best + 1 < digits && leading > 0 && cpus > 4 * leading;)
        leading = 10 * leading + (glued[best++] - '0');
    return best;
}

/* DLB 3.5 ends process records with a comma for a newline, and writes no comma after NumCpus. */
static bool take_run_on_records(reader *state, const talp_csv_row *row, size_t count) {
    size_t width = state->layout.width;
    size_t cpus = (size_t)state->layout.fields[TALP_F_CPUS];
    char **cells = talp_array(width, sizeof *cells);
    bool ok = true;
    for (char **record = row->cells; ok && record < row->cells + count; record += width - 1) {
        for (size_t at = 0; at < width; at++)
            cells[at] = record[at - (at > cpus)];
        if (strpbrk(record[cpus], "eE")) {
            ok =
                FAIL(state, "NumCpus and AvgCpus, which DLB 3.5 joins, cannot be told from '%.40s'",
                     record[cpus]);
            break;
        }
        size_t digits = cpu_digits(state, cells, record[cpus]);
        cells[cpus] = talp_printed("%.*s", digits ? (int)digits : 1, digits ? record[cpus] : "0");
        cells[cpus + 1] += digits;
        ok = take_record(state, cells);
        free(cells[cpus]);
    }
    free(cells);
    return ok;
}

static bool runs_on(const talp_csv_layout *layout, const talp_csv_row *row, size_t filled) {
    return layout->table == TALP_T_PROCESS_REGIONS && !layout->by_dlb &&
           layout->fields[TALP_F_AVG_CPUS] == layout->fields[TALP_F_CPUS] + 1 &&
           layout->fields[TALP_F_OMP_SERIALIZATION] == (int)layout->width - 1 &&
           filled % (layout->width - 1) == 0 && (filled > layout->width || row->count > filled);
}

/* Files joined with cat repeat the header, and may come from different versions. */
static bool take_header(reader *state, const talp_csv_row *row) {
    if (state->first_heading && strcmp(row->cells[0], state->first_heading) != 0)
        return false;
    talp_csv_layout layout;
    if (!talp_csv_layout_of(row, &layout) ||
        (state->first_heading && layout.table != state->layout.table))
        return false;
    if (!state->first_heading)
        state->first_heading = talp_printed("%s", row->cells[0]);
    state->layout = layout;
    return true;
}

static bool visit_row(const talp_csv_row *row, void *context) {
    reader *state = context;
    state->line = row->line;
    if (take_header(state, row))
        return true;
    size_t filled = row->count;
    while (filled && !*row->cells[filled - 1])
        filled--;
    size_t width = state->layout.width;
    if (runs_on(&state->layout, row, filled))
        return take_run_on_records(state, row, filled);
    if (row->count < width || filled > width)
        return FAIL(state, "the row has %zu cells but the header has %zu%s",
                    filled > width ? filled : row->count, width,
                    row->unterminated ? ": the file is cut short"
                    : filled > width  ? "; a comma in a name or a number needs quotes"
                                      : "");
    return take_record(state, row->cells);
}

/* Every process enters Global. A row with more processes is probably a spreadsheet's total. */
static bool check_against_global(reader *state, const talp_run *run) {
    talp_table_id table = state->layout.table;
    talp_row global;
    if (!has_global(state, run))
        return true;
    TALP_EACH_ROW(row, run->profile, table) {
        if (!talp_profile_lookup(run->profile, table, row.number, TALP_GLOBAL_NAME, &global) ||
            row.value[TALP_F_RANKS] > global.value[TALP_F_RANKS])
            return talp_fail_at(state->input->problem, state->input->path, 0,
                                "the row '%.100s' has ranks that " TALP_GLOBAL_NAME
                                " lacks; if it is a row of totals, remove it",
                                row.texts[0]);
    }
    return true;
}

bool talp_read_csv(talp_input *input, talp_runs *runs) {
    talp_csv_start start;
    if (!talp_csv_find_header(input, &start))
        return false;
    reader state = {.input = input, .runs = runs, .earlier_runs = runs->count};
    bool ok =
        talp_csv_each_row(input, start.offset, start.line, start.delimiter, visit_row, &state) &&
        end_run(&state);
    for (size_t at = state.earlier_runs; ok && is_by_region(&state) && at < runs->count; at++)
        ok = check_against_global(&state, &runs->items[at]);
    free(state.first_heading);
    return ok;
}
