/* A library loaded for us alone, in a linker namespace of its own with a second libc. The
 * application may load, start and shut down any version of the same library, and neither copy
 * notices the other. That also makes it safe at exit, when a plain dlopen would run the
 * constructors of the application's libraries again. Use it under the lock, except for calls that
 * allocate nothing. */
#ifndef TALP_PRIVATE_LIBRARY_H
#define TALP_PRIVATE_LIBRARY_H

#include <stdbool.h>

/* Loads the first of these files that loads, for good. The library sees a copy of the environment,
 * in which the `settings` ("NAME=value"), if any, come first. Both lists end with NULL. Returns
 * NULL on failure. */
void *talp_private_library_open(const char *const *files, const char *const *settings);

/* From any library, fills a struct of function pointers with `prefix` + each of the names. False if
 * one is missing.
 */
bool talp_library_bind(void *library, const char *prefix, const char *const *names,
                       void *functions);

#endif
