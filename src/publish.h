/* Sends a finished profile where the TALP flags say: to a file, to stderr or both. */
#ifndef TALP_PUBLISH_H
#define TALP_PUBLISH_H

#include "metrics/profile.h"

/* Writes the report of a run, or under --talp-partial-output of this process. False if the output
 * file could not be written. */
bool talp_publish(const talp_profile *profile);

/* Prints one region of this process, a row of the table REGIONS, on stderr. */
void talp_publish_region(const talp_profile *profile, const char *name);

#endif
