/* Plays its arguments in turn. With WITH_MPI it is an MPI program.
 *   PATH      loads a plug-in, prints the address of its function, and calls that
 *   close     unloads the last one
 *   deep      loads the following ones with RTLD_DEEPBIND */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "work.h"

int main(int argc, char **argv) {
    void *plugin = NULL;
    int flags = RTLD_LAZY;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    for (int at = 1; at < argc; at++) {
        if (strcmp(argv[at], "close") == 0) {
            CHECK(plugin && dlclose(plugin) == 0);
        } else if (strcmp(argv[at], "deep") == 0) {
            flags |= RTLD_DEEPBIND;
        } else {
            CHECK(plugin = dlopen(argv[at], flags));
            int (*play)(void) = (int (*)(void))dlsym(plugin, "play");
            printf("%p\n", (void *)play);
            CHECK(play() == 0);
        }
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
