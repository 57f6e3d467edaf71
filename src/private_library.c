#include "src/private_library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static size_t count_of(const char *const *texts) {
    size_t count = 0;
    while (texts && texts[count])
        count++;
    return count;
}

/* The second libc starts with the application's own array, which its next setenv may free. */
static bool copy_environment(void *library, const char *const *settings) {
    void *(*allocate)(size_t, size_t) = dlsym(library, "calloc");
    const char ***variables = dlsym(library, "environ");
    size_t own = count_of(settings);
    size_t inherited = count_of((const char *const *)environ);
    const char **copy = allocate && variables ? allocate(own + inherited + 1, sizeof *copy) : NULL;
    if (!copy)
        return false;
    for (size_t at = 0; at < own + inherited; at++)
        copy[at] = at < own ? settings[at] : environ[at - own];
    *variables = copy;
    return true;
}

void *talp_private_library_open(const char *const *files, const char *const *settings) {
    void *library = NULL;
    for (; *files && !library; files++)
        library = dlmopen(LM_ID_NEWLM, *files, RTLD_NOW | RTLD_LOCAL);
    if (library && !copy_environment(library, settings))
        library = NULL;
    dlerror(); /* or the application would find our failures there */
    return library;
}

bool talp_library_bind(void *library, const char *prefix, const char *const *names,
                       void *functions) {
    for (char *slot = functions; *names; names++, slot += sizeof(void *)) {
        char name[64];
        snprintf(name, sizeof name, "%s%s", prefix, *names);
        void *function = dlsym(library, name);
        if (!function) {
            dlerror();
            return false;
        }
        memcpy(slot, &function, sizeof function);
    }
    return true;
}
