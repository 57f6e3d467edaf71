/* A run's trace, replayed and as a timeline. An input that begins like a trace file is one. Any
 * other holds the records of up to three ranks, parted by 0xFF 0xFF, and gets valid checksums. */
#include <stdlib.h>

#include "src/report/trace/figures.h"
#include "src/report/trace/timeline.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/trace/script.h"

enum { MAX_RANKS = 3 };

static void use(const talp_trace_run *files) {
    talp_runs runs = {0};
    talp_problem problem = {""};
    if (talp_trace_add_run(files, NULL, "trace", &runs, &problem))
        fuzz_show_runs(&runs);
    else
        REQUIRE(*problem.text);
    talp_runs_free(&runs);

    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    bool is_whole = talp_timeline_write(out, files, 0, INFINITY, &problem);
    fclose(out);
    REQUIRE(!is_whole || fuzz_is_json(text));
    free(text);
}

static void use_records(const uint8_t *data, size_t size) {
    const uint8_t *end = data + size;
    script play = {.ranks = MAX_RANKS, .has_cancels = size % 2, .is_cut = {size % 3 == 0}};
    script_begin(&play);
    for (int rank = 0; rank < MAX_RANKS; rank++) {
        const uint8_t *parting = memmem(data, (size_t)(end - data), "\xFF\xFF", 2);
        talp_bytes_append(&play.records[rank], data, (size_t)((parting ? parting : end) - data));
        data = parting ? parting + 2 : end;
        play.now[rank] = 1000;
    }
    talp_trace_run files = script_seal(&play);
    use(&files);
    script_free(&play);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    talp_trace_file file = {.path = "trace", .bytes = data, .size = size};
    talp_problem problem;
    if (talp_trace_file_check(&file, &problem))
        use(&(talp_trace_run){&file, 1});
    else if (size)
        use_records(data, size);
    return 0;
}
