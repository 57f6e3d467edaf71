#include "output/path.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *placeholder(const char *at, const talp_path_values *values) {
    if (at[0] != '%')
        return NULL;
    switch (at[1]) {
    case 'h':
        return values->host;
    case 'p':
        return values->pid;
    case 'j':
        return values->job;
    case '%':
        return "%";
    default:
        return NULL;
    }
}

static bool fits(size_t length) {
    if (length >= PATH_MAX)
        errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

bool talp_path_expand(char path[PATH_MAX], const char *folder, const char *pattern,
                      const talp_path_values *values) {
    /* No shell expands a tilde inside DLB_ARGS, and nobody wants a folder of that name. */
    const char *home = getenv("HOME");
    if (home && *home && strncmp(pattern, "~/", 2) == 0) {
        folder = home;
        pattern += 2;
    } else if (pattern[0] == '/') {
        folder = "";
    }
    bool needs_slash = *folder && folder[strlen(folder) - 1] != '/';
    size_t length = (size_t)snprintf(path, PATH_MAX, "%s%s", folder, needs_slash ? "/" : "");
    while (*pattern && length < PATH_MAX) {
        const char *value = placeholder(pattern, values);
        if (!value) {
            path[length++] = *pattern++;
            continue;
        }
        /* A value names no folder. */
        for (; *value && length < PATH_MAX; value++)
            path[length++] = (char)(*value == '/' ? '_' : *value);
        pattern += 2;
    }
    if (!fits(length))
        return false;
    path[length] = '\0';
    return true;
}

bool talp_path_with_suffix(char result[PATH_MAX], const char *path, const char *suffix) {
    const char *extension = talp_path_extension(path);
    return fits((size_t)snprintf(result, PATH_MAX, "%.*s%s%s", (int)(extension - path), path,
                                 suffix, extension));
}

const char *talp_path_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : path + strlen(path);
}
