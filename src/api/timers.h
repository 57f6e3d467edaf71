/* What printing needs of the timers. */
#ifndef TALP_API_TIMERS_H
#define TALP_API_TIMERS_H

#include "src/core/world.h"

/* This process's timers as outermost rows of the table TREE, with its RUN and METADATA rows. It
 * takes no context. */
talp_row_source talp_capture_timers;

#endif
