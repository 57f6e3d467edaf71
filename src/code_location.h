/* A code address in a form that means the same on every rank and after the run. */
#ifndef TALP_CODE_LOCATION_H
#define TALP_CODE_LOCATION_H

#include <stdint.h>

/* The strings last for good. Both are empty for an address in no loaded object. */
typedef struct {
    const char *module;   /* absolute path */
    const char *build_id; /* hexadecimal; empty if the module has none */
    int64_t offset;       /* the address in the ELF file's own terms, as addr2line takes it */
} talp_code_location;

/* Takes the loader's lock, so call it once per address. It leaves errno alone. */
talp_code_location talp_locate_code(const void *address);

#endif
