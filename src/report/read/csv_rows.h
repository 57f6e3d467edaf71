/* Cuts a CSV text into rows of cells, and keeps count of lines. */
#ifndef TALP_REPORT_READ_CSV_ROWS_H
#define TALP_REPORT_READ_CSV_ROWS_H

#include "src/report/read/input.h"

typedef struct {
    char **cells;
    size_t count;
    size_t line;       /* on which the row ends */
    bool unterminated; /* the text ends here, without a newline */
} talp_csv_row;

/* Bytes in the line that `text` begins, with its LF, CRLF or CR. */
size_t talp_line_size(const char *text);

/* Returns false to stop. */
typedef bool talp_csv_visitor(const talp_csv_row *row, void *context);

/* Visits the rows that have any text, from `offset` on, which is the start of line `line`. False
 * if the visitor stopped, or if a quote is misplaced, which it describes as the input's problem. */
bool talp_csv_each_row(talp_input *input, size_t offset, size_t line, char delimiter,
                       talp_csv_visitor *visit, void *context);

#endif
