/* The tables of a loaded object, as dl_iterate_phdr presents it. */
#ifndef TALP_DYNAMIC_SECTION_H
#define TALP_DYNAMIC_SECTION_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const ElfW(Rela) * entries;
    size_t bytes;
} talp_relocations;

/* NULL or 0 for what the object lacks. */
typedef struct {
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Versym) * versions;
    const uint32_t *gnu_hash;
    const Elf_Symndx *sysv_hash;
    talp_relocations of_calls;
    talp_relocations of_data;
    size_t relative_count; /* of the first in `of_data`, which name no symbol */
} talp_dynamic_section;

talp_dynamic_section talp_dynamic_section_of(const struct dl_phdr_info *object);

/* The loaded segment that holds the address, or NULL. */
const ElfW(Phdr) * talp_segment_at(const struct dl_phdr_info *object, uintptr_t address);

#endif
