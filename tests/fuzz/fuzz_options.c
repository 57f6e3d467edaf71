/* DLB_ARGS, and what later reads its values. */
#include <stdlib.h>
#include <string.h>

#include "output/path.h"
#include "src/options/options.h"
#include "tests/fuzz/fuzz.h"

static void count_complaint(void *count, const char *message) {
    REQUIRE(*message);
    ++*(int *)count;
}

static bool is_same_text(const char *one, const char *other) {
    return one && other ? strcmp(one, other) == 0 : one == other;
}

static void check_values(const talp_options *options) {
    REQUIRE(options->cpus >= 0);
    REQUIRE(isfinite(options->finalize_timeout_s) && options->finalize_timeout_s >= 0);
    REQUIRE(isfinite(options->snapshot_s) && options->snapshot_s >= -1);
    REQUIRE(isfinite(options->trace_limit_mb) && options->trace_limit_mb > 0);
    REQUIRE(!(options->records & ~(unsigned)TALP_RECORDS_ALL));

    char path[PATH_MAX];
    char renamed[PATH_MAX];
    const talp_path_values values = {"host", "12", "34", "34.0", "user", "app", "2027-01-01"};
    if (options->output_file && talp_path_expand(path, "/job", options->output_file, &values) &&
        talp_path_with_suffix(renamed, path, "_x"))
        REQUIRE(strlen(renamed) == strlen(path) + strlen("_x"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *flags = fuzz_text(data, size);
    talp_options once;
    talp_options twice;
    int complaints = 0;
    talp_options_init(&once);
    talp_options_init(&twice);
    bool accepted = talp_options_parse(&once, flags, count_complaint, &complaints);
    REQUIRE(accepted || complaints > 0);

    /* talp-run and then the library read the same flags. */
    talp_options_parse(&twice, flags, NULL, NULL);
    REQUIRE(talp_options_parse(&twice, flags, NULL, NULL) == accepted);
    free(flags);
    REQUIRE(once.enabled == twice.enabled && once.measure == twice.measure);
    REQUIRE(once.records == twice.records && once.cpus == twice.cpus);
    REQUIRE(is_same_text(once.output_file, twice.output_file));
    REQUIRE(talp_options_select(&once, "solve") == talp_options_select(&twice, "solve"));

    check_values(&once);
    talp_options_free(&once);
    talp_options_free(&twice);
    return 0;
}
