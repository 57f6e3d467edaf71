/* talp-report's readers of JSON and CSV. */
#include <stdlib.h>
#include <string.h>

#include "src/report/read/text.h"
#include "src/report/time/part.h"
#include "tests/fuzz/fuzz.h"

/* Through a window that ends in many places. */
static bool load_in_pieces(char *text, size_t piece_size, talp_problem *problem) {
    FILE *file = fmemopen(text, strlen(text), "r");
    REQUIRE(file);
    talp_input input = talp_input_open("input", file, piece_size, problem);
    talp_runs runs = {0};
    bool loaded = talp_load_text(&input, &runs);
    REQUIRE(talp_input_close(&input));
    fclose(file);
    talp_runs_free(&runs);
    return loaded;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    talp_problem problem = {""};
    talp_runs runs = {0};
    talp_input whole = {.path = "input", .text = text, .size = strlen(text), .problem = &problem};
    bool loaded = talp_load_text(&whole, &runs);
    talp_problem again = {""};
    REQUIRE(load_in_pieces(text, 1 + size % 61, &again) == loaded);
    REQUIRE(strcmp(problem.text, again.text) == 0);
    free(text);
    if (loaded) {
        REQUIRE(runs.count > 0);
        fuzz_show_runs(&runs);
        const talp_time_range middle = {{"25%", 0.25, true}, {"75%", 0.75, true}};
        if (talp_run_cut(runs.items, &middle, &problem))
            fuzz_show_runs(&runs);
    } else {
        REQUIRE(strstr(problem.text, "input"));
    }
    talp_runs_free(&runs);
    return 0;
}
