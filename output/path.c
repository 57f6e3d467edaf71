#include "output/path.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL if there is none at this place. */
static const char *placeholder(const char *at, const talp_path_values *values) {
    static const char letters[] = "hpjJuxd%";
    const char *const texts[] = {values->host, values->pid,     values->job,  values->step,
                                 values->user, values->program, values->date, "%"};
    const char *letter = at[0] == '%' && at[1] ? strchr(letters, at[1]) : NULL;
    if (!letter)
        return NULL;
    return texts[letter - letters] ? texts[letter - letters] : "";
}

const char *talp_path_unknown_placeholder(const char *pattern) {
    while ((pattern = strchr(pattern, '%')) && placeholder(pattern, &(talp_path_values){0}))
        pattern += 2;
    return pattern;
}

const struct passwd *talp_own_account(talp_account *room) {
    struct passwd *found = NULL;
    getpwuid_r(getuid(), &room->entry, room->texts, sizeof room->texts, &found);
    return found;
}

static bool fits(size_t length) {
    if (length >= PATH_MAX)
        errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

bool talp_path_expand(char path[PATH_MAX], const char *folder, const char *pattern,
                      const talp_path_values *values) {
    /* No shell expands a tilde inside DLB_ARGS, and nobody wants a folder of that name. */
    talp_account room;
    if (strncmp(pattern, "~/", 2) == 0) {
        const char *home = getenv("HOME");
        const struct passwd *account = home && *home ? NULL : talp_own_account(&room);
        folder = account ? account->pw_dir : home;
        pattern += 2;
        if (!folder || !*folder) {
            errno = ENOENT;
            return false;
        }
    } else if (pattern[0] == '/') {
        folder = "";
    }
    bool needs_slash = *folder && folder[strlen(folder) - 1] != '/';
    size_t length = (size_t)snprintf(path, PATH_MAX, "%s%s", folder, needs_slash ? "/" : "");
    while (*pattern && length < PATH_MAX) {
        const char *value = values ? placeholder(pattern, values) : NULL;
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

bool talp_path_is_stream(const char *path) {
    static const char descriptors[][sizeof "/dev/std"] = {"/dev/std", "/dev/fd/", "/proc/"};
    for (size_t at = 0; at < sizeof descriptors / sizeof *descriptors; at++)
        if (strncmp(path, descriptors[at], strlen(descriptors[at])) == 0)
            return true;
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}
