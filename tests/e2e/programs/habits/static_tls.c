/* Loads argv[1], which is this file as a library, last. It needs most of the spare static TLS. */
#ifdef LIBRARY
static __thread char block[1536] __attribute__((tls_model("initial-exec")));

char *own_block(void) {
    return block;
}
#else
#include <dlfcn.h>

#include "habit.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    start_mpi();
    work();
    end_mpi();
    puts(dlopen(argv[1], RTLD_NOW) ? "loaded" : dlerror());
    return 0;
}
#endif
