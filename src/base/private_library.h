/* Libraries that are loaded at run time, so that talp builds and runs without them. */
#ifndef TALP_PRIVATE_LIBRARY_H
#define TALP_PRIVATE_LIBRARY_H

#include <stdbool.h>

/* Loads, for good, a copy of the first of these files that loads; the list ends with NULL. The copy
 * has its own variables and no name that the loader could match, so the application may load, start
 * and shut down the same library, and neither notices the other. What the library depends on, libc
 * included, is shared. Returns NULL on failure.
 *
 * This is a dlopen: call it neither under the lock nor once exit may have begun. */
void *talp_private_library_open(const char *const *files);

/* The loader's name for such a copy begins like this. No other caller of dlopen spells it so. */
#define TALP_PRIVATE_LIBRARY_PREFIX "/proc/self/./fd/"

/* From any library, fills a struct of function pointers with `prefix` + each of the names. False if
 * one is missing. */
bool talp_library_bind(void *library, const char *prefix, const char *const *names,
                       void *functions);

#endif
