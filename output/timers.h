/* The table of plain timers. */
#ifndef TALP_OUTPUT_TIMERS_H
#define TALP_OUTPUT_TIMERS_H

#include "metrics/profile.h"
#include "output/page.h"

/* Each row of the profile's table TREE is a timer. Names are never shortened. */
void talp_timers_write(talp_page *page, const talp_profile *profile);

#endif
