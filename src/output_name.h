/* The file that --talp-output-file means for this process. */
#ifndef TALP_OUTPUT_NAME_H
#define TALP_OUTPUT_NAME_H

#include <limits.h>
#include <stdbool.h>

typedef struct {
    char text[HOST_NAME_MAX + 1];
} talp_host_name;

talp_host_name talp_this_host(void);

/* The file as every process of the job would name it: with %h and %p left out, and under the start
 * directory. False if there is none, if it is a pipe or a device, or if its name is too long. */
bool talp_output_name_of_job(char path[PATH_MAX]);

/* Any other pattern, expanded in that way. False if the result is too long. */
bool talp_output_name_expand_for_job(char path[PATH_MAX], const char *pattern);

/* The file that this process writes, which is another where it would replace a report that it
 * should not. False, with errno, if its name is too long. */
bool talp_output_name_of_process(char path[PATH_MAX]);

/* Whether a job that this process ran has written the file. */
bool talp_output_name_is_taken(void);

#endif
