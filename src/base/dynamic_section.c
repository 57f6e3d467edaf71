#include "src/base/dynamic_section.h"

talp_dynamic_section talp_dynamic_section_of(const struct dl_phdr_info *object) {
    const ElfW(Dyn) *entry = NULL;
    for (int at = 0; at < object->dlpi_phnum; at++)
        if (object->dlpi_phdr[at].p_type == PT_DYNAMIC)
            entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[at].p_vaddr);
    talp_dynamic_section tables = {0};
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader has made these addresses absolute, unless the section is read-only. */
        uintptr_t address = entry->d_un.d_ptr;
        const void *content =
            (const void *)(address < object->dlpi_addr ? address + object->dlpi_addr : address);
        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = content;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = content;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = content;
        else if (entry->d_tag == DT_GNU_HASH)
            tables.gnu_hash = content;
        else if (entry->d_tag == DT_HASH)
            tables.sysv_hash = content;
        else if (entry->d_tag == DT_JMPREL)
            tables.of_calls.entries = content;
        else if (entry->d_tag == DT_PLTRELSZ)
            tables.of_calls.bytes = entry->d_un.d_val;
        else if (entry->d_tag == DT_RELA)
            tables.of_data.entries = content;
        else if (entry->d_tag == DT_RELASZ)
            tables.of_data.bytes = entry->d_un.d_val;
        else if (entry->d_tag == DT_RELACOUNT)
            tables.relative_count = entry->d_un.d_val;
    }
    return tables;
}

const ElfW(Phdr) * talp_segment_at(const struct dl_phdr_info *object, uintptr_t address) {
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD &&
            address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}
