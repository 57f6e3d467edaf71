#include "src/exports.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Versym) * versions;
    const uint32_t *gnu_hash;
    const Elf_Symndx *sysv_hash;
} symbol_table;

typedef struct {
    const char *name;
    const void *chosen;
    bool has_passed_us;
    talp_exports found;
} search;

static bool holds(const struct dl_phdr_info *object, uintptr_t address) {
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD &&
            address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    return false;
}

static symbol_table table_of(const struct dl_phdr_info *object) {
    const ElfW(Dyn) *entry = NULL;
    for (int at = 0; at < object->dlpi_phnum; at++)
        if (object->dlpi_phdr[at].p_type == PT_DYNAMIC)
            entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[at].p_vaddr);
    symbol_table table = {0};
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader has made these addresses absolute, unless the section is read-only. */
        uintptr_t address = entry->d_un.d_ptr;
        const void *content =
            (const void *)(address < object->dlpi_addr ? address + object->dlpi_addr : address);
        if (entry->d_tag == DT_SYMTAB)
            table.symbols = content;
        else if (entry->d_tag == DT_STRTAB)
            table.names = content;
        else if (entry->d_tag == DT_VERSYM)
            table.versions = content;
        else if (entry->d_tag == DT_GNU_HASH)
            table.gnu_hash = content;
        else if (entry->d_tag == DT_HASH)
            table.sysv_hash = content;
    }
    return table;
}

static bool defines(const symbol_table *table, size_t index, const char *name) {
    enum { HIDDEN_VERSION = 0x8000 };
    const ElfW(Sym) *symbol = &table->symbols[index];
    return symbol->st_shndx != SHN_UNDEF &&
           !(table->versions && (table->versions[index] & HIDDEN_VERSION)) &&
           strcmp(table->names + symbol->st_name, name) == 0;
}

/* The table has four words, a Bloom filter, the buckets, and chains that end in an odd word. */
static size_t index_by_gnu_hash(const symbol_table *table, const char *name) {
    uint32_t bucket_count = table->gnu_hash[0];
    uint32_t first_hashed = table->gnu_hash[1];
    const uint32_t *buckets = table->gnu_hash + 4 + table->gnu_hash[2] * (sizeof(ElfW(Addr)) / 4);
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    size_t index = bucket_count ? buckets[hash % bucket_count] : STN_UNDEF;
    while (index != STN_UNDEF && !defines(table, index, name))
        index = buckets[bucket_count + index - first_hashed] & 1 ? STN_UNDEF : index + 1;
    return index;
}

static size_t index_of(const symbol_table *table, const char *name) {
    if (table->gnu_hash)
        return index_by_gnu_hash(table, name);
    size_t symbol_count = table->sysv_hash ? table->sysv_hash[1] : 0;
    for (size_t index = 1; index < symbol_count; index++)
        if (defines(table, index, name))
            return index;
    return STN_UNDEF;
}

static int visit(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    search *wanted = context;
    if (holds(object, (uintptr_t)visit)) {
        wanted->has_passed_us = true;
        return 0;
    }
    symbol_table table = table_of(object);
    size_t index = table.symbols && table.names ? index_of(&table, wanted->name) : STN_UNDEF;
    if (index == STN_UNDEF)
        return 0;
    void *address = (void *)(object->dlpi_addr + table.symbols[index].st_value);
    void **first = wanted->has_passed_us ? &wanted->found.after_us : &wanted->found.before_us;
    if (!*first)
        *first = address;
    if (holds(object, (uintptr_t)wanted->chosen))
        wanted->found.in_chosen = address;
    wanted->found.count++;
    return 0;
}

talp_exports talp_find_exports(const char *name, const void *chosen) {
    search wanted = {.name = name, .chosen = chosen};
    dl_iterate_phdr(visit, &wanted);
    return wanted.found;
}
