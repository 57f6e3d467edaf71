/* The table of flags, for people. */
#ifndef TALP_RUN_HELP_H
#define TALP_RUN_HELP_H

#include "src/options/flags.h"

typedef struct {
    char text[64];
} run_synopsis;

/* How the flag is written, such as --talp-summary[=LIST]. */
run_synopsis run_flag_synopsis(const talp_flag *flag);

void run_print_help(void);

#endif
