#include <math.h>
#include <stdlib.h>

#include "output/escape.h"
#include "src/report/query/outline.h"
#include "src/report/query/write.h"

/* output/grid.h would hold a copy of every cell, and a trace has millions. So the rows are gone
 * through twice: to measure the columns, and to print them. */

enum { GAP = 2, INDENT = 2, LEAST_DECIMALS = 6, MOST_DECIMALS = 12 };

typedef struct {
    size_t width;
    bool has_text;
    bool has_reals;
    double lowest;
    double highest;
    double smallest; /* magnitude, apart from 0 */
    int decimals;
} shape;

typedef struct {
    talp_query_writer *writer;
    const talp_query_rows *rows;
    shape *shapes; /* by column */
    size_t shape_count;
    size_t *order;
    size_t count;
    size_t blanks; /* owed, and written only before more text */
} table;

void talp_query_write_expand(talp_query_writer *writer, talp_record record) {
    talp_columns *columns = &writer->columns;
    talp_columns_fill(columns, record);
    for (size_t at = 0; at < columns->filled_count; at++) {
        const talp_column *column = &columns->columns[columns->filled[at]];
        talp_put_terminal(writer->out, talp_column_key(columns, column));
        fputc('=', writer->out);
        talp_put_terminal(writer->out, talp_column_text(columns, column));
        fputc(at + 1 < columns->filled_count ? ',' : '\n', writer->out);
    }
}

static bool is_real(const talp_column *column) {
    return column->values.count == 1 && column->values.entries->kind == TALP_ENTRY_REAL &&
           isfinite(column->values.entries->real);
}

static talp_number format_real(const shape *form, double real) {
    bool tiny = real != 0 && fabs(real) < pow(10, 2 - MOST_DECIMALS);
    return tiny ? talp_format_scientific(real) : talp_format_fixed(real, form->decimals);
}

static void widen(size_t *width, size_t indent, const char *text) {
    size_t needed = indent + talp_terminal_width(text);
    if (needed > *width)
        *width = needed;
}

static void measure_cell(talp_columns *columns, const talp_column *column, shape *form) {
    if (!is_real(column)) {
        form->has_text |= column->values.entries->kind == TALP_ENTRY_TEXT;
        widen(&form->width, 0, talp_column_text(columns, column));
        return;
    }
    double real = column->values.entries->real;
    form->has_reals = true;
    form->lowest = fmin(form->lowest, real);
    form->highest = fmax(form->highest, real);
    if (real != 0)
        form->smallest = fmin(form->smallest, fabs(real));
}

static const char *heading(const talp_columns *columns, const talp_column *column) {
    const char *alias = talp_column_label(columns, column, TALP_ATTRIBUTE_ALIAS);
    return alias ? alias : talp_column_key(columns, column);
}

/* A column has enough decimals to give its smallest number three digits. */
static void settle(shape *form, const char *title) {
    widen(&form->width, 0, title);
    if (!form->has_reals)
        return;
    form->decimals = LEAST_DECIMALS;
    while (form->decimals < MOST_DECIMALS && form->smallest < pow(10, 2 - form->decimals))
        form->decimals++;
    widen(&form->width, 0, format_real(form, form->lowest).text);
    widen(&form->width, 0, format_real(form, form->highest).text);
}

static void add_shapes(table *sheet) {
    for (; sheet->shape_count < sheet->writer->columns.count; sheet->shape_count++) {
        sheet->shapes = talp_grown(sheet->shapes, sheet->shape_count, sizeof *sheet->shapes);
        sheet->shapes[sheet->shape_count] = (shape){.smallest = 1};
    }
}

static table measure(talp_query_writer *writer, const talp_query_rows *rows) {
    table sheet = {.writer = writer, .rows = rows, .shapes = talp_array(0, sizeof(shape))};
    talp_columns *columns = &writer->columns;
    for (size_t row = 0; row < rows->count; row++) {
        talp_columns_fill(columns, talp_query_row(rows, row));
        add_shapes(&sheet);
        for (size_t at = 0; at < columns->filled_count; at++)
            measure_cell(columns, &columns->columns[columns->filled[at]],
                         &sheet.shapes[columns->filled[at]]);
    }
    add_shapes(&sheet);
    talp_columns_list_all(columns);
    sheet.order = talp_array(columns->count, sizeof *sheet.order);
    for (size_t at = 0; at < columns->count; at++) {
        size_t number = columns->filled[at];
        if (talp_columns_is_level(columns, columns->columns[number].attribute))
            continue;
        settle(&sheet.shapes[number], heading(columns, &columns->columns[number]));
        sheet.order[sheet.count++] = number;
    }
    return sheet;
}

static void put_text(table *sheet, const char *text, size_t width, bool right) {
    size_t own = talp_terminal_width(text);
    size_t spare = width > own ? width - own : 0;
    sheet->blanks += right ? spare : 0;
    if (*text) {
        for (; sheet->blanks > 0; sheet->blanks--)
            fputc_unlocked(' ', sheet->writer->out);
        talp_put_terminal(sheet->writer->out, text);
    }
    sheet->blanks += (right ? 0 : spare) + GAP;
}

static void end_line(table *sheet) {
    fputc('\n', sheet->writer->out);
    sheet->blanks = 0;
}

/* The current record's cells, or the headings. */
static void put_cells(table *sheet, bool headings) {
    talp_columns *columns = &sheet->writer->columns;
    for (size_t at = 0; at < sheet->count; at++) {
        const talp_column *column = &columns->columns[sheet->order[at]];
        const shape *form = &sheet->shapes[sheet->order[at]];
        if (!headings && is_real(column))
            put_text(sheet, format_real(form, column->values.entries->real).text, form->width,
                     true);
        else
            put_text(sheet, headings ? heading(columns, column) : talp_column_text(columns, column),
                     form->width, !form->has_text);
    }
    end_line(sheet);
}

static void table_free(table *sheet) {
    free(sheet->shapes);
    free(sheet->order);
}

void talp_query_write_table(talp_query_writer *writer, const talp_query_rows *rows) {
    table sheet = measure(writer, rows);
    if (sheet.count)
        put_cells(&sheet, true);
    for (size_t row = 0; row < rows->count; row++) {
        talp_columns_fill(&writer->columns, talp_query_row(rows, row));
        if (writer->columns.filled_count)
            put_cells(&sheet, false);
    }
    table_free(&sheet);
}

static void put_branch(table *sheet, const talp_branch *line, size_t width) {
    talp_number digits;
    sheet->blanks = INDENT * line->depth;
    put_text(sheet, talp_entry_text(line->label, &digits), width - sheet->blanks, false);
    talp_columns_fill(&sheet->writer->columns, line->row == TALP_NO_ROW
                                                   ? (talp_record){0}
                                                   : talp_query_row(sheet->rows, line->row));
    put_cells(sheet, false);
}

void talp_query_write_tree(talp_query_writer *writer, const talp_query_rows *rows) {
    static const char title[] = "Path";
    table sheet = measure(writer, rows);
    talp_outline outline = talp_outline_of(rows, &writer->columns);
    size_t width = talp_terminal_width(title);
    for (size_t at = 0; at < outline.count; at++) {
        talp_number digits;
        widen(&width, INDENT * outline.lines[at].depth,
              talp_entry_text(outline.lines[at].label, &digits));
    }
    put_text(&sheet, title, width, false);
    put_cells(&sheet, true);
    for (size_t at = 0; at < outline.count; at++)
        put_branch(&sheet, &outline.lines[at], width);
    talp_outline_free(&outline);
    table_free(&sheet);
}
