/* The text of one file, and the readers that turn it into runs. A file may be a gigabyte, so the
 * readers see it through a window that they move forward. */
#ifndef TALP_REPORT_READ_INPUT_H
#define TALP_REPORT_READ_INPUT_H

#include <stdio.h>

#include "src/report/run.h"
#include "src/report/support.h"

/* The first four members alone make an input of a text that is in memory as a whole. */
typedef struct {
    const char *path;
    const char *text; /* the window; ends with its only NUL */
    size_t size;
    talp_problem *problem;

    FILE *file; /* NULL once the window reaches the end of the text */
    size_t piece_size;
    char *buffer;
    int error;
    bool has_nul;    /* the text ended at one */
    size_t counted;  /* an offset in the window */
    size_t newlines; /* in the whole text before it */
} talp_input;

enum { TALP_INPUT_PIECE_SIZE = 1 << 16 };

/* The window starts empty, and gains at least `piece_size` bytes at a time. */
talp_input talp_input_open(const char *path, FILE *file, size_t piece_size, talp_problem *problem);

/* Reads on, and may drop what lies before the offset `at`, which it then lowers. Other offsets and
 * pointers into the window are void. False, with nothing changed, at the end of the text. */
bool talp_input_extend(talp_input *input, size_t *at);

/* Leaves the file open, and reads no more of it. False if reading has failed or met a NUL. This
 * replaces a reader's own problem, of which it may be the cause. */
bool talp_input_close(talp_input *input);

/* The number of the line that holds the byte at `offset`. */
size_t talp_input_line(talp_input *input, size_t offset);

/* Both append the runs of a text as it has them, to be finished by talp_finish_run. On failure
 * the list may hold a part of them. */
bool talp_read_json(talp_input *input, talp_runs *runs);
bool talp_read_csv(talp_input *input, talp_runs *runs);

#endif
