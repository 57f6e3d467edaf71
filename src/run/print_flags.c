/* Prints the table of flags, with tabs between the columns, for tools/flag_docs.py. */
#include "src/run/help.h"

#include <stdio.h>

int main(void) {
    for (const talp_flag *flag = talp_flags; flag->name; flag++)
        printf("%s\t%s\t%s\t%s\n", flag->section ? flag->section : "", run_flag_synopsis(flag).text,
               flag->initial ? flag->initial : "", flag->help);
    return 0;
}
