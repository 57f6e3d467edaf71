#include "tests/fuzz/fuzz.h"

#include <ftw.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/report/support.h"

static char *folder;

void fuzz_fail(const char *condition, const char *file, int line) {
    /* The fuzzer may have closed stderr. */
    printf("%s:%d: does not hold: %s\n", file, line, condition);
    fflush(stdout);
    abort();
}

char *fuzz_text(const uint8_t *data, size_t size) {
    return talp_allocated(strndup(size ? (const char *)data : "", size));
}

bool fuzz_is_printable(const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if ((*at < ' ' && *at != '\n') || *at == 0x7F ||
            (at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0))
            return false;
    return true;
}

bool fuzz_is_json(const char *text) {
    json_t *value = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    json_decref(value);
    return value != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_folder(void) {
    if (!folder) {
        const char *parent = getenv("TMPDIR");
        folder = talp_printed("%s/talp-fuzz-XXXXXX", parent ? parent : "/tmp");
        REQUIRE(mkdtemp(folder));
        atexit(remove_folder);
    }
    return folder;
}

const char *fuzz_file(const char *name, const void *data, size_t size) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", fuzz_folder(), name);
    /* Truncating a file makes ext4 write it to the disk. */
    remove(path);
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    REQUIRE(fwrite(data, 1, size, file) == size);
    REQUIRE(fclose(file) == 0);
    return path;
}
