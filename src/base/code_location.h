/* A code address in a form that means the same on every rank and after the run. */
#ifndef TALP_CODE_LOCATION_H
#define TALP_CODE_LOCATION_H

#include <link.h>
#include <stdint.h>

/* The strings last for good. Both are empty for an address in no loaded object. Two locations
 * lie in the same build of the same file if their `module` pointers are equal. */
typedef struct {
    const char *module;   /* absolute path */
    const char *build_id; /* hexadecimal; empty if the module has none */
    int64_t offset;       /* the address in the ELF file's own terms, as addr2line takes it */
} talp_code_location;

/* For guarded code. It takes the loader's lock, so call it once per address. */
talp_code_location talp_locate_code(const void *address);

enum { TALP_BUILD_ID_SIZE = 129 };

/* Writes the build id, if this loaded segment of notes has one, into a zeroed buffer of that size.
 * Safe in a signal handler. */
void talp_read_build_id(const unsigned char *notes, const ElfW(Phdr) * segment, char *hex);

#endif
