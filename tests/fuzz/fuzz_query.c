/* CalQL and the .cali reader: the input's first line is a query, and the rest a file. */
#include <stdlib.h>
#include <string.h>

#include "src/report/query/engine.h"
#include "tests/fuzz/fuzz.h"

static void ignore(const char *note) {
    (void)note;
}

/* The result, to free, or NULL for an error. */
static char *answer(const char *text, const void *file, size_t size, talp_calql_format *format) {
    char *result = NULL;
    size_t result_size = 0;
    talp_catalog catalog;
    talp_calql query = {0};
    talp_catalog_open(&catalog);
    talp_query_engine engine = {.catalog = &catalog,
                                .query = &query,
                                .out = talp_allocated(open_memstream(&result, &result_size)),
                                .note = ignore,
                                .error.offset = SIZE_MAX};
    bool good = talp_calql_parse(text, &catalog, &query, &engine.error);
    if (good) {
        FILE *in = talp_allocated(fmemopen((void *)file, size, "r"));
        talp_query_open(&engine);
        good = talp_query_read(&engine, in, "input") && talp_query_finish(&engine);
        talp_query_close(&engine);
        fclose(in);
    }
    REQUIRE(fclose(engine.out) == 0);
    *format = query.format;
    talp_calql_free(&query);
    talp_catalog_close(&catalog);
    if (good)
        return result;
    REQUIRE(*engine.error.problem.text);
    REQUIRE(engine.error.offset == SIZE_MAX || engine.error.offset <= strlen(text));
    free(result);
    return NULL;
}

static void check(const char *result, talp_calql_format format) {
    if (format == TALP_CALQL_JSON || format == TALP_CALQL_JSON_SPLIT) {
        REQUIRE(fuzz_is_json(result));
    } else if (format != TALP_CALQL_CALI) {
        REQUIRE(fuzz_is_printable(result));
    } else if (*result) {
        char *again = answer("format cali", result, strlen(result), &format);
        REQUIRE(again);
        free(again);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *newline = size ? memchr(data, '\n', size) : NULL;
    if (!newline)
        return 0;
    size_t length = (size_t)(newline - data);
    char *text = fuzz_text(data, length);
    talp_calql_format format;
    char *result = answer(text, newline + 1, size - length - 1, &format);
    if (result)
        check(result, format);
    free(result);
    free(text);
    return 0;
}
