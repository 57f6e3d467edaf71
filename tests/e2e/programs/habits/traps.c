/* Linked into a program, this makes floating-point errors fatal, as OpenFOAM does. */
#define _GNU_SOURCE
#include <fenv.h>

__attribute__((constructor)) static void trap(void) {
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
}
