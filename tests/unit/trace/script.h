/* Traces made by hand, with a tick of one nanosecond. */
#ifndef TALP_TESTS_TRACE_SCRIPT_H
#define TALP_TESTS_TRACE_SCRIPT_H

#include "metrics/wire.h"
#include "src/report/trace/replay.h"

enum { SCRIPT_MAX_RANKS = 8 };

/* All zero but for `ranks` is empty. */
typedef struct {
    int ranks;
    talp_bytes records[SCRIPT_MAX_RANKS];
    uint64_t request[SCRIPT_MAX_RANKS];
    uint64_t now[SCRIPT_MAX_RANKS];
    bool is_cut[SCRIPT_MAX_RANKS];
    bool has_cancels;
    talp_trace_file files[SCRIPT_MAX_RANKS];
} script;

#define NUMBERS(...) ((const uint64_t[TALP_TRACE_MAX_NUMBERS]){__VA_ARGS__})

void script_put(script *play, int rank, talp_trace_kind kind, talp_trace_mode mode,
                uint64_t request, const uint64_t *numbers);

/* Gives each rank function 0, path 1 and, in slot 0, a communicator of all. */
void script_begin(script *play);

/* Makes each rank's records a file of one chunk, which ends at its `now`. */
talp_trace_run script_seal(script *play);

void script_free(script *play);

#endif
