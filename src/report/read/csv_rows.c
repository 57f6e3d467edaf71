/* The syntax is RFC 4180's, with any delimiter and line ending, and with spaces around cells.
 * No library does this for us, since Spack and conda-forge have no CSV reader for C. */
#include "src/report/read/csv_rows.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *at;
    char delimiter;
    talp_csv_row row;
    size_t most_cells; /* that any row had */
    char *to;          /* where the next cell's text goes */
    const char *fault;
} splitter;

size_t talp_line_size(const char *text) {
    size_t size = strcspn(text, "\r\n");
    size += text[size] == '\r';
    return size + (text[size] == '\n');
}

static void take_plain(splitter *state) {
    const char *at = state->at;
    char *to = state->to;
    for (char delimiter = state->delimiter;
         *at && *at != delimiter && *at != '"' && *at != '\r' && *at != '\n';)
        *to++ = *at++;
    while (to > state->to && to[-1] == ' ')
        to--;
    state->at = at;
    state->to = to;
}

static void take_quoted(splitter *state) {
    const char *at = state->at + 1;
    for (; *at && (*at != '"' || at[1] == '"'); at += *at == '"' ? 2 : 1) {
        state->row.line += at[1] && (*at == '\n' || (*at == '\r' && at[1] != '\n'));
        *state->to++ = *at;
    }
    if (!*at)
        state->fault = "a quote is never closed: the file is cut short";
    state->at = *at ? at + 1 + strspn(at + 1, " ") : at;
}

/* Stops at what ends the cell. */
static void take_cell(splitter *state) {
    talp_csv_row *row = &state->row;
    if (row->count == state->most_cells)
        TALP_APPEND(row->cells, state->most_cells, NULL);
    row->cells[row->count++] = state->to;
    while (*state->at == ' ')
        state->at++;
    if (*state->at == '"')
        take_quoted(state);
    else
        take_plain(state);
    *state->to++ = '\0';
    if (*state->at && *state->at != state->delimiter && *state->at != '\r' && *state->at != '\n')
        state->fault = "a quote is misplaced: a cell with a quote in it must be in quotes, with "
                       "its own quotes doubled";
}

/* Stops after the row's last line. */
static void take_row(splitter *state) {
    state->row.count = 0;
    state->fault = NULL;
    for (take_cell(state); *state->at == state->delimiter; take_cell(state))
        state->at++;
    state->row.unterminated = !*state->at;
    state->at += talp_line_size(state->at);
}

static bool has_text(const talp_csv_row *row) {
    for (size_t at = 0; at < row->count; at++)
        if (*row->cells[at])
            return true;
    return false;
}

bool talp_csv_each_row(talp_input *input, size_t offset, size_t line, char delimiter,
                       talp_csv_visitor *visit, void *context) {
    splitter state = {.delimiter = delimiter};
    talp_csv_row *row = &state.row;
    /* A row's cells take no more room than the window. */
    char *texts = talp_array(input->size + 1, 1);
    bool goes_on = true;
    while (goes_on && (offset < input->size || input->file)) {
        state.at = input->text + offset;
        state.to = texts;
        row->line = line;
        take_row(&state);
        if (!*state.at && talp_input_extend(input, &offset)) {
            texts = talp_allocated(realloc(texts, input->size + 1));
            continue;
        }
        goes_on = state.fault
                      ? talp_fail_at(input->problem, input->path, row->line, "%s", state.fault)
                      : !has_text(row) || visit(row, context);
        offset = (size_t)(state.at - input->text);
        line = row->line + 1;
    }
    free(texts);
    free(row->cells);
    return goes_on;
}
