/* Regions that are begun while the monitor is off. Programs mark main before they start their
 * ConfigManager, and expect it at the top of the tree. So the process's first thread keeps the
 * names of its open regions; other threads only count theirs, so that ending one is no mistake. */
#ifndef TALP_CALIPER_EARLY_H
#define TALP_CALIPER_EARLY_H

#include <stdbool.h>

#include "src/api/caliper/attribute.h"

void talp_cali_early_begin(const talp_cali_attribute *attribute, const char *name);

/* By name, or by attribute if the name is NULL. False if no such region is open. */
bool talp_cali_early_end(const talp_cali_attribute *attribute, const char *name);

/* The calling thread's innermost, or NULL. */
const char *talp_cali_early_name(void);

/* Begins the calling thread's in the monitor, which is now on. */
void talp_cali_early_hand_over(void);

#endif
