/* A code address in a form that means the same on every rank and after the run. */
#ifndef TALP_CODE_LOCATION_H
#define TALP_CODE_LOCATION_H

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

#endif
