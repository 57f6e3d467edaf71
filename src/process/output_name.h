/* The file that --talp-output-file means for this process. */
#ifndef TALP_OUTPUT_NAME_H
#define TALP_OUTPUT_NAME_H

#include "src/process/claim.h"

/* Names it from the flags and the rank. Under the monitor's lock. */
void talp_output_name_plan(void);

/* What that found. Safe in a signal handler. */
const talp_destination *talp_output_name_of_process(void);

/* The file as every process of the job would name it: with %h and %p left out, and under the start
 * directory. False if there is none, if it is a pipe or a device, or if it has no valid name. */
bool talp_output_name_of_job(char path[PATH_MAX]);

/* Any other pattern, expanded in that way. False if it has no valid name. */
bool talp_output_name_expand_for_job(char path[PATH_MAX], const char *pattern);

#endif
