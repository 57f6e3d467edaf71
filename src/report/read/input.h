/* The text of one file, and the readers that turn it into runs. */
#ifndef TALP_REPORT_READ_INPUT_H
#define TALP_REPORT_READ_INPUT_H

#include "src/report/run.h"
#include "src/report/support.h"

typedef struct {
    const char *path;
    const char *text; /* ends with its only NUL */
    size_t size;
    talp_problem *problem;
} talp_input;

/* The number of the line that holds the byte at `offset`. */
static inline size_t talp_line_at(const char *text, size_t offset) {
    size_t line = 1;
    for (size_t at = 0; at < offset; at++)
        line += text[at] == '\n';
    return line;
}

/* Both append the runs of a text as it has them, to be finished by talp_finish_run. On failure
 * the list may hold a part of them. */
bool talp_read_json(const talp_input *input, talp_runs *runs);
bool talp_read_csv(const talp_input *input, talp_runs *runs);

#endif
