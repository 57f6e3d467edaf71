/* Names for sampled addresses. The program talp-symbols reads them from the modules' files; without
 * it a function goes by its module and offset. Under the lock. */
#ifndef TALP_SAMPLING_SYMBOLS_H
#define TALP_SAMPLING_SYMBOLS_H

#include "metrics/string_pool.h"
#include "src/sources/sampling/tree.h"

/* talp-symbols reads questions that begin with these letters, and writes one answer to each. Both
 * end with a NUL, and an empty answer means unknown. */
enum {
    TALP_ASK_MODULE = 'm',   /* build id, space, path: the file for the questions that follow */
    TALP_ASK_FUNCTION = 'f', /* an offset in hexadecimal */
    TALP_ASK_LINE = 'l',     /* the same */
};

/* All zero has been asked nothing yet. */
typedef struct {
    struct talp_symbol_file *files;
    talp_string_pool texts;
} talp_symbols;

/* First ask for the name of each function's step and the line of each instruction's step; false
 * without memory. Then look them all up at once. */
bool talp_symbols_ask(talp_symbols *symbols, const talp_sample_step *step);
bool talp_symbols_look_up(talp_symbols *symbols);

/* The text lasts until the symbols are freed; it is NULL without memory. */
const char *talp_symbols_module(talp_symbols *symbols, const talp_sample_step *step);
const char *talp_symbols_function(talp_symbols *symbols, const talp_sample_step *step);
const char *talp_symbols_line(talp_symbols *symbols, const talp_sample_step *step); /* FILE:LINE */

void talp_symbols_free(talp_symbols *symbols);

#endif
