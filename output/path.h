/* The names of output files. */
#ifndef TALP_OUTPUT_PATH_H
#define TALP_OUTPUT_PATH_H

#include <limits.h>
#include <pwd.h>
#include <stdbool.h>

/* What the placeholders stand for; NULL stands for nothing. */
typedef struct {
    const char *host;    /* %h */
    const char *pid;     /* %p */
    const char *job;     /* %j */
    const char *step;    /* %J */
    const char *user;    /* %u */
    const char *program; /* %x */
    const char *date;    /* %d */
} talp_path_values;

/* The first percent sign that begins no placeholder, or NULL. */
const char *talp_path_unknown_placeholder(const char *pattern);

typedef struct {
    struct passwd entry;
    char texts[4096];
} talp_account;

/* The user's entry in the password database, or NULL. This may load a library. */
const struct passwd *talp_own_account(talp_account *room);

/* Both are false, with errno, if the result is too long. */

/* Expands the placeholders, %% and a leading ~/, and fails for a user without a home. A relative
 * result is put under `folder`, unless that is empty. Without `values`, a percent sign is no
 * placeholder. */
bool talp_path_expand(char path[PATH_MAX], const char *folder, const char *pattern,
                      const talp_path_values *values);

/* The path with `suffix` before its extension. */
bool talp_path_with_suffix(char result[PATH_MAX], const char *path, const char *suffix);

/* From the last part's last dot on; the empty end of the path if there is none. */
const char *talp_path_extension(const char *path);

/* Whether it names a descriptor, a pipe or a device. Processes can share these, and they have no
 * place for files beside them. */
bool talp_path_is_stream(const char *path);

#endif
