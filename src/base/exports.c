#include "src/base/exports.h"

#include <string.h>

#include "src/base/objects.h"

typedef struct {
    const char *name;
    const void *chosen;
    bool stops_at_us;
    bool has_passed_us;
    talp_exports found;
} search;

static bool defines(const talp_dynamic_section *table, size_t index, const char *name) {
    enum { HIDDEN_VERSION = 0x8000 };
    const ElfW(Sym) *symbol = &table->symbols[index];
    return symbol->st_shndx != SHN_UNDEF &&
           !(table->versions && (table->versions[index] & HIDDEN_VERSION)) &&
           strcmp(table->names + symbol->st_name, name) == 0;
}

/* The table has four words, a Bloom filter, the buckets, and chains that end in an odd word. */
static size_t index_by_gnu_hash(const talp_dynamic_section *table, const char *name) {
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

static size_t index_of(const talp_dynamic_section *table, const char *name) {
    if (table->gnu_hash)
        return index_by_gnu_hash(table, name);
    size_t symbol_count = table->sysv_hash ? table->sysv_hash[1] : 0;
    for (size_t index = 1; index < symbol_count; index++)
        if (defines(table, index, name))
            return index;
    return STN_UNDEF;
}

static bool look_in(const talp_object *object, void *context) {
    search *wanted = context;
    if (talp_segment_at(object, (uintptr_t)look_in)) {
        wanted->has_passed_us = true;
        return wanted->stops_at_us;
    }
    talp_dynamic_section table = talp_dynamic_section_of(object);
    size_t index = table.symbols && table.names ? index_of(&table, wanted->name) : STN_UNDEF;
    if (index == STN_UNDEF)
        return false;
    void *address = (void *)(object->bias + table.symbols[index].st_value);
    void **first = wanted->has_passed_us ? &wanted->found.after_us : &wanted->found.before_us;
    if (!*first)
        *first = address;
    if (talp_segment_at(object, (uintptr_t)wanted->chosen))
        wanted->found.in_chosen = address;
    wanted->found.count++;
    return false;
}

talp_exports talp_find_exports(const char *name, const void *chosen) {
    search wanted = {.name = name, .chosen = chosen};
    talp_search_objects(NULL, look_in, &wanted);
    return wanted.found;
}

void *talp_export_before_us(const char *name) {
    search wanted = {.name = name, .stops_at_us = true};
    talp_search_objects(NULL, look_in, &wanted);
    return wanted.found.before_us;
}

static bool has_stub(const talp_object *object, void *context) {
    const search *wanted = context;
    talp_dynamic_section table = talp_dynamic_section_of(object);
    return talp_segment_at(object, (uintptr_t)wanted->chosen) &&
           index_of(&table, wanted->name) == STN_UNDEF;
}

bool talp_is_stub(const char *name, const void *address) {
    return talp_test_object_at((const void *)has_stub, has_stub,
                               &(search){.name = name, .chosen = address});
}
