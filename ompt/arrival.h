/* Whether libtalp came with the program, or later through dlopen. */
#ifndef TALP_OMPT_ARRIVAL_H
#define TALP_OMPT_ARRIVAL_H

#include "ompt/objects.h"

/* Whether dlopen loaded us after this runtime, or where other objects do not look for symbols. The
 * runtime and its callers then know nothing of us. */
bool talp_we_came_too_late(const talp_omp_object *runtime);

/* The same, for the report. */
extern const char talp_came_too_late[];

#endif
