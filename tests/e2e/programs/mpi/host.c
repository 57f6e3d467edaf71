/* Has no MPI. Loads each module locally, as Python does, and starts the last one. */
#include <dlfcn.h>

#include "work.h"

int main(int argc, char **argv) {
    void *module = NULL;
    for (int at = 1; at < argc; at++)
        CHECK((module = dlopen(argv[at], RTLD_LAZY | RTLD_LOCAL)) != NULL);
    int (*start)(void) = (int (*)(void))dlsym(module, "module_start");
    return start();
}
