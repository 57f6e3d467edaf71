#include "src/code_location.h"

#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/string_pool.h"
#include "src/drops.h"
#include "src/lock.h"

enum { MAX_BUILD_ID_BYTES = 64 };

typedef struct {
    uintptr_t address;
    uintptr_t load_bias;
    const char *name;
    char build_id[2 * MAX_BUILD_ID_BYTES + 1];
} search;

static talp_string_pool strings; /* under the lock */

static size_t padded(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static void read_build_id(const unsigned char *notes, const ElfW(Phdr) * segment, char *hex) {
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t content = padded(at + sizeof *note + note->n_namesz, alignment);
        at = padded(content + note->n_descsz, alignment);
        if (at <= segment->p_memsz && note->n_type == NT_GNU_BUILD_ID &&
            note->n_namesz == sizeof "GNU" && memcmp(note + 1, "GNU", sizeof "GNU") == 0 &&
            note->n_descsz <= MAX_BUILD_ID_BYTES)
            for (size_t byte = 0; byte < note->n_descsz; byte++)
                snprintf(hex + 2 * byte, 3, "%02x", notes[content + byte]);
    }
}

static int visit(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    search *found = context;
    const ElfW(Phdr) *end = object->dlpi_phdr + object->dlpi_phnum;
    bool inside = false;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < end; segment++)
        inside |= segment->p_type == PT_LOAD &&
                  found->address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz;
    if (!inside)
        return 0;
    found->load_bias = object->dlpi_addr;
    found->name = *object->dlpi_name ? object->dlpi_name : "/proc/self/exe";
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < end; segment++)
        if (segment->p_type == PT_NOTE)
            // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
            read_build_id((const unsigned char *)(object->dlpi_addr + segment->p_vaddr), segment,
                          found->build_id);
    return 1;
}

static const char *pooled(const char *text) {
    const char *kept = talp_string_pool_add(&strings, text);
    if (!kept)
        talp_drop(TALP_DROP_MEMORY);
    return kept ? kept : "";
}

talp_code_location talp_locate_code(const void *address) {
    search found = {.address = (uintptr_t)address};
    /* Generated code has addresses that differ from rank to rank, so it all counts as one place. */
    if (!dl_iterate_phdr(visit, &found))
        return (talp_code_location){"", "", 0};

    talp_lock();
    char *path = realpath(found.name, NULL);
    talp_code_location location = {pooled(path ? path : found.name), pooled(found.build_id),
                                   (int64_t)(found.address - found.load_bias)};
    free(path);
    talp_unlock();
    return location;
}
