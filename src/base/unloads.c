#include "src/base/unloads.h"

#include <link.h>
#include <stddef.h>

_Atomic uint64_t talp_unloads = 1;

/* Stored under the loader's lock, so that it never goes back. */
static int read_count(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size;
    (void)unused;
    if (TALP_LOAD(talp_unloads) != object->dlpi_subs + 1)
        TALP_STORE(talp_unloads, object->dlpi_subs + 1);
    return 1;
}

uint64_t talp_notice_unloads(void) {
    dl_iterate_phdr(read_count, NULL);
    return TALP_LOAD(talp_unloads);
}
