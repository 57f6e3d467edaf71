/* Push and pop, where the pop names no region. Each thread has a stack for each owner: Kokkos, or
 * a domain of NVTX. */
#ifndef TALP_TOOLS_NESTING_H
#define TALP_TOOLS_NESTING_H

#include "src/core/region.h"

/* Enters the region; `*entered` is NULL if that is not measured. Both return the level of the
 * entry, from 0, or -1 if there is none. */
int talp_nesting_push(const void *owner, const char *name, talp_region **entered);
int talp_nesting_pop(const void *owner);

#endif
