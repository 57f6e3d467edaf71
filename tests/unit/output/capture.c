#include "tests/unit/output/capture.h"

#include <string.h>

#include "tests/unit/unit.h"

static char text[1 << 16];
static FILE *stream;

FILE *capture(void) {
    text[0] = '\0';
    stream = fmemopen(text, sizeof text, "w");
    return stream;
}

const char *captured(void) {
    fclose(stream);
    return text;
}

void assert_text(const char *actual, const char *expected, const char *file, unsigned line) {
    int same = strcmp(actual, expected) == 0;
    if (!same)
        fprintf(stderr, "\n--- expected\n%s\n--- actual\n%s\n", expected, actual);
    CU_assertImplementation(same, line, "the texts differ", file, "", CU_FALSE);
}
