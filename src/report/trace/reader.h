/* Decodes one trace file that is in memory. Nothing here allocates or exits. */
#ifndef TALP_REPORT_TRACE_READER_H
#define TALP_REPORT_TRACE_READER_H

#include "output/trace_format.h"
#include "src/report/support.h"

/* Times are nanoseconds since the process's trace began. */
typedef struct {
    /* Given by the caller. */
    const char *path;
    const unsigned char *bytes;
    size_t size;
    bool is_mapped; /* so that the pages already read can be given back */

    talp_trace_header header;
    talp_trace_chunk last; /* all zero if there is none */
    double end;
    double in_call_since; /* of the call last.in_call; the end if there was none */
} talp_trace_file;

/* Checks the header and the chain of chunks, and fills in the rest. A file may end anywhere after
 * its header. */
bool talp_trace_file_check(talp_trace_file *file, talp_problem *problem);

typedef struct {
    talp_trace_kind kind;
    talp_trace_mode mode;
    size_t offset; /* in the file */
    uint64_t number[TALP_TRACE_MAX_NUMBERS];
    uint64_t request;
    double start; /* these two for regions and calls */
    double end;
    const char *text; /* of number[1] bytes */
} talp_trace_record;

/* Set `file` and `problem`, and leave the rest zero. */
typedef struct {
    const talp_trace_file *file;
    talp_problem *problem;
    bool failed;
    size_t at;
    size_t chunk_end;
    size_t released;
    bool is_cut; /* the file ends within this chunk */
    uint64_t ticks;
    uint64_t request;
} talp_trace_cursor;

/* False at the end, and with `failed` set if the file is damaged. */
bool talp_trace_next(talp_trace_cursor *cursor, talp_trace_record *record);

/* Fails the cursor over a record that makes no sense. Returns false. */
bool talp_trace_reject(talp_trace_cursor *cursor, size_t offset, const char *cause);

static inline bool talp_trace_is_timed(talp_trace_kind kind) {
    return kind >= TALP_TRACE_ENTER && kind <= TALP_TRACE_THREAD_CALL;
}

#endif
