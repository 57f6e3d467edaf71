#include "src/base/own_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/objects.h"

/* Written once: by our constructor, or by a call from an earlier one. Ends with a slash. */
static char library_folder[PATH_MAX];
static bool noted;

/* Not by dladdr, which searches all our symbols, and every process pays for this. */
static bool resolve(const talp_object *self, void *path) {
    return realpath(*self->path ? self->path : "/proc/self/exe", path) != NULL;
}

__attribute__((constructor(101))) static void note_folder(void) {
    if (noted)
        return;
    int application_errno = errno;
    bool found = talp_test_object_at(&noted, resolve, library_folder);
    *(found ? strrchr(library_folder, '/') + 1 : library_folder) = '\0';
    noted = true;
    errno = application_errno;
}

bool talp_own_file(const char *name, char path[PATH_MAX]) {
    static const char folders[][sizeof "src/helpers/"] = {"talp/", "mpi/", "src/helpers/"};
    note_folder();
    if (!*library_folder || strlen(library_folder) + sizeof *folders + strlen(name) > PATH_MAX)
        return false;
    for (size_t at = 0; at < sizeof folders / sizeof *folders; at++) {
        stpcpy(stpcpy(stpcpy(path, library_folder), folders[at]), name);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}
