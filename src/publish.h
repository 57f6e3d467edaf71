/* Sends a finished profile where the TALP flags say: to a file, to stderr or both. */
#ifndef TALP_PUBLISH_H
#define TALP_PUBLISH_H

#include <limits.h>

#include "metrics/profile.h"

/* Writes the report of a run, or under --talp-partial-output of this process. */
void talp_publish(const talp_profile *profile);

/* Prints one region of this process, a row of the table REGIONS, on stderr. */
void talp_publish_region(const talp_profile *profile, const char *name);

/* The output file as every process of the job would name it: with %h and %p left out, and under
 * the start directory. False if there is no output file or its name is too long. */
bool talp_publish_job_path(char path[PATH_MAX]);

#endif
