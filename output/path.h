/* The names of output files. */
#ifndef TALP_OUTPUT_PATH_H
#define TALP_OUTPUT_PATH_H

#include <limits.h>
#include <stdbool.h>

/* What the placeholders stand for. */
typedef struct {
    const char *host; /* %h */
    const char *pid;  /* %p */
    const char *job;  /* %j */
} talp_path_values;

/* Both are false, with errno, if the result is too long. */

/* Expands %h, %p, %j, %% and a leading ~/. A relative result is put under `folder`, unless that
 * is empty. */
bool talp_path_expand(char path[PATH_MAX], const char *folder, const char *pattern,
                      const talp_path_values *values);

/* The path with `suffix` before its extension. */
bool talp_path_with_suffix(char result[PATH_MAX], const char *path, const char *suffix);

/* From the last part's last dot on; the empty end of the path if there is none. */
const char *talp_path_extension(const char *path);

#endif
