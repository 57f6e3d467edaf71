/* The table of plain timers. */
#ifndef TALP_OUTPUT_TIMERS_H
#define TALP_OUTPUT_TIMERS_H

#include <stdio.h>

#include "metrics/profile.h"

/* Each row of the profile's table TREE is a timer. False without memory. */
bool talp_timers_write(FILE *out, const talp_profile *profile);

#endif
