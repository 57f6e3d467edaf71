/* What talp_locate_code finds, but from the kernel's list of mappings: a crashed thread may hold
 * the loader's lock or the allocator's. */
#ifndef TALP_SIGNALS_MAPPED_CODE_H
#define TALP_SIGNALS_MAPPED_CODE_H

#include <limits.h>

#include "src/base/code_location.h"

typedef struct {
    char module[PATH_MAX]; /* empty for an address in no ELF file */
    char build_id[TALP_BUILD_ID_SIZE];
    int64_t offset;
} talp_mapped_code;

/* Safe in a signal handler. Changes errno. */
void talp_locate_mapped_code(uintptr_t address, talp_mapped_code *found);

#endif
