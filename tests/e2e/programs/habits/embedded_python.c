/* Starts Python, from the library argv[1], after MPI. Python takes SIGINT only if nobody has. */
#include <dlfcn.h>

#include "habit.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    start_mpi();
    work();
    void *python = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    CHECK(python);
    ((void (*)(void))dlsym(python, "Py_Initialize"))();
    ((int (*)(const char *))dlsym(python, "PyRun_SimpleString"))(
        "import signal\n"
        "try: signal.raise_signal(signal.SIGINT)\n"
        "except KeyboardInterrupt: print('interrupted', flush=True)\n");
    end_mpi();
    return 0;
}
