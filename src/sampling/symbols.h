/* Names for sampled addresses, from the modules' files. libdw is loaded when the first is asked
 * for; without it a function goes by its module and offset. Under the lock. */
#ifndef TALP_SAMPLING_SYMBOLS_H
#define TALP_SAMPLING_SYMBOLS_H

#include "metrics/string_pool.h"
#include "src/sampling/tree.h"

/* All zero has read nothing yet. */
typedef struct {
    struct talp_symbol_file *files;
    talp_string_pool texts;
} talp_symbols;

/* Each takes a function's or an instruction's step. The text lasts until the symbols are freed; it
 * is NULL without memory. */
const char *talp_symbols_module(talp_symbols *symbols, const talp_sample_step *step);
const char *talp_symbols_function(talp_symbols *symbols, const talp_sample_step *step);
const char *talp_symbols_line(talp_symbols *symbols, const talp_sample_step *step); /* FILE:LINE */

void talp_symbols_free(talp_symbols *symbols);

#endif
