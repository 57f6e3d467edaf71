/* Tells those that remember code addresses when an object was unloaded, since the next one may be
 * loaded in its place. */
#ifndef TALP_UNLOADS_H
#define TALP_UNLOADS_H

#include <stdint.h>

#include "src/base/atomics.h"

/* Changes with every unload that was noticed, and is never 0. What was remembered of addresses
 * holds for as long as this stays the same. */
extern _Atomic uint64_t talp_unloads TALP_HIDDEN;

/* Asks the loader, and returns talp_unloads. Our dlclose calls this, but where libtalp itself came
 * by dlopen, the application's dlclose is not ours. */
uint64_t talp_notice_unloads(void);

#endif
