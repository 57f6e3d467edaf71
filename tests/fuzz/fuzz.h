/* What the fuzz targets share. */
#ifndef TALP_TESTS_FUZZ_H
#define TALP_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

#include "src/report/run.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))

/* The input up to its first NUL, to free, in a block with not a byte to spare. */
char *fuzz_text(const uint8_t *data, size_t size);

/* Whether a terminal would show it as it is: no control character but the newline. */
bool fuzz_is_printable(const char *text);

bool fuzz_is_json(const char *text);

/* A folder of this process's own, which goes at exit. */
const char *fuzz_folder(void);

/* Writes a file there and returns its path, which is good until the next call. */
const char *fuzz_file(const char *name, const void *data, size_t size);

/* Gives a profile, which it frees, to every writer of the library. */
void fuzz_show_profile(talp_profile *profile);

/* Shows runs alone, as a study and compared with themselves, in every format. */
void fuzz_show_runs(talp_runs *runs);

#endif
